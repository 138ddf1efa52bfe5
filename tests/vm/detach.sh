#!/bin/sh
# A CPU whose workqueue does not run, as after an oops in it. Before 6.12, detaching from a kernel
# function waits for that. detach.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
LIMIT=/proc/sys/kernel/sched_rt_runtime_us

taskset -p 1 $$ >/dev/null
usual=$(cat $LIMIT)
echo -1 >$LIMIT
# Through a pipe, which a leftover process must not keep open.
{
	gossip-bpf -qx --backend bpf -o detach.csv -- sh -c '
		taskset 2 workload schedule realtime ready spinner.pid burn 60000 >/dev/null &
		while [ ! -s spinner.pid ]; do sleep 0.1; done
		exit 7' || echo "$?"
} | cat >detach.status
is_in_state "$(cat spinner.pid)" R && touch still-spinning
end spinner.pid || true
echo "$usual" >$LIMIT
