#!/usr/bin/env bats
# --timeout
load ../lib/common

# Seconds, in which the tree must have got into place.
LIMIT=2

is_gone() {
	[ ! -e "/proc/$(<"$1")" ] || is_in_state "$(<"$1")" Z
}

# bats test_tags=slow
@test "it says where everyone was, and ends the whole tree: orphans, the stopped and the deaf" {
	start bystander
	run -124 gossip-bpf -x --backend bpf --timeout ${LIMIT}s -- sh -c '
		setsid workload daemon name orphan ready orphan.pid pause
		workload name stopped ready stopped.pid stop &
		trap "" TERM
		workload name deaf ready deaf.pid sleep 100000' 3>&-
	holds "$output" 'Running at the timeout:*waits in *nanosleep*sleep_ms*chain: sh > workload*The command timed out'
	for name in orphan stopped deaf; do is_gone $name.pid; done
	is_in_state "$(<bystander.pid)" S
	open_recording output.csv
	same "$(exit_of orphan Signal) $(exit_of stopped Signal) $(exit_of deaf Signal)" 'SIGTERM SIGTERM SIGKILL'
	holds "$(exit_of orphan Stack)" step_pause
	same "$(query "SELECT count(DISTINCT Sample), count(*) FROM live WHERE Kernel_Stack IS NOT NULL AND Blocked_TID IS NULL")" '1 4'
	same "$(query "SELECT group_concat(Event), max(End_Reason) FROM rows WHERE Sample IS NULL")" 'start,timeout,end timeout'
	same "$(gossip-bpf report --json output.csv | jq '.timed_out | length')" 4
	unjudged 'timeout ended' output.csv --no-leftovers
}

@test "it does so without BPF, whatever the filter, and after -n has run out" {
	run -124 gossip-bpf -x --backend proc --comm sleeper --timeout $LIMIT -- sh -c \
		'workload daemon ready hidden.pid pause; workload name sleeper sleep 100000' 3>&-
	holds "$output" 'Running at the timeout:*waits in *nanosleep'
	is_gone hidden.pid
	run -124 gossip-bpf -qn 1 --backend proc --timeout 0.3 -- workload pause
}

@test "a child that the recorder had before the command is not ended" {
	run -124 sh -c 'workload ready elder.pid pause >/dev/null 2>&1 &
		exec gossip-bpf -q --backend proc --timeout 0.3 -- workload pause' 3>&-
	eventually has_lines elder.pid 1
	eventually is_in_state "$(<elder.pid)" S
}

@test "a command that ends in time has its own status" {
	run -7 gossip-bpf -q --backend proc --timeout 1h -- workload exit 7
	run -1 gossip-bpf --timeout 5
	holds "$output" '--timeout needs a COMMAND'
	run -125 gossip-bpf --timeout 0 -- true
	holds "$output" 'seconds above 0'
}
