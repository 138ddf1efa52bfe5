#!/bin/sh
# Children that fork grandchildren, in two loops on one CPU. With full preemption a task is then
# often preempted inside a BPF program, which the kernel skips for the other. nested.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

# A child and a grandchild die in each round, both of a signal.
LOOP='workload repeat 2500 0 name branch outlive-child name leaf abort >/dev/null'

start_recorder machine.csv -x
taskset 1 gossip-bpf -qx --backend bpf -o wrapped.csv -- sh -c "$LOOP & $LOOP; wait"
stop_recorder

seq 750 | gossip-bpf -qx --backend bpf -o crowded.csv -- xargs -P 16 -n 1 sh -c 'workload burn 5'
