#!/usr/bin/env bats
# `export`, and a viewer that others wrote.
# shellcheck disable=SC2016 # the variables are sh's and jq's
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gossip-bpf -qx --backend bpf -i 0.1 -- sh -c '
		workload name server ready server.pid touch 30 burn 300 pause &
		workload repeat 5000 0 name left & left=$!
		workload repeat 5000 0 name right
		wait $left
		workload repeat 1 0 name "qu\"ote" touch 8 burn 20 segv; sleep 0.4' >/dev/null 3>&-
	end server.pid
	gossip-bpf export output.csv -o trace.json
}

events() {
	jq -c "[.traceEvents[] | select(.ph == \"$1\")] | $2" "$BATS_FILE_TMPDIR/trace.json"
}

@test "each life is one complete event, with parent, CPU time, peak and cause" {
	open_recording "$BATS_FILE_TMPDIR/output.csv"
	same "$(events X length)" "$(query 'SELECT count(DISTINCT PID || Start_Time) FROM rows')"
	same "$(events X '.[] | select(.name == "qu\"ote") | .dur, .args.parent, .args.peak_rss_kb, .args.cause' | paste -sd ' ')" \
		"$(exit_of 'qu"ote' "cast(round((Time - Start_Time) * 1e6) AS int), '\"workload\"', Peak_Rss, '\"fault\"'")"
	near "$(events X 'map(.args.cpu_seconds) | add')" \
		"$(gossip-bpf report --json "$BATS_FILE_TMPDIR/output.csv" | jq .cpu_seconds)" 0.01
}

@test "10,000 processes share a few lanes, and never overlap in one" {
	between "$(events X 'map(.tid) | unique | length')" 3 12
	same "$(events X 'group_by(.tid) | map(sort_by(.ts) | . as $lane |
		range(1; length) | select($lane[.].ts < $lane[. - 1].ts + $lane[. - 1].dur))')" '[]'
}

@test "CPU and PSS are counters, and a crash is an instant" {
	between "$(events C 'map(select(.name == "PSS of server").args.kB) | max')" 30720 33000
	# Each level lasts until the next, and together they are the 300 ms that it burnt.
	between "$(events C 'map(select(.name == "CPU of server")) | . as $at |
		[range(1; length) | $at[. - 1].args.percent * ($at[.].ts - $at[. - 1].ts) / 1e5] | add')" 285 400
	holds "$(events i 'map(.name)')" '"qu\\"ote: SIGSEGV at workload+0x'
}

@test "the trace engine of Chrome's DevTools loads it" {
	run -0 node "$ROOT/tests/integration/load-trace.mjs" "$TRACE_ENGINE" "$BATS_FILE_TMPDIR/trace.json"
	same "${lines[-1]}" "$(events X length)"
}

@test "the original's file exports, and a bad input leaves the output alone" {
	same "$(gossip-bpf export "$ROOT/tests/data/original-leak.csv" | jq '[.traceEvents[] | select(.ph == "X")] | length')" 3
	echo precious >trace.json
	run -1 gossip-bpf export "$ROOT/LICENSE" -o trace.json
	same "$(cat trace.json)" precious
}
