#!/usr/bin/env bats
# Judges small.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/small" || return
}

@test "a guest of 512 MB gives at most 4 MB to the maps" {
	between "$(awk '/^memlock/ { bytes = $2 } /^map_id/ && !seen[$2]++ { sum += bytes }
		END { print sum }' fdinfo)" 1000000 4194304
}

@test "and still loses no exit of a storm, and no stack" {
	open_recording small.csv.gz
	same "$(<small.csv.gz.status) $(exit_of storm 'count(*)') $(exit_of worker 'count(Stack)')" '0 20000 50'
}
