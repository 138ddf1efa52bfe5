#!/bin/sh
# I/O, waiting, context switches, open files and the machine, with the truth. activity.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
disk=$(mktemp -d -p "${DISK:-/var/tmp}")
trap 'rm -r "$disk"' EXIT

# Prints the machine row's cells, in their order. Pressure is "-" where the kernel has none.
machine() {
	awk '/^cpu / { busy = $2 + $3 + $4 + $7 + $8; iowait = $6; steal = $9 }
		/^processes/ { print busy, iowait, steal, $2 }' /proc/stat
	awk '{ kb[$1] = $2 } END { print kb["MemTotal:"], kb["MemAvailable:"],
		kb["SwapTotal:"] - kb["SwapFree:"], kb["SUnreclaim:"] }' /proc/meminfo
	for resource in cpu memory io; do
		sed -n 's/^some.*total=//p' /proc/pressure/$resource | grep . || echo -
	done
}

# Prints the cells of a process with one thread, in their order.
counters() {
	sed -n 's/^\(read\|write\)_bytes: //p' "/proc/$1/task/$1/io"
	cut -d ' ' -f 2 "/proc/$1/schedstat"
	awk '/voluntary_ctxt_switches/ { print $2 }' "/proc/$1/status"
	find "/proc/$1/fd" -mindepth 1 | wc -l
}

start elder write "$disk/elder" 1 apart 1 write "$disk/elder" 2 end-thread
machine | xargs >machine.before
start_recorder activity.csv -x

echo "dd if=/dev/zero of=$disk/big bs=1M count=32 conv=fsync; :" >copy.sh
sh copy.sh
rm "$disk/big"
workload rusage name mixed apart 3 write "$disk/mixed" 2 sleep 1 end-thread \
	read "$disk/mixed" 1 threads 2 0 >mixed.rusage
workload rusage name brief read "$disk/mixed" 1 >brief.rusage

# On one CPU, threads wait for each other.
crowded='apart 3 burn 100 schedstat end-thread'
# shellcheck disable=SC2086 # steps
{
	taskset 1 workload name crowded $crowded schedstat >crowded.waits
	taskset 1 workload $crowded schedstat handoff sleep 100 \
		exec workload name usurper schedstat >usurper.waits
	taskset 1 workload name outliver $crowded schedstat ready outliver.pid pause >outliver.waits &
}
eventually has_lines outliver.pid 1

workload name holder close-others open 900 0 abort || true
start plain write "$disk/plain" 3 read "$disk/plain" 2 burn 20 open 300 0
workload name negligent ready negligent.pid crowd 7 name corpse ready corpses exit 0 &
workload name headless handoff ready headless.pid pause &
eventually has_lines corpses 7
eventually has_lines headless.pid 1
while read -r pid; do eventually is_in_state "$pid" Z; done <corpses
eventually is_in_state "$(cat plain.pid)" S
await_sample
counters "$(cat plain.pid)" | xargs >plain.counters
gossip-bpf -qxn 1 --backend proc -o proc.csv
stat -c %s /proc/self/fd/ >fd-size
echo $$ >shell
stop_recorder
machine | xargs >machine.after
end elder.pid outliver.pid plain.pid negligent.pid headless.pid
