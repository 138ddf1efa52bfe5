#!/usr/bin/env bats
# Judges cut.sh, from the disk that a guest left behind.
load ../lib/common

@test "a kernel row is on disk at once, and fails check though the recording has no end" {
	cp "${RESULTS:?run this through make test-vm}/data.img" .
	e2fsck -fy data.img || [ $? = 1 ]
	debugfs -R 'dump cut.csv.gz cut.csv.gz' data.img
	fails 'WARNING in mishap_warn*herald' cut.csv.gz --no-kernel-errors
}
