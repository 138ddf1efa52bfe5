#!/usr/bin/env bats
# Judges kselftest.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-kernels}/kselftest" || return
}

@test "the suite crashes on purpose, and a second run passes against the first" {
	same "$(grep -c '^\(not \)\?ok . selftests: ' good.tap)" 3
	fails 'seccomp_bpf: SIGSYS' again.csv --no-crashes
	passes again.csv --no-new-crashes good.csv --no-hung 60 --no-leftovers --no-kernel-errors
}

@test "a planted crash fails it, though the suite does not notice, and names the test" {
	holds "$(<crash.tap)" $'\nok 1 selftests: kcmp'
	fails 'crasher: SIGSEGV*chain: run_kselftest.sh > kcmp_test > crasher' crash.csv --no-new-crashes good.csv
	lacks "$output" seccomp
}

@test "so does a planted WARN" {
	holds "$(<warn.tap)" $'\nok 1 selftests: kcmp'
	fails 'WARNING in mishap_warn: kcmp_test; chain: run_kselftest.sh > kcmp_test' warn.csv --no-new-crashes good.csv
}
