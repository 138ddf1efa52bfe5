#!/bin/sh
# Real kselftests, by the recipe in docs/ci.md: twice as they are, then with a fault planted in one.
set -eu
exec 2>scenario.log
TEST=/kselftest/kcmp/kcmp_test

run_suite() {
	gossip-bpf -x --timeout 30m -o "$1.csv" -- \
		/kselftest/run_kselftest.sh -c seccomp -c sigaltstack -c kcmp >"$1.tap" 2>"$1.log"
}

plant() {
	printf '#!/bin/sh\n%s\n./real_test\n' "$1" >$TEST
	chmod +x $TEST
}

run_suite good
run_suite again
mv $TEST "${TEST%/*}/real_test"
plant 'crasher fault'
run_suite crash
plant 'echo warn >/proc/mishap'
run_suite warn
