#!/usr/bin/env bats
# What the recorder writes, and when.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

HEADER='# Total_CPU_Time,CPU_Threads,PID,Comm,Rss,Pss,Pss_Anon,Pss_File,Pss_Shmem,Shared_Clean,Shared_Dirty,Private_Clean,Private_Dirty,Referenced,Anonymous,LazyFree,AnonHugePages,ShmemPmdMapped,FilePmdMapped,Shared_Hugetlb,Private_Hugetlb,Swap,SwapPss,Locked,Total_Process_Time,Timestamp'

samples() {
	query 'SELECT count(DISTINCT Total_CPU_Time || Timestamp) FROM rows'
}

machine_ticks() {
	awk '/^cpu / { printf "%.0f", $2 + $3 + $4 + $5 + $6 + $7 + $8 + $9 }' /proc/stat
}

@test "-n 0 writes the original's header alone" {
	gossip-bpf -qn 0
	same "$(cat output.csv)" "$HEADER"
	gossip-bpf -qxn 0
	same "$(cat output.csv)" "$HEADER,Event,Sample,Time,Start_Time,PPID,Parent_Comm,UID,State,Threads,Runtime_ns,User_ns,System_ns,Vss,Peak_Rss,Pss_Dirty,KSM,Minor_Faults,Major_Faults,Exit_Code,Signal,Core,Cause,Killer_PID,Killer_Comm,Fault_Addr,Fault_Site,Exe,Cgroup,Cmdline,Age,Lost,Kernel,Boot_ID,Measured,Memory_Owner,End_Reason,Row_Count,Skipped_Hooks,Program,Execs,Parent_Program,First_PPID,Stack,Build_IDs,Stderr,Read_Bytes,Write_Bytes,Wait_ns,Voluntary_Switches,Involuntary_Switches,Open_Files,Zombies,Busy_ns,Iowait_ns,Steal_ns,Forks,Mem_Total,Mem_Available,Swap_Used,Slab_Unreclaimable,Pressure_CPU_us,Pressure_Memory_us,Pressure_IO_us,Kernel_Stack,Blocked_TID,Blocked_Time,Taint,Message,TGID,Kernel_Reports,Log_Lost,Last_Mark,Last_Crash,All_Rows,Stale,CSV_Bytes,CSV_CRC,Earlier_Peak_Rss,Earlier_Program,Program_Folder,Forked_By,Args_ID,Handled_Signal,Killer_Program,Relayed,Socket,Stack_Overflow,Hung_Task_Warnings,TID,Thread_Name,Interval,Interval_CPU_ns,Interval_Wait_ns,Hot_Time,Hot_CPU_ns,Stack_Reason,Mutex_Owner,Deadlock_TID,Deadlock_Rows,Missed_Checks,Anonymous_Limit,Shmem,Vmalloc_Used,Page_Tables,Leak_Result,Leak_Bytes,Leak_Blocks,Leak_Percent,EUID,Max_Open_Files,Cgroup_V1,Name,Device,CPU_Quota,Periods,Throttled_Periods,Throttled_us,Memory_Current,Memory_Max,Memory_High,High_Events,Max_Events,OOM_Kills,Refaulted,Memory_Stall_us,Pids_Current,Pids_Max,Refused_Forks,Max_Read_Bytes,Max_Write_Bytes,Max_Reads,Max_Writes,IO_Stall_us,Reads,Writes,Disk_Read_Bytes,Disk_Write_Bytes,Read_us,Write_us,Disk_Busy_us,Size,Used,Available,Inodes,Free_Inodes,Received_Bytes,Sent_Bytes,Receive_Drops,Send_Drops,Receive_Errors,Send_Errors,TCP_Segments,Retransmits,Listen_Overflows,Resource_Rows,Host"
}

