#!/bin/sh
# Each limit of a cgroup, reached for real. With CGROUP_V1 in the boot options they are v1's, which
# takes a guest that has not used v2. cgroups.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
export INTERVAL=0.5
DEVICE=$(cat /sys/block/vdc/dev)
CONTROLLERS='cpu memory pids blkio'

if [ -n "${CGROUP_V1:-}" ]; then
	touch v1
	for controller in $CONTROLLERS; do
		mkdir -p "/v1/$controller"
		mount -t cgroup -o "$controller" none "/v1/$controller"
	done
fi

# folder CONTROLLER PATH: makes the cgroup, and prints where it is.
folder() {
	if [ -e v1 ]; then
		mkdir -p "/v1/$1$2" && echo "/v1/$1$2"
		return
	fi
	mkdir -p "/sys/fs/cgroup$2"
	for above in '' "${2%/*}"; do
		echo '+cpu +memory +pids +io' >"/sys/fs/cgroup$above/cgroup.subtree_control"
	done
	echo "/sys/fs/cgroup$2"
}

# limit CONTROLLER PATH V2-FILE V2-VALUE V1-FILE V1-VALUE
limit() {
	if [ -e v1 ]; then echo "$6" >"$(folder "$1" "$2")/$5"; else echo "$4" >"$(folder "$1" "$2")/$3"; fi
}

limit_memory() {
	limit memory "$1" memory.max "$2" memory.limit_in_bytes "$2"
	limit memory "$1" memory.swap.max 0 memory.swappiness 0
}

# inside CONTROLLER PATH NAME STEP...: becomes a workload of that name, in that cgroup.
inside() {
	members=$(folder "$1" "$2")/cgroup.procs
	program=$3
	shift 3
	ln -sf /bin/workload "/tmp/$program"
	exec "/tmp/$program" ready "$members" ready "$program.pid" "$@"
}

# The quota is an ancestor's, and is set only after the recorder has seen the cgroup.
start_recorder quota.csv -x --no-stacks --prometheus quota.prom
inside cpu /batch.slice/spin.service spinner await go burn 999999 &
eventually has_lines spinner.pid 1
await_sample
limit cpu /batch.slice cpu.max '5000 100000' cpu.cfs_quota_us 5000
touch go
sleep 8
kill -STOP "$(cat spinner.pid)"
sleep 1
await_sample
stop_recorder
cp "$(folder cpu /batch.slice)/cpu.stat" .
end spinner.pid

# The victim lives for less than a sample, and its cgroup goes at once.
INTERVAL=600 start_recorder oom.csv -x
limit_memory /etl.service 48M
(inside memory /etl.service/worker etl.py touch 100) || true
eventually rmdir "$(folder memory /etl.service/worker)" "$(folder memory /etl.service)"
stop_recorder

# A cgroup that is full of page cache is held back only if it needs the same pages again.
dd if=/dev/zero of=/data/big bs=1M count=40
sync
echo 1 >/proc/sys/vm/drop_caches
limit_memory /roomy.service 20M
limit_memory /tight.service 12M
start_recorder thrash.csv -x --no-stacks
inside memory /roomy.service streamer exec /bin/sh -c 'head -c 30000000 /data/big >/dev/null; sleep 99' &
sleep 3
inside memory /tight.service reader reread /data/big &
sleep 6
stop_recorder
end reader.pid streamer.pid
rm /data/big

# The forks fail in a cgroup that has room, since the one above it has none.
limit pids /jobs.slice pids.max 10 pids.max 10
limit pids /jobs.slice/job.service pids.max 500 pids.max 500
start_recorder pids.csv -x --no-stacks
(inside pids /jobs.slice/job.service forker sleep 2000 use-up-forks 7 sleep 2000 abort) || true
stop_recorder

limit blkio /backup.service io.max "$DEVICE wbps=2097152" blkio.throttle.write_bps_device "$DEVICE 2097152"
start_recorder io.csv -x --no-stacks
(inside blkio /backup.service backup sleep 1000 exec dd if=/dev/zero of=/data/copy bs=64k count=160 oflag=direct)
stop_recorder
rm /data/copy

[ ! -e v1 ] || exit 0
limit_memory /soft.service 100M
echo 10M >/sys/fs/cgroup/soft.service/memory.high
start_recorder high.csv -x --no-stacks
inside memory /soft.service hog sleep 1000 touch 30 pause &
sleep 7
stop_recorder
end hog.pid
