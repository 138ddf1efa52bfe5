#!/usr/bin/env bats
# Judges disks.sh, from the results that a guest sent back.
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/disks" || return
}

@test "a full disk is named with who filled it, and has the figures of df" {
	read -r _ size used available _ < <(tail -n 1 full.df)
	same "$(limits full.csv)" "disk_full null $size /data"
	holds "$(gossip-bpf report full.csv)" '/data was full (*) from *; dd wrote most'
	same "$(gossip-bpf report --json full.csv |
		jq -r '.file_systems[] | select(.name == "/data") | "\(.device) \(.peak_used_kb) \(.least_available_kb)"')" \
		"/dev/vdc $used $available"
}

@test "a slow disk is named with its latency and who used it" {
	run -0 gossip-bpf report slow.csv
	holds "$output" 'I/O-bound from *; vdd was *% busy, read 0 kB and wrote 7.? MB, at ?? ms an operation; dd dirtied 7.? MB'
	passes slow.csv --no-limits-hit
}

@test "a disk has the figures of /proc/diskstats, and its partition is not counted again" {
	gossip-bpf report --json slow.csv >"$BATS_TEST_TMPDIR/report"
	same "$(jq -r '.disks[] | select(.name | startswith("vdd")) |
		"\(.name) \(.writes) \(.write_bytes / 512) \(.write_seconds * 1000 | round) \(.busy_seconds * 1000 | round)"' \
		"$BATS_TEST_TMPDIR/report")" \
		"$(cat slow.before slow.after | awk 'NR == 2 { print $3, $8 - w, $10 - s, $11 - t, $13 - b } { w = $8; s = $10; t = $11; b = $13 }')"
}