@test "ten samples by default, with the machine's ticks, CPUs and local time" {
	before=$(machine_ticks)
	TZ=ABC-5:30 gossip-bpf -qi 0.02
	open_recording output.csv
	same "$(samples)" 10
	between "$(query 'SELECT min(Total_CPU_Time) FROM rows')" "$before" "$(machine_ticks)"
	same "$(query 'SELECT DISTINCT CPU_Threads FROM rows')" "$(getconf _NPROCESSORS_ONLN)"
	stamp=$(query 'SELECT max(Timestamp) FROM rows')
	holds "$stamp" '????-??-?? ??:??:?? +0530'
	between $(($(date +%s) - $(date -d "$stamp" +%s))) 0 60
}

@test "3,000 runs of /bin/true are 3,000 exit rows with wait4's CPU time, in the default format" {
	INTERVAL=1 start_recorder out.csv
	cpu_us=$(workload repeat 3000 0 exec /bin/true)
	stop_recorder
	open_recording out.csv
	same "$(exit_of true 'count(*), count(Rss), count(Pss)')" '3000 3000 0'
	near "$(exit_of true 'sum(Total_Process_Time) * 10000')" "$cpu_us" 1
	between "$(grep -cE ',true,.*,[0-9]+\.[0-9]{4},[^,]+$' out.csv)" \
		$((3000 - $(partial_rows_allowed 3000))) 3000
}

@test "a fault in a library is placed in that library" {
	start_recorder out.csv -x
	run ! workload name reader segv-in-libc
	stop_recorder
	open_recording out.csv
	holds "$(exit_of reader 'Fault_Addr, Fault_Site')" '0x10 libc.so.6+0x'
}

@test "Exe follows /proc for a deleted file with an odd path" {
	mkdir 'a, b'
	cp "$BUILD/workload" 'a, b/gone'
	start_recorder out.csv -x
	'a, b/gone' ready gone.pid pause 3>&- &
	eventually has_lines gone.pid 1
	rm 'a, b/gone'
	exe=$(readlink "/proc/$(<gone.pid)/exe")
	await_sample
	end gone.pid
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(last_live gone Exe)" "$exe"
	same "$(exit_of gone Exe)" "$exe"
}

@test "once a process has its name, smaps_rollup is the only file of it that is read" {
	start subject
	strace -fy -o trace -e trace=%file,getdents64,read,pread64 gossip-bpf -q --backend bpf -n 5 -i 0
	same "$(grep -oE "^[0-9]+ +p?read[^,]*</proc/$(<subject.pid)/[^>]*" trace | sed 's|.*/||' | sort | uniq -c |
		awk '$1 >= 5 { print $2 }')" smaps_rollup
	lacks "$(cat trace)" '"/proc"'
}

@test "an exec just after the listing does not give the old name the new program's memory" {
	mkfifo go
	sh -c 'read -r _ <go; exec workload name big touch 40 ready big.pid pause' 3>&- &
	subject=$!
	# The tracer holds the first sample up before it opens the file.
	strace -f -qq -o trace -P /proc/$subject/smaps_rollup -e inject=openat:delay_enter=1s:when=1 \
		gossip-bpf -qx --backend bpf -i 0.1 -n inf -p $subject 3>&- &
	tracer=$!
	eventually grep -qs openat trace
	echo >go
	eventually has_lines big.pid 1
	eventually grep -qs ,big, output.csv
	pkill -TERM -P $tracer
	wait $tracer
	end big.pid
	open_recording output.csv
	same "$(query "SELECT count(*) FROM live WHERE Comm = 'sh' AND Rss > 10000")" 0
	between "$(query "SELECT max(Peak_Rss) FROM rows WHERE Comm = 'big'")" 40960 50000
}

@test "a moment without kernel memory does not end the recording" {
	for failing in 'bpf openat /proc/stat' 'proc openat /proc' "bpf write $PWD/out.csv"; do
		read -r backend call path <<<"$failing"
		strace -f -o trace -P "$path" -e inject="$call":error=ENOMEM:when=2..3 \
			gossip-bpf -qx --backend "$backend" -n 4 -i 0 -o "$PWD/out.csv"
		same "$(grep -c 'ENOMEM.*INJECTED' trace)" 2
		same "$(grep -c ',machine,' out.csv)" 4
	done
}

