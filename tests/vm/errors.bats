#!/usr/bin/env bats
# Judges errors.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/errors" || return
}

# open_suite BACKEND: that back end's recording of the suite, which $file then names.
open_suite() {
	echo "on $1"
	file=$1.csv
	open_recording "$file"
}

# report_of COMM COLUMNS: those cells of the kernel rows that name that thread.
report_of() {
	query "SELECT DISTINCT $2 FROM rows WHERE Event = 'kernel' AND Comm = '$1'"
}

@test "what user space writes to the log, or calls itself, is no kernel error" {
	holds "$(<clean.dmesg)" 'WARNING: CPU: 0 PID: 1*Oops: 0002 \[#1\]\[*BUG: KASAN: a\['
	passes clean.csv --no-kernel-errors --no-leftovers
	holds "$(gossip-bpf report clean.csv --comm sh)" 'The kernel logged no error'
}

@test "an idle wait, a loop of short sleeps and a vfork parent are no hangs" {
	passes clean.csv --no-hung 5
	open_recording clean.csv
	between "$(query "SELECT count(*) FROM live WHERE State = 'D'")" 6 1000
}

@test "a WARN, an oops and a BUG each fail check, with the function and the test" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		for error in 'WARNING in mishap_warn: test_warn' 'oops in mishap_oops: test_oops' \
			'BUG in mishap_bug: test_bug'; do
			name=${error##*test_}
			fails "$error; chain: *suite > test_$name (PID $(<"$name.pid") " "$file" --no-kernel-errors
		done
	done
	holds "$(cat "${BACKENDS%%,*}.csv.log")" 'Kernel reports:*oops in mishap_oops: test_oops'
}

@test "in a second thread, the row names the thread and its process" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		same "$(report_of helper 'Message, TGID, PID > TGID')" "WARNING in mishap_warn $(<thread_warn.pid) 1"
		same "$(report_of victim 'Message, TGID, PID > TGID')" "oops in mishap_oops $(<thread_oops.pid) 1"
		fails 'oops in mishap_oops: test_thread_oop*in thread *; dmesg calls it victim' "$file" --no-kernel-errors
		same "$(query "SELECT Cause, Exit_Code FROM exits WHERE PID = $(<thread_oops.pid)")" 'exit 0'
	done
}

@test "a kernel thread's errors count, though it is none of the command's" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		fails 'WARNING in mishap_warn: kwarn' "$file" --no-kernel-errors
		fails 'oops in mishap_oops: koops' "$file" --no-kernel-errors --comm test_calm
	done
}

@test "a process that the kernel killed in an oops has crashed" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		same "$(query "SELECT group_concat(Comm) FROM exits WHERE Cause = 'oops'")" test_oops,test_bug
		fails 'test_oops: killed by the kernel in an oops' "$file" --no-crashes
	done
}

@test "there are as many rows as the kernel has counted, and the taint is the kernel's" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		{ read -r oopses warnings && read -r oopses_after warnings_after; } <counts
		same "$(query "SELECT sum(Message GLOB 'oops in *' OR Message GLOB 'BUG in *'),
			sum(Message GLOB 'WARNING in *'), sum(Message NOT GLOB '* in *') FROM rows")" \
			"$((oopses_after - oopses)) $((warnings_after - warnings)) 0"
		same "$(query "SELECT Taint & 640, Log_Lost FROM rows WHERE Event IN ('start', 'end')")" $'0 -\n640 0'
	done
}

@test "an expected report is excused with its taint, and no other is" {
	local expected=(--expect-kernel 'hung task*' --expect-kernel 'warning in *' --expect-kernel '*mishap_oops')

	fails 'BUG in mishap_bug' taskstats.csv --no-kernel-errors "${expected[@]}"
	lacks "$output" WARNING
	passes taskstats.csv --no-kernel-errors "${expected[@]}" --expect-kernel 'BUG in mishap_bug'
}

@test "the kernel's own report of a hung task has its row, where it makes one" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		for name in test_hang sleeper khang; do
			same "$(report_of $name Message)" "$([ ! -e detects-hung-tasks ] || echo hung task in mishap_hang)"
		done
	done
}

@test "a hang is found in the main thread, in another, and on the way out" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		for name in hang thread_hang exit_hang; do
			fails "test_$name: in uninterruptible sleep for *; waits in mishap_hang*; chain: *suite > test_$name (PID $(<$name.pid)" \
				"$file" --no-hung 3
		done
		holds "$output" "PID $(<thread_hang.pid), in thread"
		same "$(exit_of test_exit_hang Exit_Code)" 3
		passes "$file" --no-hung 5m
		holds "$(gossip-bpf report "$file")" 'Hung threads*waits in mishap_hang'
	done
}

@test "BPF gives the whole kernel stack, and knows a sleep that SIGKILL would end" {
	for backend in ${BACKENDS//,/ }; do
		open_suite "$backend"
		same "$(query "SELECT max(Blocked_Time) > 3 FROM live WHERE Comm = 'killable' AND Blocked_Time")" \
			"$([ "$backend" = bpf ] && echo - || echo 1)"
		[ "$backend" != bpf ] ||
			holds "$(query "SELECT Kernel_Stack FROM live WHERE Comm = 'test_hang' AND Blocked_Time > 3")" \
				'mishap_hang | mishap_write | proc_reg_write | vfs_write'
	done
}

@test "the plain summary names a report, and the default format has no row for it" {
	holds "$(<plain.log)" 'Kernel reports:*WARNING in mishap_warn*gossip-bpf report plain.csv'
	lacks "$(<plain.csv)" mishap
}

@test "in a PID namespace a report has no PID, but BPF still knows whom it killed" {
	open_recording contained.csv
	same "$(report_of test_oops 'Message, PID, TGID')" 'oops in mishap_oops - -'
	same "$(exit_of test_oops Cause)" "$([ "$BACKENDS" = taskstats ] || echo oops)"
}

@test "with BPF a hang has the program's own frames, of the thread that is blocked" {
	[ "$BACKENDS" != taskstats ] || return 0
	for hang in test_hang:test_hang test_thread_hang:sleeper; do
		same "$(gossip-bpf report --json bpf.csv | jq -c --arg program "${hang%:*}" '.hung[] | select(.program == $program) |
			[.threads[0].tid == .tid, .threads[0].name, .threads[0].state, any(.threads[0].stack[]; .function == "step_tell")]')" \
			"[true,\"${hang#*:}\",\"D\",true]"
	done
}

@test "with --kthreads a kernel thread's hang is found, though the kernel has stopped looking" {
	fails 'khang: in uninterruptible sleep*waits in mishap_hang' kthreads.csv --no-hung 2
}

@test "without the log only the kernel's rule cannot judge, unless the kernel has counted an error" {
	unjudged CAP_SYSLOG blind-wake.csv --no-kernel-errors
	passes blind-wake.csv --no-crashes --no-oom
	fails 'WARNING (at' blind-warn.csv --no-kernel-errors
}

@test "likewise after an overrun of the log" {
	unjudged overrun overrun.csv --no-kernel-errors
	passes overrun.csv --no-crashes
	holds "$(gossip-bpf report overrun.csv)" overrun
}

@test "--timeout returns though the command cannot be killed, and says where that waits" {
	same "$(<unkillable.csv.status)" 124
	holds "$(<unkillable.csv.log)" 'SIGKILL did not end: 1*Hung threads*still at the end*waits in mishap_hang'
	fails 'waits in mishap_hang' unkillable.csv --no-hung 3
}
