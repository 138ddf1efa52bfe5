#!/usr/bin/env bats
# Judges reboots.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/reboots" || return
}

reported() {
	gossip-bpf report --json boots.csv.gz | jq -c "$1"
}

@test "a clean reboot is told from a power cut" {
	same "$(reported '.downtime | map([.kind, .abrupt, .to > .from])')" \
		'[["reboot",false,true],["reboot",true,true]]'
	fails 'without a clean shutdown*rebooted after the recorder was stopped cleanly' boots.csv.gz --no-downtime
}

@test "a machine that went down shows what ran last, and the kernel's last report" {
	holds "$(gossip-bpf report boots.csv.gz)" 'went down*WARNING in mishap_warn*running last: *last-test'
}

@test "each boot has a loop of its own, with its true period" {
	same "$(reported '.crash_loops | map([.exits, .period_seconds < 2])')" '[[6,true],[6,true],[6,true]]'
}