@test "processes that vanish during samples leave whole rows and no message" {
	for backend in bpf proc; do
		start_recorder $backend.csv -q -i 0 --backend $backend
		workload repeat 500 0 name brief touch 1
		stop_recorder
		same "$(cat $backend.csv.status $backend.csv.log)" 0
		open_recording $backend.csv
		same "$(query 'SELECT count(*) FROM live WHERE Pss IS NULL')" 0
		# The shell's own children can be caught in an exec. They get estimates, without Locked.
		same "$(query "SELECT count(*) FROM live WHERE Comm = 'brief' AND Locked IS NULL")" 0
		open_recording $backend.full.csv.gz
		same "$(query 'SELECT count(*) FROM live WHERE Locked IS NULL AND Stale IS NOT 1')" 0
	done
}

@test "--no-exits and the /proc back end write live rows only" {
	for option in --no-exits --backend=proc; do
		start_recorder out.csv -x $option
		workload name brief
		stop_recorder
		open_recording out.csv
		same "$(query 'SELECT count(*) FROM exits') $(query 'SELECT count(Lost) FROM rows')" '0 0'
		holds "$(cat out.csv.log)" 'exits were not watched'
	done
}

@test "the /proc back end has rows for a process without its main thread, and none for a zombie" {
	workload name headless handoff touch 8 ready headless.pid pause 3>&- &
	workload ready parent.pid crowd 1 name zombie ready zombie.pid 3>&- &
	eventually has_lines headless.pid 1
	eventually has_lines zombie.pid 1
	eventually is_in_state "$(<zombie.pid)" Z
	gossip-bpf -qn 1 --backend proc
	open_recording output.csv
	same "$(last_live headless 'Anonymous >= 8192')" 1
	same "$(last_live zombie PID)" ''
}

@test "--name argv0 names live and exit rows as the original does" {
	start_recorder out.csv --name argv0
	(exec -a '/opt/a-long-program-name --flag' workload ready long.pid pause 3>&-) &
	(exec -a '' workload ready empty.pid pause 3>&-) &
	eventually has_lines long.pid 1
	eventually has_lines empty.pid 1
	await_sample
	end long.pid
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(last_live /opt/a-long-program-name PID)" "$(<long.pid)"
	same "$(exit_of /opt/a-long-program-name PID)" "$(<long.pid)"
	same "$(last_live unknown PID)" "$(<empty.pid)"
}

@test "Cmdline is empty unless asked for, and is cut at 2,048 bytes" {
	start wordy name "$(printf '%03000d' 0)" name wordy
	gossip-bpf -qxn 1
	open_recording output.csv
	same "$(query 'SELECT count(Cmdline) FROM rows')" 0
	gossip-bpf -qn 1 --cmdline
	open_recording output.csv
	same "$(last_live wordy 'length(Cmdline)')" 2048
}

@test "-p leaves out other processes' exits, and a later owner of the PID" {
	start chosen
	start_recorder out.csv -x -p "$(<chosen.pid)"
	end chosen.pid
	eventually test ! -e "/proc/$(<chosen.pid)"
	workload as-pid "$(<chosen.pid)" name stranger sleep 300
	stop_recorder
	open_recording out.csv
	same "$(query 'SELECT DISTINCT Comm FROM rows WHERE PID')" chosen
	same "$(exit_of chosen Signal)" SIGKILL
}

@test "in a PID namespace, PIDs are its own and outsiders are absent" {
	workload repeat 1000 5 name outsider 3>&- &
	echo $! >outside.pid
	unshare --pid --fork --mount-proc sh -c ". '$ROOT/tests/lib/record.sh'
		start_recorder output.csv -x
		workload name insider ready inside sleep 200
		stop_recorder"
	open_recording output.csv
	same "$(exit_of insider 'PID, PPID')" "$(<inside) 1"
	same "$(query "SELECT count(*) FROM rows WHERE Comm IN ('outsider', 'bats')")" 0
}

@test "under an outer namespace's /proc, PIDs are those of that /proc" {
	unshare --pid --fork sh -c 'cut -d" " -f4 /proc/self/stat >outer; gossip-bpf -qn 1 --backend bpf; :'
	open_recording output.csv
	same "$(last_live sh PID)" "$(<outer)"
}

