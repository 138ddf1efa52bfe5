#!/usr/bin/env bats
# A wrapped test suite and its gate. The kernel's own errors are made in guests, by tests/vm.
# shellcheck disable=SC2016 # the scripts expand their own variables
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for name in pass fail abort segv daemon leak; do ln -s "$BUILD/workload" test_$name; done
	printf '#!/bin/sh\n./test_pass\n./test_fail exit 3\ntimeout 9 ./test_abort abort\neval "$1"\nexit 0\n' >run.sh
	chmod +x run.sh
	gossip-bpf -qx --backend bpf -o good.csv -- ./run.sh : 2>/dev/null
	gossip-bpf -x --backend bpf -i 0.2 -o bad.csv -- ./run.sh './test_abort segv
		./test_daemon daemon exec workload name server ready server.pid pause
		./test_leak leak 30 100' 2>bad.log 3>&-
	end server.pid
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "a second run passes against the first, and a new crash fails it, naming its test" {
	gossip-bpf -qx --backend bpf -o again.csv -- ./run.sh : 2>/dev/null
	passes again.csv --no-new-crashes good.csv --no-leftovers --no-hung 30
	holds "$output" 'as before: test_abort: SIGABRT*chain: run.sh > timeout > test_abort'
	fails 'test_abort: SIGSEGV*in step_segv*chain: run.sh > test_abort' bad.csv --no-new-crashes good.csv
	lacks "$output" SIGABRT
}

@test "the summary, the report, the page and JSON all have the chain" {
	gossip-bpf report bad.csv --html bad.html
	for view in "$(<bad.log)" "$(gossip-bpf report bad.csv)" "$(sed 's/&#62;/>/g' bad.html)"; do
		holds "$view" 'chain: run.sh > timeout > test_abort*chain: run.sh > test_leak*Left running*chain: run.sh > test_daemon > workload'
	done
	same "$(gossip-bpf report --json bad.csv | jq -c '[.leaks[].chain, (.leftovers[] | .pid, .chain)]')" \
		"[[\"run.sh\",\"test_leak\"],$(<server.pid),[\"run.sh\",\"test_daemon\",\"workload\"]]"
}

@test "--no-leftovers and --no-failures" {
	fails "workload ($(<server.pid)) outlived the command" bad.csv --no-leftovers
	fails 'test_fail (*) exited with 3*test_abort: SIGABRT' good.csv --no-failures 'test_*'
	passes good.csv --no-failures test_pass
	gossip-bpf -qxn 1 --backend proc -o alone.csv
	unjudged 'not of a wrapped command' alone.csv --no-leftovers
}

@test "what is expected is excused, and nothing else" {
	passes good.csv --no-crashes --expect-crash 'test_a*:SIGABRT'
	passes good.csv --no-crashes --expect-crash test_abort:abrt
	fails SIGSEGV bad.csv --no-crashes --expect-crash test_abort:SIGABRT
	passes bad.csv --no-crashes --expect-crash test_abort
	fails test_leak bad.csv --no-leaks --expect-leak test_pass
	passes bad.csv --no-leaks --expect-leak 'test_l*'
	unjudged 'expected GLOB or GLOB:SIGNAME' good.csv --no-crashes --expect-crash test_abort:SIGABORT
}

@test "--rules reads options from a file, however it was saved" {
	printf '%s\n' '# The gate' '--no-crashes' '' "  --expect-crash 'test_abort:SIGABRT'  # on purpose" \
		'no-hung=5m' 'Max-RSS 1G' >gate
	wanted=$(gossip-bpf check good.csv --no-crashes --expect-crash test_abort:SIGABRT --no-hung 5m --max-rss 1G)
	alike "$(gossip-bpf check good.csv --rules gate)" "$wanted"
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' gate; } >windows
	alike "$(gossip-bpf check good.csv --rules windows)" "$wanted"
	alike "$(printf %s "$(<gate)" | gossip-bpf check good.csv --rules -)" "$wanted"
}

@test "a mistake in that file is named, with its line" {
	refused() {
		printf -- '--no-oom\n%s\n' "$1" >gate
		unjudged "$2" good.csv --rules gate
	}
	refused --no-crushes "gate*2*'no-crushes' is no option"
	refused '--no-hung' 'needs a value'
	refused '--no-hung soon' "invalid value 'soon'"
	refused '--no-crashes --no-leaks' 'one option a line'
	refused '--expect-crash a --no-leaks' 'one option a line'
	refused "--expect-crash 'a" 'quote is not closed'
	refused '--rules gate' 'has --rules in it'
	unjudged 'absent' good.csv --rules absent
}

@test "--format lava gives one signal for each rule" {
	run -1 gossip-bpf check good.csv --no-oom --no-failures 'test_*' --max-cpu none=1 --format lava
	same "$(grep -v '^#' <<<"$output")" "$(printf '<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s RESULT=%s>\n' \
		no-oom pass no-failures_test__ fail max-cpu_none_1 unknown)"
}

@test "a recording of an earlier release cannot pass the rules that it has no cells for" {
	unjudged 'earlier release' "$ROOT/tests/data/format-3.csv" --no-kernel-errors
	unjudged 'which threads were blocked' "$ROOT/tests/data/format-3.csv" --no-hung 60
}

@test "taskstats refuses a PID namespace, where it would hear nothing" {
	run -1 gossip-bpf --backend taskstats -o unheard.csv
	holds "$output" 'cannot use taskstats*PID namespace'
	[ ! -e unheard.csv ]
}
