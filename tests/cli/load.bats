#!/usr/bin/env bats
# More exits and more processes than a normal day brings.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

storm_exits() {
	grep -c '^[0-9]*,[0-9]*,[0-9]*,storm,[0-9]*,,' "$1"
}

# The workload that makes a storm is itself one more exit named `storm`.
storm() {
	workload name storm storm $(($1 - 1))
}

map_entries() {
	local id

	cat "/proc/$recorder"/fdinfo/* 2>/dev/null | awk '/^map_id/ { print $2 }' | while read -r id; do
		if "$BPFTOOL" map show id "$id" | grep -q "name $1 "; then
			"$BPFTOOL" map dump id "$id" | grep -c '"key"' || true
		fi
	done
}

maps_hold_only_the_living() {
	[ "$(map_entries faults)" = 0 ] && [ "$(map_entries procs)" -le $(($(pgrep -c '') + 20)) ]
}

is_gone() {
	! pgrep -x "$1" >/dev/null && sleep 1 # tasks are freed an RCU grace period later
}

anonymous_kb() {
	awk '/^RssAnon/ { print $2 }' "/proc/$recorder/status"
}

# bats test_tags=slow
@test "a storm of 300,000 exits loses none" {
	INTERVAL=1 start_recorder out.csv
	storm 300000
	stop_recorder
	same "$(<out.csv.status) $(storm_exits out.csv)" '0 300000'
}

@test "a backlog of exits brings extra samples, which -n does not count" {
	INTERVAL=1000 start_recorder out.csv -n 2
	storm 60000
	kill -0 "$recorder"
	stop_recorder
	same "$(storm_exits out.csv)" 60000
	holds "$(cat out.csv.log)" 'Recorded 2 samples and [1-9] extra'
}

# bats test_tags=slow
@test "with the recorder stopped, recorded plus lost is the truth, and the status is 3" {
	workload name storm await started storm 299999 3>&- &
	stormer=$!
	start_recorder out.csv -x -f -p $stormer
	kill -STOP "$recorder"
	touch started
	wait $stormer
	kill -CONT "$recorder"
	stop_recorder
	same "$(<out.csv.status)" 3
	open_recording out.csv
	lost=$(query "SELECT Lost FROM rows WHERE Event = 'end'")
	same "$(exit_of storm "count(*) + $lost")" 300000
	holds "$(cat out.csv.log)" "warning: $lost exits were lost while the recorder was stopped"
}

# bats test_tags=slow
@test "an exit whose final figures find no room keeps its row and its status" {
	start_recorder out.csv -x
	kill -STOP "$recorder"
	workload ready parent.pid crowd 20000 name orphan ready crowd.out exit 7 3>&- &
	eventually has_lines crowd.out 20000
	storm 30000 # fills what the kernel's buffer has left for deaths
	end parent.pid
	eventually is_gone orphan
	kill -CONT "$recorder"
	stop_recorder
	open_recording out.csv
	partial=$(exit_of orphan 'count(*) - count(User_ns)')
	between "$partial" 1 19999
	holds "$(cat out.csv.log)" 'warning: [1-9]* exits have no final figures, so the totals'
	same "$(exit_of orphan 'count(*), min(Exit_Code), max(Exit_Code), count(Rss), min(Runtime_ns) > 0')" \
		'20000 7 7 20000 1'
	same "$(gossip-bpf report --json --comm orphan out.csv | jq '.programs[0] | .exits, .cpu_seconds > 0' | xargs)" \
		'20000 true'
}

# bats test_tags=slow
@test "a reader that stalls loses no exit" {
	mkfifo pipe
	{ workload await resume && cat; } <pipe >out.csv 3>&- &
	reader=$!
	start_recorder piped -o pipe
	storm 100000
	touch resume
	stop_recorder
	wait $reader
	same "$(<piped.status) $(storm_exits out.csv)" '0 100000'
}

# bats test_tags=slow
@test "10,000 live processes are all recorded with 1,024 descriptors" {
	workload ready parent.pid crowd 10000 name member ready crowd.pid pause 3>&- &
	eventually has_lines crowd.pid 10000
	for limit in 1024: 1024:1024; do
		prlimit --nofile=$limit gossip-bpf -q --backend bpf -n 2 -i 0
		same "$(grep -c ',member,[0-9]*,[0-9]' output.csv)" 20000
	done
	start_recorder out.csv -x
	end crowd.pid
	eventually is_in_state "$(tail -n 1 crowd.pid)" Z
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(exit_of member 'count(*), count(Killer_PID)')" '10000 10000'
}

# bats test_tags=slow
@test "after a million exits the maps hold nothing stale, and memory is where it was" {
	BPFTOOL=$(make -s -C "$ROOT" print-BPFTOOL)
	start_recorder out.csv
	workload repeat 50 0 thread survive-segv
	# The first hot thread loads the sampler, which stays. On a fast machine the storm would be that one.
	workload ready hot.pid burn 600000 3>&- &
	eventually zgrep -q ',stack,.*,hot,' out.full.csv.gz
	end hot.pid
	storm 100000
	await_sample
	before=$(anonymous_kb)
	storm 900000
	await_sample
	eventually maps_hold_only_the_living
	between "$(anonymous_kb)" 1 $((before + 256))
	stop_recorder
	cat out.csv.log
	same "$(<out.csv.status) $(storm_exits out.csv)" '0 1000000'
}
