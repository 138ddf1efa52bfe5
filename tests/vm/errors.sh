#!/bin/sh
# Oopses, warnings and hangs, on each back end that the kernel has. errors.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
SUITE=$(dirname "$0")/suite
HUNG_TASK=/proc/sys/kernel/hung_task

# wrap FILE [OPTION...] -- COMMAND
wrap() {
	file=$1
	shift
	ended=0
	gossip-bpf -x -i 0.5 -o "$file" "$@" 2>"$file.log" || ended=$?
	echo "$ended" >"$file.status"
}

read_counts() {
	cat /sys/kernel/oops_count /sys/kernel/warn_count | xargs
}

echo on >/proc/sys/kernel/printk_devkmsg
echo 1 >/proc/sys/debug/exception-trace
mkdir -p /tmp/suite
for name in warn oops bug thread_warn thread_oops kthreads hang thread_hang exit_hang calm; do
	ln -s /bin/workload /tmp/suite/test_$name
done
export PATH="$PATH:/tmp/suite"

dmesg -c >/dev/null
wrap clean.csv --backend taskstats -- sh "$SUITE" clean
dmesg >clean.dmesg

if [ -e ${HUNG_TASK}_warnings ]; then
	echo -1 >${HUNG_TASK}_warnings
	touch detects-hung-tasks
fi
# One recorder wraps the other, since the kernel looks for no hung task once it has had an oops.
set -- taskstats.csv --backend taskstats -- sh "$SUITE" failing
[ "$BACKENDS" = taskstats ] || set -- bpf.csv --backend bpf -- gossip-bpf -x -i 0.5 -o "$@"
read_counts >counts
wrap "$@"
read_counts >>counts

gossip-bpf --backend proc -o plain.csv -- test_warn tell /proc/mishap warn 2>plain.log
unshare -pf --mount-proc gossip-bpf -qx -o contained.csv -- test_oops tell /proc/mishap oops || true

echo kthread-hang >/proc/mishap
gossip-bpf -qx --kthreads --comm 'khang*' -i 0.5 -n 8 -o kthreads.csv
echo wake >/proc/mishap

# CAP_NET_ADMIN and CAP_SYS_PTRACE, but not CAP_SYSLOG
echo 1 >/proc/sys/kernel/dmesg_restrict
chmod 777 .
for action in wake warn; do
	RECORDER="workload user 1000 $((1 << 12 | 1 << 19)) exec gossip-bpf" \
		start_recorder blind-$action.csv -x --backend taskstats
	echo $action >/proc/mishap
	stop_recorder
done

start_recorder overrun.csv -x --backend taskstats
kill -STOP "$recorder"
eventually is_in_state "$recorder" T
yes "<7>$(printf %0900d 0)" | head -n 1000 | dd bs=904 iflag=fullblock of=/dev/kmsg 2>/dev/null
kill -CONT "$recorder"
stop_recorder

wrap unkillable.csv --backend taskstats --timeout 1 -- test_hang tell /proc/mishap hang
echo wake >/proc/mishap
