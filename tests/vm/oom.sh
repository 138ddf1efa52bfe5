# shellcheck shell=sh
# For the scenarios that run a guest out of memory.

# exhaust_memory NAME: runs a process of that name, which the OOM killer ends.
#
# Until the victim's pages are free, the kernel takes another victim for each process that asks for
# memory. A read of smaps_rollup would keep them in use, so the recorder is stopped meanwhile. The
# decoy would be next, and not this shell.
# shellcheck disable=SC2154 # from start_recorder
exhaust_memory() {
	start decoy touch 8
	echo 999 >"/proc/$(cat decoy.pid)/oom_score_adj"
	kill -STOP "$recorder"
	sh -c "echo 1000 >/proc/self/oom_score_adj; exec workload name $1 touch 200 touch 200 touch 200" || true
	kill -CONT "$recorder"
	end decoy.pid || true
}
