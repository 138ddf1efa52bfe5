#!/usr/bin/env bats
# Judges nested.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/nested" || return
}

@test "a storm of forks brings one warning of a lock at most, and none of a file system" {
	between "$(grep -c 'warning: reading' machine.csv.log)" 0 1
	lacks "$(<machine.csv.log)" 'file system'
}

@test "10,000 exits from nested forks on one CPU have rows and killers, wrapped or not" {
	for file in wrapped.csv machine.csv; do
		open_recording $file
		for name in branch leaf; do
			same "$(exit_of $name "count(*), sum(Signal = 'SIGABRT'), sum(Killer_PID = PID)")" \
				'5000 5000 5000'
		done
		same "$(query "SELECT Lost, Skipped_Hooks FROM rows WHERE Event = 'end'")" '0 0'
	done
}

@test "exits that crowd each other out of the BPF programs still have their memory" {
	for file in crowded.csv wrapped.csv; do
		open_recording $file
		between "$(query 'SELECT count(*) FROM exits')" 751 11000
		same "$(query 'SELECT count(*) FROM exits WHERE Rss IS NULL')" 0
	done
	passes crowded.csv --max-rss 1G
}
