#!/bin/sh
# The back end for kernels without BPF. taskstats.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
# shellcheck source=tests/vm/oom.sh
. "$(dirname "$0")/oom.sh"
exec 2>scenario.log

# wrap FILE STEP...
wrap() {
	file=$1
	shift
	gossip-bpf -x --backend taskstats -i 0.5 -o "$file" -- workload "$@" 2>"$file.log" >"$file.out"
}

refused() {
	"$@" -qn 1 --backend taskstats -o /dev/null 2>&1 || echo "status $?"
}

gossip-bpf stack 1 >stack.out 2>&1 || echo "status $?" >>stack.out
wrap loop.csv name supervisor repeat 200 5 name worker burn 5 segv
[ "$BACKENDS" != taskstats ] || gossip-bpf -o auto.csv -- workload repeat 9 0 segv 2>auto.log >/dev/null

start elder threads 3 0
start_recorder lives.csv -x --backend taskstats
workload repeat 20 0 name stampede threads 32 0 exit 6 >/dev/null
workload repeat 1 0 name threaded threads 4 100 exit 5 >threaded.cpu_us
workload repeat 1 0 threads 2 0 thread exec workload name usurper exit 4 >/dev/null
workload repeat 1 0 name orphaned handoff name second sleep 300 exit 7 >/dev/null
workload repeat 1 0 name side-fault threads 3 0 thread name second segv >/dev/null
workload name heavy touch 20 free
workload name shell ready shell.pid repeat 1 0 name child exit 9 >/dev/null
workload name steady sleep 1000 abort || true
workload repeat 6 0 name napper sleep 900 >/dev/null
end elder.pid
eventually test ! -e "/proc/$(cat elder.pid)"
stop_recorder

workload ready outsider.pid repeat 100000 20 name outsider >/dev/null &
wrap tree.csv name top repeat 3 700 name middle repeat 3 0 name parent daemon name orphan exit 0
workload name root ready root.pid await go repeat 2 0 name son repeat 2 0 name grandson >/dev/null &
eventually has_lines root.pid 1
for filter in follow alone comm user; do
	case $filter in
	follow) set -- -f -p "$(cat root.pid)" ;;
	alone) set -- -p "$(cat root.pid)" ;;
	comm) set -- --comm 'grand*' ;;
	user) set -- --user 1000 ;;
	esac
	start_recorder $filter.csv -x --backend taskstats "$@"
	echo "$recorder" >>recorders.pid
done
touch go
workload name guest user 1000 0
eventually test ! -e "/proc/$(cat root.pid)"
xargs kill -TERM <recorders.pid
end outsider.pid
wait

refused unshare -n gossip-bpf >network.log
refused unshare -pf --mount-proc gossip-bpf >pid.log
refused gossip-bpf --cgroup /a >cgroup.log
refused gossip-bpf --service a >>cgroup.log

# The kernel's log is the only word of an OOM kill.
start_recorder oom.csv -x --backend taskstats
exhaust_memory hog
start killed
end killed.pid
eventually test ! -e "/proc/$(cat killed.pid)"
stop_recorder
