#!/usr/bin/env bats
# Time that was not recorded. The guests' vm/reboots has real reboots.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

# Three runs: the first is stopped, and the second killed.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gossip-bpf -qx -i 0.1 -n 5 -o stopped.csv
	sleep 0.5
	date +%s.%N | cut -c 1-17 >in-hole
	sleep 0.5
	gossip-bpf -qx -i 0.1 -n 15 --append -o stopped.csv
	cp stopped.csv cut.csv
	start youngest
	start_recorder cut.csv -x --append
	gossip-bpf report --json cut.csv >while-written.json
	kill -KILL "$recorder"
	finish_recorder
	end youngest.pid
	cp cut.csv broken-off.csv
	gossip-bpf -qxn 1 --append -o cut.csv
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "each hole is a finding, from the last row before it to the first after it" {
	open_recording cut.csv
	gossip-bpf report --json cut.csv >json
	same "$(jq -c '[.downtime[].kind, .broke_off]' json)" '["stopped","stopped","cut_off",null]'
	same "$(query "SELECT group_concat(Event, ' ') FROM rows WHERE Sample IS NULL AND
		Time BETWEEN $(jq '.downtime[0].from' json) - 1e-6 AND $(jq '.downtime[0].to' json) + 1e-6")" 'end start'
	holds "$(gossip-bpf report cut.csv)" 'Downtime*was cut off at*running last: *workload*was stopped at'
	holds "$(gossip-bpf report cut.csv --html -)" '<h2>Downtime</h2>'
}

@test "a range that reaches into a hole cannot be judged, and the hole is named" {
	hole=@$(<in-hole)
	for range in '--since +0.2s --until -0.2s' "--since $hole" "--until $hole" '--since +0s'; do
		# shellcheck disable=SC2086
		unjudged 'does not cover all of that time*The recorder was stopped at' stopped.csv --no-crashes $range
	done
	lacks "$(gossip-bpf report stopped.csv --since "$hole")" 'is complete'
	passes stopped.csv --no-crashes --no-downtime --since -1s
	lacks "$output" stopped
}

@test "a whole file with a hole says so in check's output, and fails --no-downtime" {
	passes stopped.csv --no-crashes
	holds "$output" 'not judged: The recorder was stopped at'
	fails 'The recorder was stopped at' stopped.csv --no-downtime
}

@test "a recording that breaks off says what ran last, unless it is still being written" {
	same "$(jq .broke_off while-written.json)" null
	same "$(gossip-bpf report --json broken-off.csv | jq "[.broke_off.running[].pid] | any(. == $(<youngest.pid))")" true
	holds "$(gossip-bpf report broken-off.csv)" 'The recording breaks off at*running last'
}