@test "shared, private and untouched memory land in the right columns" {
	workload name pair shared 10 fork dirty ready pair.pid pause 3>&- &
	start private touch 10
	start untouched reserve 10
	start bare
	eventually has_lines pair.pid 2
	gossip-bpf -qxn 1
	open_recording output.csv
	same "$(query "SELECT Pss_Shmem, Rss >= 10240 FROM live WHERE Comm = 'pair'")" $'5120 1\n5120 1'
	between "$(last_live private 'Private_Clean + Private_Dirty')" 10240 10800
	between $(($(last_live untouched Vss) - $(last_live bare Vss))) 10240 10800
	between "$(last_live untouched Anonymous)" 1 500
}

@test "SIGINT, SIGTERM and SIGHUP take a last sample and finish normally" {
	for signal in INT TERM HUP; do
		RECORDER='env --default-signal gossip-bpf' INTERVAL=1000 start_recorder $signal.csv -x
		workload name latecomer
		kill -$signal "$recorder"
		finish_recorder
		same "$(<$signal.csv.status)" 0
		open_recording $signal.csv
		same "$(exit_of latecomer Sample)" 2
		same "$(query 'SELECT Event FROM rows ORDER BY rowid DESC LIMIT 1')" end
	done
}

@test "under nohup, SIGHUP is ignored" {
	RECORDER='nohup gossip-bpf' start_recorder out.csv
	kill -HUP "$recorder"
	await_sample
	stop_recorder
	same "$(<out.csv.status)" 0
}

@test "slots that were missed are skipped, not caught up" {
	INTERVAL=0.2 start_recorder out.csv -x
	kill -STOP "$recorder"
	sleep 2
	kill -CONT "$recorder"
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query 'SELECT max(Sample) <= (max(Time) - min(Time) - 1.5) / 0.2 + 2 FROM live')" 1
	holds "$(cat out.csv.log)" 'slots skipped'
}

@test "without root, one line gives cause and cure, and /proc is polled" {
	start others
	run -0 --separate-stderr as_nobody gossip-bpf -qn 2 -i 0 -o -
	# shellcheck disable=SC2154 # `run` sets it
	holds "${stderr_lines[0]}" 'not root; use sudo*misses exits'
	holds "${stderr_lines[1]}" 'cannot read the memory of [1-9]*no rows for them'
	same "${#stderr_lines[@]}" 2
	lacks "$output" others
	as_nobody gossip-bpf -qxn 1 -o - >out.csv
	open_recording out.csv
	same "$(last_live others 'Rss, Pss, Age, Threads')" '- - - 1'
}

@test "setcap stands in for root, but gives no OOM protection and no more descriptors" {
	cp "$BUILD/gossip-bpf" .
	PATH=$PATH:/usr/sbin setcap cap_bpf,cap_perfmon,cap_sys_ptrace=ep gossip-bpf
	ulimit -Sn 300 && ulimit -Hn 2000
	# shellcheck disable=SC2016
	BUILD=$PWD run -0 as_nobody gossip-bpf -q --backend bpf -o /dev/null -- \
		sh -c 'cat /proc/$PPID/oom_score_adj /proc/$PPID/limits'
	same "${lines[0]}" "$(cat /proc/self/oom_score_adj)"
	holds "$(tr -s ' ' <<<"$output")" 'Max open files 2000 2000'
}

@test "--backend bpf fails instead, and leaves the file alone" {
	echo precious >output.csv
	run -1 setpriv --bounding-set -all gossip-bpf --backend bpf
	holds "$output" 'cannot use BPF: root lacks CAP_BPF'
	same "$(cat output.csv)" precious
}

@test "no BTF, and an unprivileged container, each get one line" {
	run -0 unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && gossip-bpf -qn 1'
	holds "${lines[0]}" 'no BTF*CONFIG_DEBUG_INFO_BTF'
	lacks "$output" libbpf
	run -0 unshare --map-root-user --pid --fork --mount-proc gossip-bpf -qn 1
	holds "$output" 'unprivileged container'
	same "${#lines[@]}" 1
}
