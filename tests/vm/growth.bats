#!/usr/bin/env bats
# Judges growth.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/growth" || return
}

@test "growth in a tmpfs, in vmalloc space and in page tables is found" {
	same "$(gossip-bpf report --json machine.csv | jq -r '[.other_leaks[].memory | values] - ["slab"] | sort | join(" ")')" \
		'page_tables tmpfs vmalloc'
	fails 'The machine: its tmpfs files and shared memory grow by' machine.csv --no-leaks-of tmpfs
	fails 'vmalloc space grows*page tables grow' machine.csv --no-leaks-of kernel
}

@test "halfway to its OOM kill, a leak says when that will come" {
	open_recording limit.csv
	halfway=$(query 'SELECT min(Time) FROM live WHERE Anonymous > 14000')
	gossip-bpf report --json --until "@$halfway" limit.csv >"$BATS_TEST_TMPDIR/report"
	same "$(jq -r '.leaks[].limit' "$BATS_TEST_TMPDIR/report")" cgroup
	near "$(jq '.leaks[].seconds_to_limit' "$BATS_TEST_TMPDIR/report")" \
		"$(query "SELECT Time - $halfway FROM exits WHERE Cause = 'oom'")" 30
}
