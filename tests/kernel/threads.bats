#!/usr/bin/env bats
# Judges threads.sh, against the source of tests/patient.
# bats file_tags=slow
load ../lib/common

setup_file() {
	play_scenario threads
}

setup() {
	cd "$SCENE" || return
}

# For jq: each thread of a list as NAME:FUNCTION, with its innermost function in patient.c.
PLACES='map("\(.name):\(first(.stack[] | select(.source == "patient.c")).function)") | sort | join(" ")'

deadlocks() {
	jq -r ".deadlocks[].threads | $PLACES" "$@"
}

@test "stack finds each kind of deadlock, with its threads and no bystander" {
	same "$(deadlocks deadlock.json)" 'audit:audit transfer:transfer'
	same "$(deadlocks robust_deadlock.json)" 'audit:audit transfer:transfer'
	same "$(deadlocks own_mutex.json)" twice:take_twice
	same "$(deadlocks dead_owner.json)" heir:take
	same "$(jq '(.threads | map({(.name): .}) | add) |
		[.bystander.mutex_owner == .transfer.tid, .transfer.mutex_owner == .audit.tid]' -c deadlock.json)" '[true,true]'
}

@test "long waits for a living owner, a lock of another kind and an idle pool are none" {
	same "$(jq -c .deadlocks healthy.json)" '[]'
	same "$(jq -r ".threads | unique_by(.name) | $PLACES" healthy.json)" \
		'events:wait_for_events parked:park patient:main pool:wait_for_work sharer:take waiter:take'
	same "$(jq -c '[.pid as $pid | .threads[] | select(.mutex_owner) | [.name, .mutex_owner == $pid]]' healthy.json)" '[["waiter",true]]'
	lacks "$(<healthy.said)" epoll_wait
}

@test "stack shows a running thread where it spends its time, and not in its latest system call" {
	same "$(jq -r ".threads[:1] | $PLACES" hot.json)" spinner:checksum
	between "$(jq '.threads[0].cpu_percent' hot.json)" 20 100
	same "$(jq '[.threads[1:][].cpu_percent] | unique' -c hot.json)" '[0]'
}

@test "the recorder finds the deadlock by itself, after ten seconds" {
	gossip-bpf report --json deadlock.csv >"$BATS_TEST_TMPDIR/report"
	same "$(deadlocks "$BATS_TEST_TMPDIR/report")" 'audit:audit transfer:transfer'
	same "$(jq '.deadlocks[].pid' "$BATS_TEST_TMPDIR/report")" "$(<deadlock.pid)"
	open_recording deadlock.csv
	between "$(query "SELECT min(Blocked_Time) FROM rows WHERE Event = 'stack'")" 9.9 20
	same "$(query "SELECT count(*) FROM rows WHERE Event = 'thread'")" 0
	fails 'transfer (*) waits for a mutex that audit (*) holds, in *transfer (patient.c:' deadlock.csv --no-deadlocks
	holds "$(<deadlock.csv.log)" "Deadlocks:*2 threads wait for each other's mutexes"
}

@test "it finds the hot thread, which fails no rule" {
	same "$(gossip-bpf report --json hot.csv | jq -r ".hot_threads | $PLACES")" spinner:checksum
	between "$(gossip-bpf report --json hot.csv | jq '.hot_threads[0].seconds')" 9.9 200
	holds "$(<hot.csv.log)" 'Hot threads:*patient: thread spinner (*) used *% of a CPU for*in checksum (patient.c:*) < spin'
	passes hot.csv --no-deadlocks --no-crashes
}

@test "only the busy thread has rows, and they add up to its process's CPU time" {
	open_recording hot.csv
	same "$(query "SELECT DISTINCT Thread_Name FROM rows WHERE Event = 'thread'")" spinner
	near "$(query 'SELECT sum(Interval_CPU_ns) FROM rows')" "$(query 'SELECT max(Runtime_ns) - min(Runtime_ns) FROM live')" 3
}

@test "a kill shows the threads that were stuck, and not the main thread's join" {
	open_recording robust_deadlock.csv
	holds "$(query 'SELECT Stack FROM exits')" 'pthread_mutex_lock'
	# These guests preempt a thread inside the hook, and another may then get no stack.
	if [[ ${RESULTS:-} == *@(newest|-rt)-* ]] && (($(query "SELECT count(*) FROM rows WHERE Event = 'stack'") < 4)); then
		return
	fi
	holds "$(query 'SELECT Stack FROM exits')" ' | transfer (patient'
	same "$(gossip-bpf report --json robust_deadlock.csv | deadlocks)" 'audit:audit transfer:transfer'
}
