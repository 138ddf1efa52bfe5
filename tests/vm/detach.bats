#!/usr/bin/env bats
# Judges detach.sh, from the results that a guest sent back.
load ../lib/common

@test "the caller gets the command's status, though the hooks cannot be detached" {
	cd "${RESULTS:?run this through make test-vm}/detach"
	same "$(cat detach.status)" 7
	[ -e still-spinning ]
	holds "$(tail -n 1 detach.csv)" ',end,'
}
