#!/usr/bin/env bats
# Judges stuck.sh, from the results that a guest sent back.
load ../lib/common

setup_file() {
	cd "${RESULTS:?run this through make test-vm}/stuck" || return
	open_recording stuck.csv
}

setup() {
	cd "$RESULTS/stuck" || return
}

@test "a stuck process has estimates, and the others have their rows" {
	between "$(query "SELECT count(*) FROM live WHERE Comm = 'frozen' AND Age IS NOT 0")" 6 1000
	same "$(last_live frozen 'Pss BETWEEN 4096 AND 8192, Age IS NOT 0, Threads')" '1 1 2'
	same "$(query "SELECT count(Pss) FROM live WHERE Comm = 'bystander'")" \
		"$(query 'SELECT max(Sample) FROM rows')"
	same "$(exit_of meanwhile Signal)" SIGALRM
}

@test "it is a hang, and says where it waits" {
	fails 'in uninterruptible sleep*and still at the end; waits in *ps shows it as frozen' stuck.csv --no-hung 2
	holds "$(query "SELECT Kernel_Stack FROM live WHERE Comm = 'frozen' AND Blocked_Time > 2")" page_mkwrite
}

@test "one warning names the first stuck process, and it is read again once it is free" {
	holds "$(grep 'warning: reading' stuck.csv.log)" "thawed ($(cat thawed.pid)) has to wait"
	same "$(grep -c 'warning: reading' stuck.csv.log)" 1
	same "$(query "SELECT max(Age IS NOT 0) FROM live WHERE Comm = 'thawed'")" 1
	same "$(last_live thawed 'Pss BETWEEN 4096 AND 8192, Stale')" '1 -'
}

@test "threads and descriptors do not pile up behind a stuck read" {
	read -r early_threads early_files <early.counts
	read -r late_threads late_files <late.counts
	same "$late_threads" "$early_threads"
	# The two counts may each catch a passing process, or the files of a sample under way.
	between "$late_files" 1 $((early_files + 4))
}

@test "SIGTERM ends the recorder, with an end row, while a read is stuck" {
	[ -e stuck-to-the-end ]
	same "$(cat stuck.csv.status)" 0
	same "$(query "SELECT End_Reason, Lost FROM rows WHERE Event = 'end'")" 'interrupt 0'
}

@test "in the default format a stuck process has its rows too" {
	same "$(grep -c ',bystander,' plain.csv) $(grep -c ',frozen,' plain.csv)" '3 3'
	holds "$(cat plain.log)" 'reading frozen'
}

@test "top, mem, snapshots and reads of arguments go on without the stuck process" {
	holds "$(cat top.out)" 'bystander*bystander'
	holds "$(cat mem.out)" bystander
	holds "$(ls snapshots)" bystander
	holds "$(cat top.log) $(cat mem.log) $(cat snapshots.log)" 'frozen*frozen*frozen'
	same "$(grep -c "^[0-9]*,[0-9]*,$(cat bystander.pid),workload," argv0.csv)" 3
}

@test "a crash is still one when its core dump is cut short, or outlasts the recording" {
	same "$(exit_of cut-short 'Cause, Signal, Core, Fault_Addr')" 'fault SIGSEGV 0 0x10'
	same "$(exit_of unfinished 'Cause, Signal, Core, Fault_Addr')" 'fault SIGSEGV - 0x10'
}
