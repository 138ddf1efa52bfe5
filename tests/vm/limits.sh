#!/bin/sh
# Processes near their cgroup's limit of memory. limits.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
LIMITED=/sys/fs/cgroup/limited

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p $LIMITED/inner
echo 100M >$LIMITED/memory.max

# With --max-age 0 only the limit spares a process, and not the slowness of an emulated walk.
INTERVAL=0.2 start_recorder limits.csv -x --max-age 0
workload name rising ready $LIMITED/inner/cgroup.procs leak 200 50 || true

start steady ready $LIMITED/inner/cgroup.procs touch 90
sleep 6
gossip-bpf mem --json --comm steady >mem.json
end steady.pid
stop_recorder
rmdir $LIMITED/inner $LIMITED
