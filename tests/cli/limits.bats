#!/usr/bin/env bats
# The limits that a namespace can have to itself: descriptors, a tmpfs, and the network. Those of
# cgroups and real disks are in tests/vm.
# shellcheck disable=SC2154,SC2016 # `run` sets $output; the scripts are for another shell
load ../lib/common

unmount_all() {
	findmnt -rno TARGET | grep "^$BATS_RUN_TMPDIR" | sort -r | xargs -r umount -l
}

setup() {
	unmount_all
	cd "$BATS_TEST_TMPDIR" || return
}

teardown_file() {
	unmount_all
}

# The machine's own disks and cgroups may be at a limit too.
own_limits() {
	limits "$@" | grep -e '^files' -e " $PWD" || true
}

# in_network SCRIPT: runs it under the recorder, in a network of its own that has 20 idle veths.
in_network() {
	unshare --net sh -ec 'ip link set lo up
		for i in $(seq 10); do ip link add "idle$i" type veth peer name "peer$i"; done
		exec gossip-bpf -q -x -i 0.1 -o out.csv --no-stacks -- sh -ec "$0"' "$1"
}

@test "a server at its limit of descriptors is named, with the leak that led there" {
	ln -s "$BUILD/workload" server
	for backend in bpf proc; do
		gossip-bpf --backend $backend -i 0.1 -o $backend.csv -- prlimit --nofile=64:4096 \
			./server use-up-files 45 sleep 1500 2>$backend.log &
		recorders+=($!)
	done
	wait "${recorders[@]}"
	for backend in bpf proc; do
		same "$(own_limits $backend.csv)" 'files server 64 null'
		holds "$(<$backend.log)" 'Limits reached:*server was at its limit of 64 open files'
		fails 'server: its open files grow' $backend.csv --no-leaks-of files
		fails 'server was at its limit of 64 open files' $backend.csv --no-limits-hit
	done
	holds "$(gossip-bpf top bpf.csv)" 'server was at its limit of 64 open files'
}

@test "a process below its limit, or in a sandbox with none at all, is not held back" {
	gossip-bpf -q -x -i 0.1 -o out.csv -- sh -c 'prlimit --nofile=64 workload close-others open 60 0 sleep 500 &
		workload ready sandbox.pid sleep 500 &
		until [ -s sandbox.pid ]; do sleep 0.01; done
		prlimit --pid "$(cat sandbox.pid)" --nofile=1
		wait'
	same "$(own_limits out.csv)" ''
	open_recording out.csv
	same "$(query 'SELECT DISTINCT Open_Files, Max_Open_Files FROM live WHERE Open_Files > 62')" '63 64'
}

@test "a death for lack of descriptors is tied to the limit, though no sample saw it" {
	ln -s "$BUILD/workload" server
	gossip-bpf -q -x -i 100 -o out.csv -- sh -c 'for i in 1 2 3 4 5; do
		prlimit --nofile=32 ./server use-up-files 0 exit 1; done; true'
	holds "$(gossip-bpf report out.csv)" 'server: 5 runs*at the time, it was held back by its limit of 32 open files'
}

@test "the effective user and the limit of descriptors are those of /proc" {
	prlimit --nofile=777:999 setpriv --euid 4242 sleep 99 &
	echo $! >sleeper.pid
	eventually grep -q sleep "/proc/$!/comm"
	for backend in bpf proc; do
		gossip-bpf -q -x -n 1 --backend $backend -p $! -o out.csv
		same "$(gossip-bpf ps --json out.csv | jq -c '.processes[] | [.uid, .euid, .max_open_files]')" '[0,4242,777]'
	done
}

@test "a file system that runs out of bytes or inodes is named, also in a range that begins later" {
	mkdir bytes inodes roomy locked
	mount -t tmpfs -o size=4M none roomy
	mount -t tmpfs -o size=4k,ro none locked
	start_recorder out.csv -x
	mount -t tmpfs -o size=4M none bytes
	mount -t tmpfs -o nr_inodes=20 none inodes
	await_sample
	head -c 3M /dev/zero >roomy/file
	touch inodes/{1..30} 2>/dev/null || true
	cat /dev/zero >bytes/file 2>/dev/null || true
	await_sample
	await_sample
	stop_recorder
	for range in '' '--since -0.2'; do
		# shellcheck disable=SC2086
		same "$(own_limits out.csv $range)" "disk_full null 4096 $PWD/bytes"$'\n'"inodes null 20 $PWD/inodes"
	done
	open_recording out.csv
	same "$(query "SELECT Size, Used, Available, Inodes, Free_Inodes FROM rows WHERE Name = '$PWD/roomy' ORDER BY Sample DESC LIMIT 1")" \
		"$(df -k --output=size,used,avail,itotal,iavail roomy | tail -n 1 | xargs)"
	between "$(query "SELECT count(*) FROM rows WHERE Name = '$PWD/roomy'")" 2 3
	same "$(query "SELECT count(*) FROM rows WHERE Name = '$PWD/locked'")" 0
}

