#!/bin/sh
# What only a guest may do to its machine. machine.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
# shellcheck source=tests/vm/oom.sh
. "$(dirname "$0")/oom.sh"
exec 2>scenario.log
CGROUPS=/sys/fs/cgroup
CPU=/sys/devices/system/cpu/cpu1/online

step_clock() {
	date -s "@$(($(date +%s) + $1))" >/dev/null
	await_sample
}

echo +memory >$CGROUPS/cgroup.subtree_control
mkdir -p $CGROUPS/tight "$CGROUPS/a b/c"
echo 64M >$CGROUPS/tight/memory.max

INTERVAL=0.2 start_recorder machine.csv --kthreads
cat "/proc/$recorder/oom_score_adj" >recorder.oom_score_adj
cat "/proc/$recorder"/fdinfo/* 2>/dev/null | grep -E '^(link|attach)_type' >recorder.links
grep CapPrm "/proc/$recorder/status" >recorder.capabilities
echo "$recorder" >$CGROUPS/tight/cgroup.procs
workload name cgroup-hog ready $CGROUPS/tight/cgroup.procs touch 200 || true
echo "$recorder" >$CGROUPS/cgroup.procs
exhaust_memory global-hog

start caged
cat caged.pid >"$CGROUPS/a b/c/cgroup.procs"
await_sample
echo 1 >"$CGROUPS/a b/cgroup.kill"

echo /tmp/core >/proc/sys/kernel/core_pattern
sh -c 'ulimit -c unlimited; exec workload name dumper segv' || true

mkswap /dev/vdb >/dev/null
swapon /dev/vdb
echo 4 >/proc/sys/vm/nr_hugepages
start swapper touch 16 page-out
start huge hugetlb 8
await_sample
grep Swap: "/proc/$(cat swapper.pid)/smaps_rollup" >swapper.swap
cat "/proc/$(cat huge.pid)/smaps" >huge.smaps
end swapper.pid huge.pid

echo 0 >$CPU
await_sample
workload name unplugged touch 8
echo 1 >$CPU
await_sample
handler32 || true

start traveller
step_clock 3600
date +%s >later.time
workload name later abort || true
date +%s >>later.time
await_sample
step_clock -7200
step_clock 3600
end traveller.pid
await_sample
stop_recorder
cut -d ' ' -f 1 /proc/uptime >uptime

# The whole flow of a CI job: wrap a test, then check the recording, here in the guest.
gossip-bpf -qx --backend bpf -o calm.csv -- cat /proc/self/oom_score_adj >command.oom_score_adj
gossip-bpf -qx --backend bpf -o greedy.csv -- \
	workload name greedy ready $CGROUPS/tight/cgroup.procs touch 200 || echo $? >greedy.status
for name in calm greedy; do
	gossip-bpf check $name.csv --no-oom --max-rss 32M >$name.ktap || echo "status $?" >>$name.ktap
done

start_recorder cgroup.csv -x --cgroup "$CGROUPS/a b" --cgroup /tigh
workload name inside ready "$CGROUPS/a b/c/cgroup.procs" sleep 500 segv || true
workload name outside ready $CGROUPS/tight/cgroup.procs sleep 300
stop_recorder

# CAP_SYS_PTRACE, CAP_PERFMON and CAP_BPF
chmod 777 .
RECORDER="workload user 1000 $((1 << 19 | 1 << 38 | 1 << 39)) exec gossip-bpf" \
	start_recorder capable.csv -x
workload name witnessed touch 8 segv || true
stop_recorder

unshare -m sh -c "umount $CGROUPS && mount -t cgroup -o none,name=old none $CGROUPS &&
	gossip-bpf -qn 1 --backend proc --cgroup /tight -o v1.csv" 2>v1.log

dd if=/dev/zero of=/data/filler bs=1M 2>/dev/null || true
truncate -s $(($(stat -c %s /data/filler) - 100000)) /data/filler
sync
gossip-bpf -n inf -i 0 -o /data/full.csv 2>full.log || echo $? >full.status
mv /data/full.csv .
rm /data/filler
sync

# These two are still recording when the power goes.
start_recorder cut-gzip -x -o /data/cut.csv.gz
start_recorder cut-plain -x -o /data/cut.csv
workload name last-words exit 42 || true
eventually grep -q last-words /data/cut.csv
sleep 4

echo confidentiality >/sys/kernel/security/lockdown
gossip-bpf -qn 1 -o lockdown.csv 2>lockdown.log
