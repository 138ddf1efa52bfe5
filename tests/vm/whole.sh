#!/bin/sh
# What takes a whole machine: the audit of CPU time, and a leak in the kernel. whole.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

# A poller sees little of this work.
for backend in bpf proc; do
	INTERVAL=0.5 start_recorder $backend.csv -x --backend $backend
	workload repeat 100 0 burn 30 >$backend.cpu_us
	stop_recorder
done

# shellcheck disable=SC3045 # busybox has it
ulimit -n 200000
gossip-bpf -qx --backend bpf -o files.csv -- workload name hoarder close-others open 100000 0

INTERVAL=0.2 start_recorder slab.csv -x
# shellcheck disable=SC2016
unshare --ipc sh -c 'for _ in $(seq 30); do workload queue-messages 1; sleep 0.2; done
	grep SUnreclaim /proc/meminfo >slab.kb; exec workload ready leaker.pid pause' &
eventually has_lines leaker.pid 1
stop_recorder
end leaker.pid
