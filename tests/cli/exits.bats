#!/usr/bin/env bats
# Exits at the edges: of a run, of the kernel's table, and of what a namespace or kernel offers.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

# map_field MAP FIELD
map_field() {
	local id

	cat "/proc/$recorder"/fdinfo/* 2>/dev/null | awk '/^map_id/ { print $2 }' | while read -r id; do
		"$BPFTOOL" -j map show id "$id"
	done | jq "select(.name == \"$1\") | .$2" | head -n 1
}

setup_file() {
	BPFTOOL=$(make -s -C "$ROOT" print-BPFTOOL)
	export BPFTOOL
}

# Each child dies between its own stamp and the next child's.
@test "every exit between the start row's Time and the end row's has a row" {
	workload ready parent.pid crowd 1000 ready crowd.pid pause 3>&- &
	eventually has_lines crowd.pid 1000
	workload ready loop.pid repeat 20000 0 name brief sleep 1 stamp >stamps 3>&- &
	eventually has_lines stamps 1
	for round in 1 2 3; do gossip-bpf -qx --backend bpf -n 2 -i 0.05 -o $round.csv; done
	for round in 1 2 3; do
		open_recording $round.csv
		sqlite3 "$DATABASE" 'CREATE TABLE stamps (PID NUMERIC, Time NUMERIC)' '.import --csv stamps stamps'
		due="FROM stamps this JOIN stamps next ON next.rowid = this.rowid + 1
			WHERE this.Time > (SELECT Time FROM rows WHERE Event = 'start')
			AND next.Time < (SELECT Time FROM rows WHERE Event = 'end')"
		between "$(query "SELECT count(*) $due")" 1 20000
		same "$(query "SELECT this.PID $due AND this.PID NOT IN (SELECT PID FROM exits)")" ''
	done
}

@test "processes that are listed by the last sample, and die during it, have exit rows" {
	workload ready parent.pid crowd 1000 name member ready crowd.pid pause 3>&- &
	eventually has_lines crowd.pid 1000
	# The tracer holds the last sample up at its first read of memory.
	RECORDER='strace -f -qq -o trace -e trace=pread64 -e inject=pread64:delay_exit=1000 gossip-bpf' \
		INTERVAL=1000 start_recorder out.csv -x --comm member
	reads=$(wc -l <trace)
	pkill -TERM -P "$recorder"
	eventually has_lines trace $((reads + 100))
	head -n 50 crowd.pid >first
	end first
	killed_by=$(date +%s.%N)
	finish_recorder
	open_recording out.csv
	same "$(query "SELECT Time > $killed_by FROM rows WHERE Event = 'end'")" 1
	same "$(exit_of member PID | sort -n)" "$(sort -n first)"
	same "$(query 'SELECT count(*), count(DISTINCT PID) FROM rows WHERE PID AND Sample = 2')" '1000 1000'
}

@test "with the table full, descendants at any depth are counted as lost" {
	workload name root await go repeat 5 0 repeat 2 0 exit 0 >/dev/null 3>&- &
	ancestor=$!
	start_recorder out.csv -x -f -p $ancestor
	awk -v id="$(map_field procs id)" -v count="$(map_field procs max_entries)" \
		-v bytes="$(map_field procs bytes_value)" 'BEGIN {
		while (bytes--) zeroes = zeroes " 0"
		for (i = 1; i < count; i++)
			print "map update id", id, "key 0 0 0 0 0 0 0 0 0 0 0 0", i % 256, int(i / 256), "0 0 value" zeroes
	}' | "$BPFTOOL" batch file -
	touch go
	wait $ancestor
	stop_recorder
	open_recording out.csv
	same "$(<out.csv.status) $(query 'SELECT count(*), max(Lost) FROM exits')" '3 1 15'
}

@test "the table has room for more than 65,535 tasks that exist at the start" {
	echo '0.00 0.00 0.00 1/70000 99' >loadavg
	printf '#!/bin/sh\nmount --bind loadavg /proc/loadavg && exec gossip-bpf "$@"\n' >crowded
	RECORDER='unshare --mount sh crowded' start_recorder out.csv
	same "$(map_field procs max_entries)" $((70000 + 32768))
}

@test "in a time namespace, times and CPU time are right" {
	before=$(date +%s.%N)
	unshare --time --fork --boottime 86400 gossip-bpf -qx --backend bpf -i 0.1 -- \
		workload repeat 1 0 name busy burn 300 >cpu_us
	open_recording output.csv
	for time in 'min(Time)' 'max(Time)' 'min(Start_Time)' 'max(Start_Time)'; do
		between "$(query "SELECT $time FROM rows")" "$before" "$(date +%s.%N)"
	done
	near "$(gossip-bpf report --json --comm busy output.csv | jq '.programs[0].cpu_seconds * 1e6')" \
		"$(cat cpu_us)" 1
}

@test "make and bash, which clean up and then raise the signal again, are not their own killers" {
	printf 'all:\n\t@workload ready child.pid pause\n' >Makefile
	start_recorder out.csv -x
	env -u MAKEFLAGS make -s 3>&- &
	make=$!
	bash -c 'trap "touch cleaned" EXIT; workload ready child.pid pause & wait' 3>&- &
	bash=$!
	eventually has_lines child.pid 2
	workload name assassin kill 15 $make kill 15 $bash
	wait $make $bash || true
	stop_recorder
	[ -e cleaned ]
	open_recording out.csv
	same "$(query "SELECT Comm, Signal, Killer_Comm FROM exits WHERE PID IN ($make, $bash) ORDER BY Comm")" \
		$'bash SIGTERM assassin\nmake SIGTERM assassin'
}

@test "under hidepid a warning says why processes are missing, unless they are not" {
	export -f as_nobody
	export BUILD
	hidden() {
		unshare --mount bash -c 'mount -t proc -o hidepid=2 none /proc && "$@" -qn 1 -o - 2>&1' - "$@"
	}
	holds "$(hidden as_nobody gossip-bpf)" 'warning: /proc is mounted with hidepid'
	run -0 hidden gossip-bpf
	lacks "$output" hidepid
}

@test "the programs load where counters have no part for each CPU, as without SMP" {
	LC_ALL=C sed 's/\x00counters\x00/\x00countex_\x00/' /sys/kernel/btf/vmlinux >btf
	run -1 cmp -s btf /sys/kernel/btf/vmlinux
	unshare --mount sh -c 'mount --bind btf /sys/kernel/btf/vmlinux &&
		gossip-bpf -qx --backend bpf -- workload name sized touch 64'
	open_recording output.csv
	near "$(exit_of sized Anonymous)" 65536 10
}
