# shellcheck shell=sh
# Driving the recorder. Plain sh, since guests have only busybox.

# Runs a command until it succeeds, for two minutes at most.
eventually() {
	tries=2400
	until "$@"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || { echo "gave up waiting for: $*" >&2 && return 1; }
		sleep 0.05
	done
}

# start_recorder FILE [OPTION...]: returns once recording has begun. Messages go to FILE.log.
start_recorder() {
	recording=$1
	shift
	mkfifo "$recording.ready"
	${RECORDER:-gossip-bpf} --backend bpf -n inf -i "${INTERVAL:-0.1}" -o "$recording" \
		--ready-fd 7 "$@" 7>"$recording.ready" 2>"$recording.log" 3>&- &
	recorder=$!
	read -r _ <"$recording.ready" || { cat "$recording.log" >&2 && return 1; }
	rm "$recording.ready"
}

# Waits for the recorder to end, and leaves its exit status in FILE.status.
finish_recorder() {
	ended=0
	wait "$recorder" || ended=$?
	echo "$ended" >"$recording.status"
}

stop_recorder() {
	kill -TERM "$recorder"
	finish_recorder
}

# Total_CPU_Time names the sample. The very last line may be half written.
latest_sample() {
	tail -n 2 "$recording" | sed -n '1s/,.*//p'
}

sample_is_not() {
	[ "$(latest_sample)" != "$1" ]
}

# Returns once a whole sample has been taken that began after the call.
await_sample() {
	for _ in 1 2 3; do
		eventually sample_is_not "$(latest_sample)"
	done
}

has_lines() {
	[ -f "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]
}

# start NAME [STEP...]: a workload that takes the steps and stays. Its PID is in NAME.pid.
start() {
	started=$1
	shift
	workload name "$started" "$@" ready "$started.pid" pause 3>&- &
	eventually has_lines "$started.pid" 1
}

# start_leaker NAME COMMAND...: a program of tests/leaker, once it is warm. Its PID is in NAME.pid.
start_leaker() {
	started=$1
	shift
	"$@" >"$started.pid" 3>&- &
	eventually has_lines "$started.pid" 1
}

is_in_state() {
	grep -q "^State:.$2" "/proc/$1/status"
}

# end FILE...: kills the processes whose PIDs the files list.
end() {
	cat "$@" | xargs kill -KILL
}
