#!/usr/bin/env bats
# Judges overflow.sh, from the results that a guest sent back.
load ../lib/common

@test "an overflow of the taskstats socket is a loss, and hides no crash from check" {
	cd "${RESULTS:?run this through make test-vm}/overflow"
	open_recording overflow.csv
	same "$(exit_of unheard 'count(*)') $(<overflow.csv.status)" '0 3'
	between "$(query "SELECT Lost FROM rows WHERE Event = 'end'")" $((62 - $(exit_of flood 'count(*)'))) 30100
	holds "$(<overflow.csv.log)" 'exits were lost'
	unjudged 'lost exits' overflow.csv --no-crashes
}
