#!/usr/bin/env bats
# --max-age, --read-budget and --no-smaps.
load ../lib/common

@test "--max-age reuses an idle process's reading, never for longer, and Age tells" {
	workload ready parent.pid crowd 60 name idle ready idle.pid pause 3>&- &
	eventually has_lines idle.pid 60
	gossip-bpf -q --backend bpf -i 0.05 -n 40 --max-age 0.5
	open_recording output.csv
	between "$(query "SELECT max(Age) FROM live WHERE Comm = 'idle'")" 0.1 0.5
	same "$(query "SELECT count(*) FROM live a WHERE Comm = 'idle' AND abs(Time - Age -
		(SELECT max(Time) FROM live WHERE PID = a.PID AND Age = 0 AND Sample <= a.Sample))
		> 0.00001")" 0
	# Refreshes that all fell together would be found in a handful of samples.
	between "$(query "SELECT count(DISTINCT Sample) FROM live WHERE Comm = 'idle' AND Age = 0")" 30 40
}

@test "--max-age reads again once a process has run" {
	workload name grower ready grower.pid await go touch 8 ready grown pause 3>&- &
	start_recorder out.csv --max-age 100000
	touch go
	eventually has_lines grown 1
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(last_live grower 'Anonymous >= 8192, Age > 0')" '1 1'
}

@test "--max-age reads again when pages are taken from a process that has not run" {
	head -c 8M /dev/zero >mapped
	start mapper map-file mapped
	start_recorder out.csv --max-age 100000
	await_sample
	: >mapped
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT max(Rss) - min(Rss), count(DISTINCT Runtime_ns) FROM live
		WHERE Comm = 'mapper'")" '8192 1'
}

@test "--max-age works on the /proc back end too" {
	start idle
	gossip-bpf -q --backend proc -n 5 -i 0.01 --max-age 100000 -p "$(<idle.pid)"
	open_recording output.csv
	same "$(query 'SELECT count(*), sum(Age = 0) FROM live')" '5 1'
}

@test "--read-budget reads a costly process seldom; its PSS follows its growth, and passes no rule" {
	workload name whale touch 256 ready whale.pid await go touch 64 ready grown pause 3>&- &
	eventually has_lines whale.pid 1
	start_recorder out.csv --read-budget 0.0001 -p "$(<whale.pid)"
	await_sample
	touch go
	eventually has_lines grown 1
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query 'SELECT count(*) FROM live WHERE Age = 0')" 1
	same "$(query 'SELECT count(DISTINCT round(Time - Age, 4)) FROM live')" 1
	same "$(last_live whale Stale)" 1
	near "$(last_live whale Pss)" "$(awk '/^Pss:/ { print $2 }' "/proc/$(<whale.pid)/smaps_rollup")" 2
	near "$(last_live whale Rss)" "$(awk '/^Rss:/ { print $2 }' "/proc/$(<whale.pid)/smaps_rollup")" 1
	run ! gossip-bpf check out.csv --max-pss whale=300M
	fails whale out.csv --max-rss whale=300M
	passes out.csv --max-rss whale=400M
}

@test "--read-budget leaves the reads that fit it alone" {
	start small
	gossip-bpf -q -n 4 -i 0.1 --read-budget 50 -p "$(<small.pid)"
	open_recording output.csv
	same "$(query 'SELECT count(*), max(Age), max(Stale) FROM live')" '4 0 -'
}

@test "--no-smaps opens no smaps_rollup, and gives the counters" {
	start subject touch 16
	for backend in bpf proc; do
		strace -f -o trace -e trace=%file gossip-bpf -q --backend $backend -n 1 --no-smaps
		lacks "$(cat trace)" smaps_rollup
		open_recording output.csv
		same "$(last_live subject 'Swap, Pss, Referenced, Age')" '0 - - -'
		for key in Rss Anonymous; do
			near "$(last_live subject $key)" \
				"$(awk "/^$key:/ { print \$2 }" "/proc/$(<subject.pid)/smaps_rollup")" 3
		done
	done
}
