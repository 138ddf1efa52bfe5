#!/usr/bin/env bats
# Judges whole.sh.
load ../lib/common

setup() {
	cd "$RESULTS/whole" || return
}

# machine FILE EXPRESSION
machine() {
	gossip-bpf report --json "$1" | jq ".machine | $2"
}

@test "the audit finds the machine's busy time in the rows" {
	work=$(awk '{ print $1 / 1e6 }' bpf.cpu_us)
	between "$(machine bpf.csv ".attributed_seconds / $work")" 0.95 1.5
	between "$(machine bpf.csv '.attributed_seconds / .busy_seconds')" 0.8 1.2
	holds "$(gossip-bpf report bpf.csv)" 'The machine was busy for*The recording is complete'
}

@test "and says so when a poller has missed it" {
	work=$(awk '{ print $1 / 1e6 }' proc.cpu_us)
	between "$(machine proc.csv ".unattributed_seconds / $work")" 0.7 1.5
	holds "$(gossip-bpf report proc.csv)" "of the machine's CPU time is in no process's rows: record with --backend bpf"
}

@test "100,000 open files are counted" {
	open_recording files.csv
	same "$(exit_of hoarder Open_Files)" 100003
}

@test "messages that nobody takes from their queues are a leak in the kernel" {
	fails 'The kernel: its unreclaimable slab grows' slab.csv --no-leaks-of kernel
	passes slab.csv --no-leaks --no-leaks-of files,processes,zombies
	near "$(gossip-bpf report --json slab.csv | jq '.other_leaks[0].to')" "$(awk 'END { print $2 }' slab.kb)" 10
}
