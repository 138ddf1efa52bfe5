#!/usr/bin/env bats
# Judges lives.sh: what the recorder wrote against what wait4, /proc and the workloads say.
load ../lib/common

setup_file() {
	play_scenario lives
	open_recording lives.csv
}

setup() {
	cd "$SCENE" || return
}

# wait4 cuts each time to whole microseconds, which is over 1% of a run that takes 40.
agrees_with_wait4() {
	near "$(exit_of "$1" 'sum(Runtime_ns / 1000)')" "$(cat "$1.cpu_us")" 1
}

faulted_in_workload() {
	local site

	same "$(exit_of "$1" Fault_Addr)" 0x10
	site=$(exit_of "$1" Fault_Site)
	same "${site%+*}" workload
	between $((${site#*+} - $(cat site.offset))) 0 63
}

@test "a run opens with a start row, closes with an end row and loses nothing" {
	same "$(cat lives.csv.status)" 0
	same "$(query 'SELECT Event, PID, Lost, length(Boot_ID) FROM rows WHERE Kernel NOT NULL')" \
		$'start - 0 36\nend - 0 36'
	same "$(query 'SELECT Event FROM rows ORDER BY rowid DESC LIMIT 1')" end
}

@test "every short process has one exit row, with the CPU time that wait4 reports" {
	same "$(exit_of short 'count(*), count(DISTINCT PID || Start_Time)')" \
		"$(cat short.runs) $(cat short.runs)"
	agrees_with_wait4 short
}

@test "no process has two rows in one sample, nor any after its exit" {
	same "$(query 'SELECT count(*) FROM (SELECT 1 FROM rows WHERE PID
		GROUP BY Sample, PID, Start_Time HAVING count(*) > 1)')" 0
	same "$(query 'SELECT count(*) FROM exits e JOIN rows r USING (PID, Start_Time)
		WHERE r.Sample > e.Sample')" 0
}

@test "user and system time add up to the runtime, or are empty in too few rows for a warning" {
	same "$(query 'SELECT count(*) FROM rows
		WHERE User_ns NOT NULL AND User_ns + System_ns IS NOT Runtime_ns')" 0
	partial=$(query 'SELECT count(*) FROM rows WHERE PID AND User_ns IS NULL')
	between "$partial" 0 "$(partial_rows_allowed "$(query 'SELECT count(*) FROM exits')")"
	lacks "$(<lives.csv.log)" 'no final figures'
}

@test "threads that exit at once make one row with the time of all" {
	same "$(exit_of threaded 'Exit_Code, Runtime_ns > 240e6')" '5 1'
	agrees_with_wait4 threaded
	same "$(exit_of stampede 'count(*), sum(Exit_Code = 6), sum(Rss >= 2048)')" '40 40 40'
	agrees_with_wait4 stampede
}

@test "an exec from a second thread is still one process" {
	same "$(exit_of usurper 'Exit_Code, Runtime_ns > 150e6')" '4 1'
	agrees_with_wait4 usurper
}

@test "a process outlives its main thread" {
	same "$(last_live orphaned 'Anonymous >= 16384, Pss >= 16384, Threads')" '1 1 2'
	same "$(exit_of orphaned 'Exit_Code, Anonymous >= 16000')" '7 1'
}

@test "a zombie that is never reaped has an exit row" {
	same "$(exit_of zombie 'Exit_Code, Parent_Comm, Runtime_ns >= 50e6')" '9 undertaker 1'
}

@test "a child that reaps itself keeps its last time slice" {
	same "$(exit_of unwaited 'Runtime_ns >= 3e6')" 1
}

@test "an exit row has the counters at death, the peak, and no other memory" {
	between "$(exit_of sized Anonymous)" 12288 13000
	between "$(exit_of sized Rss)" 12288 15000
	between "$(exit_of sized Peak_Rss)" 24000 27500
	same "$(exit_of sized 'Swap, Pss, Private_Dirty, Age, State, Threads')" '0 - - - - -'
}

@test "a tiny child's peak is its own" {
	between "$(exit_of giant Peak_Rss)" 65536 69000
	between "$(exit_of tiny Peak_Rss)" 100 3000
}

@test "a child in its parent's address space is marked, and nobody else is" {
	for name in vforked cloned; do
		same "$(last_live $name 'Memory_Owner = PPID, Parent_Comm')" "1 $name-owner"
	done
	# The children have their parents' names at first.
	same "$(query "SELECT DISTINCT PID FROM live WHERE Memory_Owner AND Comm IN
		('vforked', 'vforked-owner', 'cloned', 'cloned-owner', 'steady', 'orphaned', 'negligent')")" \
		"$(cat vforked-owner.pid cloned-owner.pid)"
}

@test "an exit row names the executable, the cgroup and the arguments" {
	same "$(exit_of sized Exe)" "$(cat steady.exe)"
	same "$(exit_of sized Cgroup)" "$(sed -n 's/^0:://p' steady.cgroup | grep . || echo /)"
	same "$(exit_of sized Cmdline)" 'workload name sized touch 24 free touch 12 exit 0'
}

@test "a fault gives its address and site, in any thread" {
	for name in segv thread-segv; do
		same "$(exit_of $name 'Cause, Signal, Exit_Code, Killer_PID')" 'fault SIGSEGV - -'
		faulted_in_workload $name
	done
}

@test "a handler that aborts or raises again keeps the fault site" {
	for name in handler alt-handler jvm-like; do
		same "$(exit_of $name 'Cause, Signal, Killer_PID = PID')" 'signal SIGABRT 1'
		faulted_in_workload $name
	done
	same "$(exit_of reraiser Signal)" SIGSEGV
	faulted_in_workload reraiser
}

@test "a fault that was survived is not blamed for a later abort" {
	for name in survivor alt-survivor aborter; do
		same "$(exit_of $name 'Signal, Killer_Comm, Fault_Addr, Fault_Site')" \
			"SIGABRT $name - -"
	done
}

@test "kill -9 names its sender, even for a process older than the recording" {
	same "$(exit_of elder 'Cause, Signal, Core, Killer_PID, Killer_Comm')" \
		"signal SIGKILL 0 $(cat elder.killer) assassin"
	same "$(exit_of exit137 'Cause, Exit_Code, Signal, Core')" 'exit 137 - -'
}

@test "a SIGSEGV that was sent is no fault" {
	same "$(exit_of quitter 'Cause, Signal, Killer_Comm, Fault_Site')" 'signal SIGSEGV assassin -'
}

@test "the killer is the sender of the fatal signal, or of one that was handled before the exit" {
	same "$(exit_of tough 'Signal, Killer_PID')" "SIGUSR1 $(cat tough.killer)"
	same "$(cat forgiving.caught)" 15
	same "$(exit_of forgiving 'Cause, Exit_Code, Signal, Handled_Signal, Killer_Comm')" 'exit 0 - SIGTERM workload'
}

@test "a signal that is caught and raised again, or is one of two pending, keeps its sender" {
	same "$(exit_of tidy 'Signal, Killer_PID')" "SIGTERM $(cat tidy.killer)"
	same "$(exit_of besieged 'Signal, Killer_Comm')" 'SIGUSR1 first-come'
}

@test "the signal that a child asked for at its parent's end comes from that parent" {
	same "$(exit_of doomed 'Signal, Killer_PID')" "SIGKILL $(cat fickle.pid)"
}

@test "memory that was taken from a killed process is not given as none" {
	same "$(exit_of released 'Signal, coalesce(Rss, 32768) >= 32768, coalesce(Peak_Rss, 32768) >= 32768')" \
		'SIGKILL 1 1'
	[ "$(cat released.outcome)" = released ] || between "$(exit_of released Rss)" 32768 40000
}

@test "an exec that fails after the old program is gone is no fault" {
	same "$(exit_of too-big 'Cause, Signal, Fault_Addr, Fault_Site')" 'signal SIGSEGV - -'
}

@test "an exit row has the live row's arguments, though they are overwritten or out of reach" {
	holds "$(cat titled.cmdline)" 'titled: idle *.'
	same "$(exit_of titled Cmdline)" "$(cat titled.cmdline)"
	same "$(last_live titled Cmdline)" "$(cat titled.cmdline)"
	same "$(exit_of shy 'Exit_Code, Cmdline')" \
		'0 workload name shy thread ready shy.pid await change.go hide-arguments'
}

@test "a signal from the kernel has no killer" {
	same "$(exit_of alarmed 'Cause, Signal, Killer_PID, Killer_Comm')" 'signal SIGALRM - -'
	same "$(exit_of piped 'Cause, Signal, Killer_PID, Killer_Comm')" 'signal SIGPIPE - -'
}

@test "name and memory follow an exec and a rename" {
	same "$(query "SELECT max(Anonymous) >= 32768 FROM live WHERE Comm = 'before'")" 1
	same "$(last_live after 'PID, Anonymous < 1024, Peak_Rss < 4096')" "$(cat before.pid) 1 1"
	same "$(last_live old-name PID) $(last_live new-name PID)" \
		"$(cat old-name.pid) $(cat old-name.pid)"
}

@test "any name makes one row on one line" {
	for name in 'two words' 'a) S 1 (b' 'com,ma' '"quote' 'new\x0aline' '\x3d1+1' 'bad\xff' \
		'back\x5cslash' 'naïve'; do
		same "$(exit_of "$name" 'Runtime_ns >= 30e6')" 1
		same "$(last_live "$name" 'Total_Process_Time >= 3')" 1
	done
	same "$(query 'SELECT count(*) + 1 FROM rows')" "$(wc -l <lives.csv)"
	iconv -f UTF-8 -t UTF-8 lives.csv >/dev/null
}

@test "a PID that is reused within one interval is two processes" {
	open_recording reuse.csv
	same "$(query "SELECT Sample, Event, Comm, Anonymous >= 20480, Peak_Rss >= 20480
		FROM rows WHERE PID = $(cat first.pid) ORDER BY Start_Time, Sample")" \
		$'1 live first 1 1\n2 exit first 1 1\n2 live second 0 0'
	same "$(query 'SELECT count(DISTINCT Timestamp) FROM live')" 2
}

@test "a live row agrees with /proc, key by key, on both back ends" {
	local key value stat

	read -ra stat <steady.stat
	for backend in bpf proc; do
		open_recording steady-$backend.csv
		while read -r key value _; do
			case ${key%:} in
			# These move whenever anything else maps the same files.
			Pss | Pss_File | Pss_Shmem | Pss_Dirty | Shared_Clean | Private_Clean)
				between "$(last_live steady "${key%:} - $value")" -400 400 ;;
			*) same "$key $(last_live steady "${key%:}")" "$key $value" ;;
			esac
		done < <(tail -n +2 steady.smaps_rollup)
		same "$(last_live steady 'Shared_Clean + Private_Clean')" \
			"$(awk '/_Clean:/ { kb += $2 } END { print kb }' steady.smaps_rollup)"
		same "$(last_live steady 'PID, State, PPID, Minor_Faults, Major_Faults, Threads')" \
			"${stat[0]} ${stat[2]} ${stat[3]} ${stat[9]} ${stat[11]} ${stat[19]}"
		same "$(last_live steady 'Vss * 1024, UID, Exe')" "${stat[22]} 0 $(cat steady.exe)"
		between "$(last_live steady "Total_Process_Time - ${stat[13]} - ${stat[14]}")" 0 1
		same "$(last_live steady Runtime_ns)" \
			"$(awk '{ ns += $1 } END { printf "%.0f", ns }' steady.schedstat)"
		near "$(last_live steady Peak_Rss)" "$(awk '/^VmHWM/ { print $2 }' steady.status)" 8
	done
}

@test "the two back ends agree" {
	local cells='PID, Comm, Rss, Total_Process_Time, Parent_Comm, Runtime_ns, Cmdline' row born

	open_recording steady-bpf.csv
	row=$(last_live steady "$cells")
	born=$(last_live steady Start_Time)
	open_recording steady-proc.csv
	same "$(last_live steady "$cells")" "$row"
	between "$(last_live steady "round($born - Start_Time, 3)")" -0.002 0.012
	same "$(last_live steady Lost)" -
}

@test "Program and Execs, of the briefest and of one that is older than the run" {
	same "$(exit_of stepped 'Program, Execs')" 'workload 3'
	same "$(exit_of a-name-of-over- 'Program, Parent_Program')" 'a-name-of-over-fifteen-bytes script.sh'
	same "$(query "SELECT Program, Execs FROM exits WHERE Exit_Code = 3")" 'script.sh 0'
	same "$(exit_of elder 'Program, Execs')" 'workload -'
}
