#!/bin/sh
# Crashes and kills whose stacks and last words are known. stacks.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

# Each runs under a link that has the name of its way, which is then its Program.
link() {
	ln -s "$(command -v crasher)" "$1"
}

exec 2>scenario.log
# shellcheck disable=SC3045 # dash and busybox both have it
ulimit -c 0
start_recorder stacks.csv --stderr
for way in fault null_to_libc fail_assertion free_twice call_nothing inlined overflow large_frame \
	many_mappings in_thread in_vdso handler_aborts handler_exits thread_handler_exits recovers; do
	link $way
	./$way $way 2>$way.stderr || true
done
for signal in KILL TERM; do
	link hang-$signal
	./hang-$signal hang >$signal.pid &
	eventually has_lines $signal.pid 1
	eventually is_in_state "$(cat $signal.pid)" S
	kill -$signal "$(cat $signal.pid)"
	wait $! || true
done
await_sample
stop_recorder
