#!/usr/bin/env bats
# Judges python.sh, against what faulthandler has said of each stack.
load ../lib/common

setup_file() {
	play_scenario python
	open_recording python.csv
}

setup() {
	cd "$SCENE" || return
}

at_death() {
	query "SELECT Stack FROM exits WHERE PID = $(<"$1.pid")" | sed 's/ | /\n/g' | sed -n 's/ (python)//p'
}

# Of the thread that is deepest in Python.
while_alive() {
	jq -r '[.threads[].stack | map(select(.kind == "python"))] | max_by(length)[] |
		"\(.function) \(.source):\(.line)"' "$1.json"
}

@test "a crash has Python's functions, files and lines" {
	for name in abort handled_abort segv segv-thread; do
		alike "$(at_death $name)" "$(<$name.truth)"
	done
	holds "$(<abort.truth)" 'act patient.py:*long_function généré.py:802*считать*<lambda>*__init__*<module>'
}

@test "so has a living thread, asleep or running" {
	for name in sleep sleep-thread spin spin-thread; do
		alike "$(while_alive $name)" "$(<$name.truth)"
	done
}

@test "so has a kill, which shows the thread at work and not the one that joins it" {
	for name in sleep sleep-thread spin spin-thread; do
		alike "$(at_death $name)" "$(<$name.truth)"
	done
}

@test "a finding names the line of Python" {
	holds "$(gossip-bpf report python.csv)" 'patient.py: *act (patient.py:*) < long_function (généré.py:802)'
}
