#!/usr/bin/env bats
# The progress line and the closing summary.
load ../lib/common

@test "a crash loop gets one line, without -x" {
	start_recorder out.csv
	workload name supervisor ready supervisor repeat 200 0 name worker segv
	stop_recorder
	holds "$(cat out.csv.log)" '200 crashes, 0 lost'
	holds "$(cat out.csv.log)" \
		"worker: 200 runs in *, SIGSEGV at workload+0x*, restarted by supervisor ($(<supervisor))"
	holds "$(cat out.csv.log)" 'Cost: * of CPU'
}

# bats test_tags=slow
@test "a parallel build is no crash loop" {
	make_c_project 200
	start_recorder out.csv
	env -u MAKEFLAGS make -s -j2
	stop_recorder
	open_recording out.csv
	same "$(exit_of cc1 'count(*)')" 200
	holds "$(cat out.csv.log)" 'No crash loops'
}

@test "a name in the summary cannot drive the terminal" {
	start_recorder out.csv
	workload repeat 5 0 name $'\e[2J' abort
	stop_recorder
	holds "$(cat out.csv.log)" '\\x1b[[]2J: 5 runs'
}

@test "progress shows on a terminal only, and -q silences everything" {
	holds "$(script -qec 'gossip-bpf -n 2 -i 0' /dev/null)" 'sample 2 of 2: *processes, *exit*crash'
	lacks "$(gossip-bpf -n 2 -i 0 2>&1)" 'sample 2 of'
	same "$(script -qec 'gossip-bpf -qn 2 -i 0' /dev/null)" ''
}
