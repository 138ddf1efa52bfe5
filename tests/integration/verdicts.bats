#!/usr/bin/env bats
# `check`'s formats, read by parsers that others wrote.
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	gossip-bpf -qx --backend bpf -o crashy.csv -- workload repeat 6 0 name $'a#<&"\n\xff' segv
}

MIXED=(crashy.csv --no-oom --no-crashes --max-rss '#<nothing=1G')

@test "the kernel's own KTAP parser reads the result" {
	run -1 gossip-bpf check "${MIXED[@]}"
	PYTHONPATH=$KUNIT_TOOLS /usr/bin/python3 -B -c '
import inspect, sys
import kunit_parser, kunit_printer
extra = [kunit_printer.stdout][:len(inspect.signature(kunit_parser.parse_run_tests).parameters) - 1]
result = kunit_parser.parse_run_tests(sys.stdin, *extra)
print(result.counts.errors, *(f"{t.name}={t.status.name}" for t in result.subtests))' <<<"$output" >parsed
	same "$(tail -n 1 parsed)" '0 no-oom=SUCCESS no-crashes=FAILURE max-rss \x23<nothing=1G=FAILURE'
}

@test "junitparser and jq read the other formats" {
	run -1 gossip-bpf check "${MIXED[@]}" --format junit
	echo "$output" >junit.xml
	same "$(/usr/bin/python3 -c '
import junitparser
for suite in junitparser.JUnitXml.fromfile("junit.xml"):
    print(suite.tests, suite.failures, suite.errors)
    for case in suite:
        print(case.name, *(f"{type(r).__name__} {r.message[:15]}" for r in case.result))')" \
		'3 1 1
no-oom
no-crashes Failure a#<&"\x0a\xff: 
max-rss #<nothing=1G Error no process matc'
	same "$(gossip-bpf check "${MIXED[@]}" --format json | jq -c '[.passed, .rules[].result]')" \
		'[false,"pass","fail","unknown"]'
}
