# shellcheck shell=sh
# For the scenarios that run a guest out of memory.

# exhaust_memory NAME: runs a process of that name, which the OOM killer ends.
#
# Until the victim's pages are free, the kernel takes another victim for each process that asks for
# memory. The decoy would be next, and not this shell.
exhaust_memory() {
	start decoy touch 8
	echo 999 >"/proc/$(cat decoy.pid)/oom_score_adj"
	sh -c "echo 1000 >/proc/self/oom_score_adj; exec workload name $1 touch 200 touch 200 touch 200" || true
	end decoy.pid || true
}
