#!/usr/bin/env bats
# The stacks of living threads: gossip-bpf stack, kills, --timeout, and the busy threads' views.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

# admit WAY [IDLE-THREADS]: sets $pid.
admit() {
	patient "$@" >said 3>&- &
	eventually has_lines said 1
	pid=$(<said)
	echo "$pid" >"$pid.pid"
}

# "TID FUNCTION FILE:LINE" for each frame in the program's own source.
frames_by_us() {
	gossip-bpf stack --json "$pid" | jq -r '.threads[] | .tid as $tid | .stack[] |
		select(.source == "patient.c") | "\($tid) \(.function) \(.source):\(.line)"' | sort -sn
}

frames_by_gdb() {
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex 'set print frame-arguments none' \
		-ex 'set filename-display basename' -ex 'thread apply all bt' -p "$pid" 2>&1 |
		awk '/^Thread .*LWP/ { tid = $6 + 0 } / at patient\.c:/ { print tid, ($3 == "in" ? $4 : $2), $NF }' | sort -sn
}

switches() {
	grep -h ctxt_switches "/proc/$pid"/task/*/status
}

@test "stack has gdb's frames for every thread, and unlike gdb it wakes none" {
	admit healthy 3
	before=$(switches)
	ours=$(frames_by_us)
	same "$(switches)" "$before"
	alike "$ours" "$(frames_by_gdb)"
	eventually grep -q 'epoll_wait: Interrupted' said
}

@test "stack shows equal stacks once, and the deadlock first" {
	admit deadlock 100
	run -0 gossip-bpf stack "$(basename "$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | tail -n 1)")"
	holds "$output" "patient ($pid): 104 threads*Deadlock*transfer (*) waits for a mutex that audit (*) holds*audit (*) waits"
	holds "$output" 'bystander (*): waits for a mutex that transfer*100 threads: pool (*patient (*): asleep'
	same "$(grep -c wait_for_work <<<"$output")" 1
}

@test "stack works in another PID namespace, on a deleted program, and without libc's debug file" {
	cp "$BUILD/patient" app
	mkdir empty
	unshare --pid --fork --kill-child ./app deadlock >said 3>&- &
	echo $! >outer.pid
	eventually has_lines said 1
	rm app
	run -0 unshare --mount sh -c 'mount --bind empty /usr/lib/debug && gossip-bpf stack "$(pgrep -x app)"'
	holds "$output" 'Deadlock*pthread_mutex_lock (libc*transfer (app+0x*) patient.c:'
}

@test "stack says what is wrong with its PID, or with its privileges" {
	run -1 gossip-bpf stack
	holds "$output" 'needs one PID'
	run -1 gossip-bpf stack nginx
	holds "$output" "'nginx' is not a PID"
	run -1 gossip-bpf stack 4194303
	holds "$output" 'there is no process 4194303'
	run -1 as_nobody gossip-bpf stack $$
	holds "$output" 'not root; use sudo'
}

@test "stack samples a running thread where perf events are refused, too" {
	admit hot
	run -0 strace -f -o trace -e trace=perf_event_open -e inject=perf_event_open:error=EACCES gossip-bpf stack "$pid"
	holds "$output" 'spinner (*): running, here in*checksum (patient+'
	holds "$(<trace)" INJECTED
}

@test "a service that a health check kills in every life is one deadlock, and its loop shows the lock" {
	run -0 gossip-bpf -x --backend bpf -i 0.1 -- sh -c 'for _ in 1 2 3 4 5; do patient deadlock | xargs -L 1 kill -KILL; done; :'
	holds "$output" "2 threads wait for each other's mutexes, in each of 5 processes*Crash loops*in *lock < transfer (patient.c:"
	same "$(gossip-bpf report --json output.csv | jq -c '.deadlocks | map([.processes, (.threads | length)])')" '[[5,2]]'
	holds "$(gossip-bpf report --html - output.csv)" '<h2>Deadlocks</h2>*<summary>Stack of thread '
}

@test "a kill shows the thread that the main thread joins, but none of a large pool" {
	# When it has printed its PID, the main thread has yet to reach the join.
	run -0 gossip-bpf -x --backend bpf -- sh -c '. "$0"; for more in 0 50; do
		patient idle $more | { read -r pid; eventually is_in_state $pid S; kill -KILL $pid; }
	done' "$ROOT/tests/lib/record.sh"
	open_recording output.csv
	same "$(exit_of patient "Stack LIKE '% | wait_for_work %', Stack LIKE '% | main %'" | xargs)" '1 0 0 1'
	same "$(query "SELECT Thread_Name FROM rows WHERE Stack_Reason = 'killed'" | xargs)" 'pool patient'
}

@test "a request to stop shows the threads that were stuck, and nothing of a process that was not" {
	start_recorder out.csv -x
	for way in polite_deadlock idle; do
		admit $way
		await_sample
		kill -TERM "$pid"
		wait "$pid" || true
		rm said
	done
	stop_recorder
	open_recording out.csv
	same "$(exit_of patient "Exit_Code, Stack LIKE '% | transfer %'" | xargs)" '0 1 - -'
	fails "each other's mutexes" out.csv --no-deadlocks
}

@test "--timeout shows the threads that tell most, and an idle pool in one line" {
	run -124 gossip-bpf -x --backend bpf --timeout 1 -- sh -c 'patient polite_deadlock 20 & patient hot; :'
	holds "$output" 'had not ended*spinner (*) runs in checksum (patient.c:'
	holds "$output" 'had not ended*transfer (*) waits for a mutex that audit*bystander*pool (*), like 19 others, is in*and 1 more thread'
	same "$(gossip-bpf report --json output.csv | jq -c '[.timed_out[].threads[] | select(.name == "pool").count]')" '[20]'
}

@test "busy threads are in top, the report and the page, and a thousand idle ones add no row" {
	admit hot 1000
	gossip-bpf -qx --backend bpf -p "$pid" -i 0.2 -n 4
	open_recording output.csv
	same "$(query "SELECT count(*), min(Thread_Name), max(Thread_Name) FROM rows WHERE Event = 'thread'")" '3 spinner spinner'
	tid=$(query 'SELECT max(TID) FROM rows')
	same "$(<"/proc/$pid/task/$tid/comm")" spinner
	holds "$(gossip-bpf top --by thread --backend bpf -p "$pid" -i 0.2 -n 1)" "1 process*TID*CPU%*WAIT%*$tid * $pid *spinner  patient"
	holds "$(gossip-bpf top --by thread output.csv)" "$tid * $pid *spinner  patient"
	holds "$(gossip-bpf report --by thread output.csv)" "THREAD*CPU*WAIT*spinner  patient * $pid * $tid "
	holds "$(gossip-bpf report --html - output.csv)" 'Busy threads*<td>spinner<td>patient'
	near "$(gossip-bpf report --json output.csv | jq '.threads[0].cpu_seconds')" \
		"$(query 'SELECT (max(Runtime_ns) - min(Runtime_ns)) / 1e9 FROM live')" 5
	same "$(gossip-bpf report --json --comm other output.csv | jq -c .threads)" '[]'
}

@test "--no-deadlocks passes nothing that was not looked for" {
	gossip-bpf -qx --backend bpf -n 2 -i 0.1
	unjudged 'too short to show a deadlock' output.csv --no-deadlocks
	gossip-bpf -qx --backend bpf --no-stacks -- true
	unjudged 'did not look for deadlocks' output.csv --no-deadlocks
	gossip-bpf -qx --backend bpf -- true
	passes output.csv --no-deadlocks
	set_cells output.csv end 1 Missed_Checks >missed.csv
	unjudged 'could not be looked at' missed.csv --no-deadlocks
}
