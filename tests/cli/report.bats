#!/usr/bin/env bats
# `report` on real recordings.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >backoff <<-'EOF'
		#!/bin/bash
		for pause in 0.01 0.02 0.05 0.1 0.2 0.4 0; do
			/usr/bin/python3 -c 'raise OSError("no database")' 2>/dev/null
			sleep $pause
		done
	EOF
	chmod +x backoff
	start_recorder trouble.csv -x
	workload name leaker leak 6 1000 &
	jobs=("$!")
	workload name quick-leaker touch 40 sleep 2000 leak 40 100 &
	jobs+=("$!")
	workload name warm-up leak 20 100 sleep 4000 &
	jobs+=("$!")
	workload name step sleep 3000 touch 50 sleep 3000 &
	jobs+=("$!")
	teeth=$(for mb in 4 8 12 16 20; do echo "touch $mb sleep 300 free"; done)
	# shellcheck disable=SC2086
	MALLOC_MMAP_THRESHOLD_=65536 workload name sawtooth $teeth $teeth $teeth $teeth &
	jobs+=("$!")
	workload name supervisor repeat 30 20 name worker segv >/dev/null
	workload name runner repeat 8 20 exec sh -c 'workload name wrapped abort; exit $?' &>/dev/null
	workload name one-off segv || true
	./backoff
	wait "${jobs[@]}"
	stop_recorder
	gossip-bpf report --json trouble.csv >trouble.json
}

trouble() {
	jq -r "$1" "$BATS_FILE_TMPDIR/trouble.json" | paste -sd ' '
}

loop() {
	trouble ".crash_loops[] | select(.comm == \"$1\") | $2"
}

finds_nothing() {
	same "$(gossip-bpf report --json output.csv | jq -c '.crash_loops + .crashes + .leaks')" '[]'
}

@test "a segfault loop, with its period, cause, site and restarter" {
	same "$(loop worker '.kind, .exits, .signal, .parent_comm')" 'crash 30 SIGSEGV supervisor'
	holds "$(loop worker .fault_site)" 'workload+0x'
	between "$(loop worker .period_seconds)" 0.02 1
}

@test "a Python service that exits 1 and is restarted with back-off" {
	same "$(loop python3 '.kind, .exits, .exit_code, .signal, .parent_comm')" \
		'failing 7 1 null backoff'
}

@test "a loop behind a shell wrapper is one loop, restarted from above the shell" {
	same "$(loop wrapped '.exits, .parent_comm, .restarter_comm')" '8 sh runner'
	same "$(trouble '.crash_loops[].comm')" 'worker wrapped python3'
}

@test "leaks are ranked by growth; a warm-up, a step and a sawtooth are none" {
	same "$(trouble '.leaks[].comm')" 'quick-leaker leaker'
	near "$(trouble '.leaks[1].kb_per_second')" 1024 25
}

@test "the text fits one screen, findings first" {
	run -0 gossip-bpf report "$BATS_FILE_TMPDIR/trouble.csv"
	same "${lines[0]}" 'Crash loops'
	holds "$output" 'worker: 30 runs*Other crashes*workload: SIGSEGV*as one-off*Leaks*PROGRAM*total PSS peaked'
	between "${#lines[@]}" 10 40
}

@test "peaks agree with the rows" {
	open_recording "$BATS_FILE_TMPDIR/trouble.csv"
	same "$(trouble .peak_pss_kb)" \
		"$(query 'SELECT max(total) FROM (SELECT sum(Pss) total FROM live GROUP BY Sample)')"
	same "$(trouble '.programs[] | select(.comm == "step") | .peak_pss_kb, .peak_uss_kb')" \
		"$(query "SELECT max(Pss), max(Private_Clean + Private_Dirty) FROM live WHERE Comm = 'step'")"
	same "$(trouble '.samples, .exits, .lost')" \
		"$(query "SELECT max(Sample), sum(Event = 'exit'), 0 FROM rows")"
}

@test "--comm, --pids and --top narrow the report" {
	cd "$BATS_FILE_TMPDIR"
	same "$(gossip-bpf report trouble.csv --json --comm 'wr*d' --comm step | jq -c '[.programs[].comm] | sort')" \
		'["step","wrapped"]'
	same "$(gossip-bpf report trouble.csv --json -p "$(trouble '.leaks[1].pid')" | jq -c '[.leaks[].comm]')" \
		'["leaker"]'
	same "$(gossip-bpf report trouble.csv --json --top 2 | jq '.programs | length')" 2
}

# bats test_tags=slow
@test "a parallel build is flagged for nothing, and its CPU time is wait4's in both formats" {
	make_c_project 200
	for format in -x -q; do
		rm -f ./*.o
		cpu_us=$(gossip-bpf -q $format --backend bpf -i 0.5 -- workload repeat 1 0 exec env -u MAKEFLAGS make -s -j2 |
			tail -n 1)
		finds_nothing
		near "$(gossip-bpf report --json output.csv | jq '.cpu_seconds * 1e6 | floor')" "$cpu_us" 1
	done
}

@test "a configure script is flagged for nothing" {
	cat >configure.ac <<-'EOF'
		AC_INIT([probe], [1])
		AC_PROG_CC
		AC_CHECK_HEADERS([a.h b.h c.h d.h e.h f.h g.h h.h i.h j.h k.h l.h stdio.h])
		AC_CHECK_FUNCS([fa fb fc fd fe ff fg fh fi fj fk fl fm fn fo fp fq fr fs ft fu fv fork])
		AC_OUTPUT
	EOF
	autoconf
	gossip-bpf -qx --backend bpf -- ./configure -q
	between "$(grep -c ',gcc,.*,1,,,exit,' output.csv)" 30 100
	finds_nothing
}

@test "a loop of grep that finds nothing is flagged for nothing" {
	# shellcheck disable=SC2016
	gossip-bpf -qx --backend bpf -- bash -c 'for i in {1..30}; do
		grep -q x /dev/null; (grep -q x /dev/null; exit); sh -c "grep x /dev/null; exit"; sleep 0.02
	done'
	finds_nothing
}

@test "time from before the recording is left out, and none is taken across runs" {
	start veteran burn 300
	for _ in 1 2; do gossip-bpf -qxn 2 -i 0.05 --append -p "$(<veteran.pid)"; done
	same "$(gossip-bpf report --json output.csv | jq -c '[.samples, .cpu_seconds]')" '[4,0]'
}

@test "the report says what a file cannot tell" {
	gossip-bpf -qn 2 -i 0 --no-exits --csv-only
	holds "$(gossip-bpf report output.csv)" 'without its full recording*cannot show crashes*no exit rows'
	same "$(gossip-bpf report --json output.csv | jq -c '[.lost, .exits, .programs[0].crashes]')" \
		'[null,null,null]'

	start_recorder cut.csv -x
	await_sample
	await_sample
	kill -STOP "$recorder"
	sleep 1
	kill -CONT "$recorder"
	await_sample
	kill -KILL "$recorder"
	finish_recorder
	holds "$(gossip-bpf report cut.csv)" 'gap*between samples*no end row'
}

@test "any name stays text in the terminal and in JSON" {
	gossip-bpf -qx --backend bpf -- workload repeat 5 0 name $'\e[2J"\xff\n,' abort
	holds "$(gossip-bpf report output.csv)" '\\x1b[[]2J"\\xff\\x0a,: 5 runs'
	same "$(gossip-bpf report --json output.csv | jq -r '.crash_loops[0].comm')" $'\e[2J"\\xff\n,'
}
