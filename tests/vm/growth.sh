#!/bin/sh
# Leaks that only a quiet machine can show, and one that runs into a limit. growth.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
LIMITED=/sys/fs/cgroup/leaking
export INTERVAL=0.5

mkdir /spool
mount -t tmpfs none /spool
start_leaker tables leaker 60 leak_page_tables
start_leaker threads leaker 200 leak_thread
start_recorder machine.csv -x --no-stacks
for _ in $(seq 20); do
	head -c 1000000 /dev/zero >>/spool/queue
	sleep 0.4
done
stop_recorder
end tables.pid threads.pid
umount /spool

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $LIMITED
echo 24M >$LIMITED/memory.max
echo 0 >$LIMITED/memory.swap.max
start_recorder limit.csv -x --comm leaker
sh -c "echo \$\$ >$LIMITED/cgroup.procs && exec leaker 30 leak_mmap" >/dev/null || true
await_sample
stop_recorder
rmdir $LIMITED
