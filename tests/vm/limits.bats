#!/usr/bin/env bats
# Judges limits.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/limits" || return
	open_recording limits.csv
}

@test "a process that closes in on an ancestor's limit is not walked, and keeps its rows" {
	same "$(query "SELECT max(Age) FROM live WHERE Comm = 'rising' AND Rss BETWEEN 20000 AND 70000")" 0
	same "$(query "SELECT count(*) > 1, min(Age > 0), min(Stale), min(Pss > 0.95 * Rss) FROM live
		WHERE Comm = 'rising' AND Rss > 86000")" '1 1 1 1'
	same "$(exit_of rising Cause)" oom
	holds "$(<limits.csv.log)" 'PSS was estimated'
}

@test "one that sits steadily near it is walked, by mem too" {
	between "$(query "SELECT count(*) FROM live WHERE Comm = 'steady' AND Rss > 90000 AND Age = 0")" 3 1000
	same "$(jq -c '[.estimated_pss, .programs[0].pss_kb > 90000]' mem.json)" '[[],true]'
}