@test "a loop that says that its disk is full is tied to that disk, and another loop is not" {
	mkdir small
	mount -t tmpfs -o size=64k none small
	cat /dev/zero >small/filler 2>/dev/null || true
	printf '#!/bin/bash\necho text >small/file\n' >saver
	printf '#!/bin/bash\necho "no such user" >&2; exit 1\n' >other
	chmod +x saver other
	gossip-bpf -q -x --stderr -o out.csv -- sh -c 'for i in 1 2 3 4 5; do ./saver; ./other; done; true' 2>/dev/null
	same "$(gossip-bpf report --json out.csv | jq -r '.crash_loops[] | "\(.program) \(.at_limit.name)"' | sort)" \
		"other null"$'\n'"saver $PWD/small"
	holds "$(gossip-bpf report out.csv)" "at the time, $PWD/small was full"
}

@test "the recorder keeps no mount busy" {
	mkdir brief
	mount -t tmpfs none brief
	start_recorder out.csv -x
	await_sample
	kill -STOP "$recorder"
	umount brief || { kill -CONT "$recorder" && await_sample && umount brief; }
	kill -CONT "$recorder"
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT Event FROM rows WHERE Name = '$PWD/brief'" | xargs)" 'fs gone'
}

@test "a mount that hangs holds up no sample, and the rule says that it cannot judge" {
	mkdir -p stuck/inner
	mount -t tmpfs none stuck/inner
	# Nobody answers on this descriptor, so every path through the mount waits.
	exec 8<>/dev/fuse
	mount -i -t fuse -o fd=8,rootmode=40000,user_id=0,group_id=0 none stuck
	run -0 timeout -s KILL 60 gossip-bpf -x -i 0.2 -n 5 -o out.csv
	exec 8<&-
	umount -l stuck
	holds "$output" 'Recorded 5 samples'
	holds "$(gossip-bpf report out.csv)" 'A file system did not answer'
	run gossip-bpf check out.csv --no-limits-hit
	[ "$status" != 0 ]
	open_recording out.csv
	same "$(query "SELECT Size FROM rows WHERE Name = '$PWD/stuck/inner'")" -
}

@test "an interface has the figures of /proc/net/dev, and a server that does not accept is told of" {
	in_network 'sleep 0.2; workload overflow-listener 12; sleep 0.2
		grep lo: /proc/net/dev >dev; grep TcpExt /proc/net/netstat >netstat'
	gossip-bpf report --json out.csv >report.json
	same "$(jq -r '.interfaces[] | "\(.name): \(.received_bytes) \(.sent_bytes)"' report.json)" \
		"$(awk '{ print $1, $2, $10 }' dev)"
	overflows=$(awk 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == 2 { print $at["ListenOverflows"] }' netstat)
	between "$overflows" 5 100
	same "$(jq .machine.listen_overflows report.json)" "$overflows"
	holds "$(gossip-bpf report out.csv)" "its listen queue overflowed $overflows times"
	holds "$(gossip-bpf top out.csv)" 'its listen queue overflowed'
}

@test "dropped packets are counted, and an interface that does nothing more writes no row" {
	in_network 'echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
		ip address add 10.9.9.1/24 dev idle1; ip link set idle1 up; ip link set peer1 up
		ip link set peer1 mtu 100; ip neighbour add 10.9.9.2 lladdr 02:00:00:00:00:02 dev idle1
		bash -c "for i in 1 2 3; do printf %0500d 0 >/dev/udp/10.9.9.2/9; done"
		sleep 1; grep idle1: /proc/net/dev >dev'
	same "$(awk '{ print $13 }' dev)" 3
	holds "$(gossip-bpf report out.csv)" 'Interface idle1 * it dropped 3 packets'
	open_recording out.csv
	between "$(query "SELECT count(*) FROM rows WHERE Event = 'interface'")" 2 4
}

@test "no metric repeats node_exporter's of disks and interfaces" {
	gossip-bpf -q -n 2 -i 0.1 -o out.csv --prometheus out.prom
	holds "$(<out.prom)" '# TYPE gossip_limit_reached gauge'
	same "$(grep -cE '^gossip_(disk|fs|interface|machine_(tcp|retrans|listen))' out.prom)" 0
}

@test "a server that idles in io_uring makes nobody to blame for I/O" {
	gossip-bpf -q -x -o out.csv -- sh -c 'workload idle-in-uring & sleep 1.5; echo tick >log; sleep 1.6; kill $!'
	same "$(gossip-bpf report --json out.csv | jq -c '[.machine.scarce[] | select(.resource == "io").program | values]')" '[]'
}

@test "the rule cannot pass a recording that has no limits" {
	unjudged 'does not tell of limits' "$ROOT/tests/data/format-5.csv.gz" --no-limits-hit
	unshare --mount sh -c 'umount -l /sys/fs/cgroup && gossip-bpf -q -x -n 2 -i 0.1 -o out.csv'
	holds "$(gossip-bpf report out.csv)" 'No cgroup file system was mounted'
}
