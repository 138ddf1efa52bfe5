#!/usr/bin/env bats
# Judges machine.sh, from the results that a guest sent back.
load ../lib/common

setup_file() {
	cd "${RESULTS:?run this through make test-vm}/machine" || return
	open_recording machine.csv
}

setup() {
	cd "$RESULTS/machine" || return
}

@test "the recorder outlives a hog in its own cgroup, and names the victim" {
	same "$(cat machine.csv.status recorder.oom_score_adj)" $'0\n-1000'
	same "$(exit_of cgroup-hog 'Cause, Signal, Killer_PID, Cgroup')" 'oom SIGKILL - /tight'
	between "$(exit_of cgroup-hog Peak_Rss)" 40000 68000
}

@test "a global OOM kill is told from other kills" {
	same "$(exit_of global-hog 'Cause, Signal, Killer_PID, Peak_Rss > 250000')" 'oom SIGKILL - 1'
	same "$(exit_of caged 'Cause, Signal, Killer_PID > 0')" 'signal SIGKILL 1'
}

@test "an OOM kill that the filter leaves out is set apart" {
	holds "$(gossip-bpf report machine.csv --comm caged)" 'Outside the recording or the filter*OOM kill*cgroup-hog'
	lacks "$(gossip-bpf report machine.csv)" 'Outside the'
}

@test "live and exit rows name a nested cgroup" {
	same "$(last_live caged Cgroup), $(exit_of caged Cgroup)" '/a b/c, /a b/c'
}

@test "a core dump is noted, with its fault" {
	same "$(exit_of dumper 'Cause, Core, Fault_Addr')" 'fault 1 0x10'
}

@test "swap shows in life and at death" {
	read -r _ swap _ <swapper.swap
	between "$swap" 8192 17000
	same "$(query "SELECT max(Swap) FROM live WHERE Comm = 'swapper'")" "$swap"
	near "$(exit_of swapper Swap)" "$swap" 2
}

@test "hugetlb is apart from PSS" {
	same "$(gossip-bpf maps --json huge.smaps | jq -c '.mappings[0] | [.hugetlb_kb, .rss_kb, .file_backed]')" \
		'[8192,0,false]'
	same "$(query "SELECT max(Private_Hugetlb), max(Pss) < 2048 FROM live WHERE Comm = 'huge'")" \
		'8192 1'
}

@test "the CPU count follows a CPU that goes offline" {
	same "$(query 'SELECT max(CPU_Threads) - min(CPU_Threads) FROM rows')" 1
	between "$(exit_of unplugged Anonymous)" 8192 8600
}

@test "steps of the clock move Timestamp, but neither pacing nor lifetimes" {
	between "$(query 'SELECT unixepoch(max(substr(Timestamp, 1, 19))) -
		unixepoch(min(substr(Timestamp, 1, 19))) FROM rows')" 7100 7300
	between "$(exit_of traveller 'Time - Start_Time')" 1 "$(cat uptime)"
	between "$(query 'SELECT max(Time) - min(Time) FROM rows')" 1 "$(cat uptime)"
	# Each OOM kill brings an extra sample, which is not on the grid.
	same "$(query "SELECT count(DISTINCT Sample) <= (max(Time) - min(Time)) / 0.2 + 3 FROM live
		WHERE Sample NOT IN (SELECT Sample FROM rows WHERE Event = 'kernel')")" 1
}

@test "each step of the clock has a row, and a crash is dated by the clock of its moment" {
	same "$(query "SELECT count(*) FROM rows WHERE Event = 'clock'")" 3
	# Without the later columns and the clock rows, it is a file of format 1.
	grep -v ',clock,' machine.csv | cut -d, -f 1-59 >"$BATS_TEST_TMPDIR/format-1.csv"
	for file in machine.csv "$BATS_TEST_TMPDIR/format-1.csv"; do
		holds "$(gossip-bpf report "$file")" 'clock was stepped 3 times, at most back by 120 min'
		between "$(gossip-bpf report --json --comm later "$file" | jq '.crashes[0].last_time')" \
			$(($(head -n 1 later.time) - 1)) $(($(tail -n 1 later.time) + 2))
	done
}

@test "Total_CPU_Time never falls, though a CPU has left and come back" {
	same "$(query 'SELECT count(*) FROM (SELECT Total_CPU_Time - lag(Total_CPU_Time)
		OVER (ORDER BY rowid) AS step FROM rows) WHERE step < 0')" 0
}

@test "a 32-bit program whose handler aborts keeps its fault site" {
	holds "$(exit_of handler32 'Signal, Fault_Addr, Fault_Site')" 'SIGABRT 0x10 handler32+0x'
}

@test "--cgroup says so if there is only cgroup v1" {
	holds "$(cat v1.log)" 'only cgroup v1 is mounted'
}

@test "kernel threads have rows only when asked for, and no memory" {
	same "$(last_live kthreadd 'PID, PPID, Rss, Vss, Exe, Runtime_ns > 0')" '2 0 - - - 1'
	open_recording ../lives/lives.csv
	same "$(last_live kthreadd PID)" ''
}

@test "root gives up what sampling does not need" {
	# The three for files, CAP_SYS_PTRACE, CAP_PERFMON, CAP_BPF and CAP_CHECKPOINT_RESTORE
	same "$(cut -f 2 recorder.capabilities)" 000001c00008000e
}

@test "a wrapped command is checked in the guest, and lacks the recorder's OOM protection" {
	same "$(cat command.oom_score_adj greedy.status)" $'0\n137'
	same "$(cat calm.ktap)" $'KTAP version 1\n1..2\nok 1 no-oom\nok 2 max-rss 32M'
	holds "$(cat greedy.ktap)" 'workload: killed by the OOM killer at a limit of 64.0 MB; the limit is that of /tight;*in step_*as greedy*not ok 1 no-oom*not ok 2*status 1'
	holds "$(gossip-bpf report greedy.csv)" 'OOM kills*greedy'
}

@test "--cgroup takes in what lies below, and no mere prefix" {
	open_recording cgroup.csv
	same "$(query 'SELECT DISTINCT Comm, Event FROM rows WHERE PID')" $'inside live\ninside exit'
}

@test "three capabilities stand in for root" {
	same "$(cat capable.csv.status)" 0
	open_recording capable.csv
	same "$(exit_of witnessed 'Cause, Fault_Addr')" 'fault 0x10'
	same "$(last_live init 'Pss > 0')" 1
}

@test "a full disk gives status 1, the cause and whole rows" {
	same "$(cat full.status)" 1
	holds "$(cat full.log)" 'No space left on device'
	open_recording full.csv
	same "$(query 'SELECT count(*) > 20, min(length(Timestamp)) FROM rows')" '1 25'
}

@test "after a power cut the samples are on disk, and --append goes on" {
	cd "$BATS_TEST_TMPDIR"
	cp "$RESULTS/data.img" .
	e2fsck -fy data.img || [ $? = 1 ]
	for file in cut.csv cut.csv.gz; do
		debugfs -R "dump $file $file" data.img
		gossip-bpf -qxn 1 --backend proc -p $$ --append -o $file
		open_recording $file
		same "$(exit_of last-words Exit_Code)" 42
		same "$(query "SELECT group_concat(Event) FROM rows WHERE Sample IS NULL")" start,start,end
	done
}

@test "under lockdown, one line gives cause and cure, and recording goes on" {
	holds "$(cat lockdown.log)" 'lockdown*lockdown=integrity. Using taskstats'
	same "$(wc -l <lockdown.log)" 1
	open_recording lockdown.csv
	same "$(last_live init PID)" 1
}
