#!/bin/sh
# Processes that hang on a frozen file system, or in a core dump. stuck.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

# Waits for the process's own lock, as any reader does.
is_stuck() {
	! timeout -s KILL 2 cat "/proc/$(cat "$1.pid")/smaps_rollup" >/dev/null
}

is_dumping() {
	grep -q '^CoreDumping:.1' "/proc/$(cat "$1.pid")/status"
}

# start_dump NAME: the collector never reads, so the dump fills the pipe and waits.
start_dump() {
	sh -c "ulimit -c unlimited; exec workload name $1 ready $1.pid touch 4 segv" &
	eventually has_lines "$1.pid" 1
	eventually is_dumping "$1"
}

# stall NAME: freezes /data, and lets that process write to it.
stall() {
	fsfreeze --freeze /data
	touch "$1.go"
	eventually is_stuck "$1"
}

count_threads_and_files() {
	echo "$(find "/proc/$recorder/task" -maxdepth 1 | wc -l)" "$(find "/proc/$recorder/fd" | wc -l)"
}

dd if=/dev/zero of=/data/page bs=64k count=1 2>/dev/null
echo "|/bin/workload ready $PWD/collectors.pid pause" >/proc/sys/kernel/core_pattern
for name in frozen thawed; do
	workload name $name touch 4 ready $name.pid await $name.go stall /data/page pause &
	eventually has_lines $name.pid 1
done
start bystander
INTERVAL=0.5 start_recorder stuck.csv --cmdline

stall thawed
eventually grep -q 'reading thawed ' stuck.csv.log
await_sample
fsfreeze --unfreeze /data
await_sample

start_dump cut-short
workload name assassin kill 9 "$(cat cut-short.pid)"

stall frozen
await_sample
count_threads_and_files >early.counts
workload name meanwhile alarm || true
gossip-bpf -qn 3 -i 0.1 --backend proc -o plain.csv 2>plain.log
gossip-bpf -qn 3 -i 0.1 --backend proc --no-smaps --name argv0 -o argv0.csv 2>argv0.log
gossip-bpf top -n 2 -i 0.1 --backend proc --sort pss >top.out 2>top.log
gossip-bpf mem >mem.out 2>mem.log
gossip-bpf -qn 3 -i 0.1 --backend proc -x --no-smaps -o /dev/null --comm frozen --comm bystander \
	--snapshot snapshots --snapshot-every 0.1 2>snapshots.log
await_sample
await_sample
count_threads_and_files >late.counts

start_dump unfinished
stop_recorder
is_stuck frozen && touch stuck-to-the-end
fsfreeze --unfreeze /data
end frozen.pid thawed.pid bystander.pid unfinished.pid collectors.pid
echo core >/proc/sys/kernel/core_pattern
rm /data/page
