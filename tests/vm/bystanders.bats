#!/usr/bin/env bats
# Judges bystanders.sh, from the results that a guest sent back.
load ../lib/common

@test "no more bystanders die in OOM kills beside the recorder than without it" {
	cd "${RESULTS:?run this through make test-oom}/bystanders"
	for interval in 1 0.1; do
		echo "# bystanders at -i $interval: $(<$interval.count); with no recorder: $(<none.count)" >&3
		open_recording $interval.full.csv.gz
		same "$(exit_of hog "sum(Cause = 'oom'), min(Peak_Rss) > 300000")" '100 1'
		between "$(<$interval.count)" 0 "$(<none.count)"
	done
}
