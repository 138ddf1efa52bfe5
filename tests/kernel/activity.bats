#!/usr/bin/env bats
# Judges activity.sh: each column against wait4, /proc or a known amount of work.
load ../lib/common

MB=$((1 << 20))
COUNTERS='Read_Bytes, Write_Bytes, Wait_ns, Voluntary_Switches, Involuntary_Switches'

setup_file() {
	play_scenario activity
	open_recording activity.csv
}

setup() {
	cd "$SCENE" || return
}

# waited NAME NS: what its threads said just before they ended, and up to 50 ms for their ending.
waited() {
	local said

	said=$(awk '{ ns += $2 } END { printf "%.0f", ns }' "$1.waits")
	between "$said" 200000000 100000000000
	between "$2" "$said" $((said + said / 10 + 50000000))
}

@test "a shell that runs a 32 MB dd shows 32 MB once, under dd" {
	same "$(query "SELECT DISTINCT Program FROM rows WHERE Write_Bytes >= 16 * $MB")" dd
	between "$(exit_of dd Write_Bytes)" $((32 * MB)) $((33 * MB))
	same "$(gossip-bpf report --json activity.csv |
		jq -c '[.groups[] | select(.write_bytes >= 16e6) | .name]')" '["dd"]'
}

@test "I/O and context switches are wait4's, for dead threads and for a brief process" {
	for name in mixed brief; do
		read -r read written voluntary involuntary <$name.rusage
		same "$(exit_of $name 'Read_Bytes, Write_Bytes')" "$read $written"
		between "$read" $MB $((2 * MB))
		# The parent can read these before the child's last switch.
		between "$(exit_of $name Voluntary_Switches)" "$voluntary" $((voluntary + 1))
		between "$(exit_of $name Involuntary_Switches)" "$involuntary" $((involuntary + 1))
	done
	between "$(exit_of mixed Write_Bytes)" $((6 * MB)) $((7 * MB))
}

@test "a process older than the run has its dead thread's I/O, and report counts none of it" {
	between "$(last_live elder Write_Bytes)" $((3 * MB)) $((4 * MB))
	same "$(gossip-bpf report --json --comm elder activity.csv | jq .write_bytes)" 0
}

@test "Wait_ns is the sum of all threads' schedstat, while it lives, at its exit, and over an exec" {
	waited outliver "$(last_live outliver Wait_ns)"
	waited crowded "$(exit_of crowded Wait_ns)"
	waited usurper "$(exit_of usurper Wait_ns)"
}

@test "a live row is what /proc says" {
	same "$(last_live plain "$COUNTERS, Open_Files")" "$(cat plain.counters)"
}

@test "an exit row has the files that were open at death" {
	same "$(exit_of holder Open_Files)" 903
}

@test "no counter falls" {
	same "$(query 'SELECT count(*) FROM rows a JOIN rows b USING (PID, Start_Time)
		WHERE b.Sample = a.Sample + 1 AND (b.Wait_ns < a.Wait_ns OR
		b.Read_Bytes < a.Read_Bytes OR b.Write_Bytes < a.Write_Bytes)')" 0
}

@test "zombies count for their parent; a process whose main thread has exited is none" {
	for file in activity.csv proc.csv; do
		open_recording $file
		same "$(last_live negligent Zombies)" 7
		same "$(query "SELECT Zombies FROM live WHERE PID = $(cat shell) ORDER BY Sample DESC LIMIT 1")" 0
	done
}

@test "the proc back end gives a lone thread's counters, and none where a thread has died" {
	open_recording proc.csv
	same "$(last_live plain "$COUNTERS")" "$(cut -d ' ' -f -5 plain.counters)"
	same "$(last_live outliver "Threads, $COUNTERS")" '1 - - - - -'
	files=-
	[ "$(cat fd-size)" = 0 ] || files=$(cut -d ' ' -f 6 plain.counters)
	same "$(last_live plain Open_Files)" "$files"
}

@test "each sample begins with a machine row" {
	same "$(query "SELECT count(*) FROM rows WHERE Event = 'machine' AND PID IS NULL")" \
		"$(query 'SELECT max(Sample) FROM rows')"
	same "$(query "SELECT DISTINCT Event FROM (SELECT Event, min(rowid) FROM rows
		WHERE Sample GROUP BY Sample)")" machine
}

@test "its counters lie between two readings of /proc, and what the kernel lacks is empty" {
	read -ra before <machine.before
	read -ra after <machine.after
	cells=([0]='Busy_ns / 1e7' [1]='Iowait_ns / 1e7' [2]='Steal_ns / 1e7' [3]=Forks
		[8]=Pressure_CPU_us [9]=Pressure_Memory_us [10]=Pressure_IO_us)
	for i in "${!cells[@]}"; do
		read -r low high < <(query "SELECT min(${cells[i]}), max(${cells[i]}) FROM rows")
		if [ "${before[i]}" = - ]; then
			same "$low $high" '- -'
		else
			# The kernel's iowait can step back a little.
			between "$low" $((before[i] - (i == 1 ? 10 : 0))) "$high"
			between "$high" "$low" $((after[i] + (i == 1 ? 10 : 0)))
		fi
	done
	between "$(query 'SELECT max(Busy_ns) - min(Busy_ns) FROM rows')" 600000000 1000000000000
	between "$(query 'SELECT max(Forks) - min(Forks) FROM rows')" 30 10000000
}

@test "its sizes are those of /proc/meminfo" {
	read -r _ _ _ _ total available swap slab _ <machine.after
	read -ra row < <(query "SELECT Mem_Total, Mem_Available, Swap_Used, Slab_Unreclaimable FROM rows
		WHERE Event = 'machine' ORDER BY Sample DESC LIMIT 1")
	same "${row[0]}" "$total"
	near "${row[1]}" "$available" 20
	between "${row[2]}" $((swap - 8192)) $((swap + 8192))
	near "${row[3]}" "$slab" 20
}
