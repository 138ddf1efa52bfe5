#!/usr/bin/env bats
# The readers' totals, on real recordings in which they are easy to get wrong.
load ../lib/common

# program NAME QUERY ARG...
program() {
	gossip-bpf report --json "${@:3}" | jq -c ".programs[] | select(.comm == \"$1\") | $2"
}

@test "a filter changes no figure of a program, across an exec too" {
	for format in -x -q; do
		gossip-bpf -q $format --backend bpf -i 0.1 -- \
			workload name first burn 300 sleep 300 exec workload name second sleep 300
		between "$(program second .cpu_seconds output.csv)" 0 0.05
		for name in first second; do
			alike "$(program $name . --comm $name output.csv)" "$(program $name . output.csv)"
		done
	done
}

@test "a process that has no row for a long time counts once" {
	gossip-bpf -qx --backend bpf -i 0.02 --comm shown -- \
		workload name shown burn 200 sleep 100 name hidden sleep 600 name shown sleep 100
	# A hundred times as slow, so that the 600 ms become a minute.
	awk -F, -v OFS=, 'NR == 2 { start = $29 } NR > 1 { $29 = sprintf("%.6f", start + ($29 - start) * 100) } { print }' \
		output.csv >slow.csv
	same "$(program shown .processes slow.csv)" 1
	between "$(program shown .cpu_seconds slow.csv)" 0.2 0.25
}

# Every sample can fall between two short workers, so the last one outlives an interval.
# bats test_tags=slow
@test "in the default format, samples of a restarting worker do not merge" {
	for options in '-i 0.5' '-i 0.1' '-i 0.3 --no-exits'; do
		# shellcheck disable=SC2086
		gossip-bpf -q --backend bpf $options --comm worker -- sh -c \
			'workload repeat 12 0 name worker touch 50 sleep 70; workload name worker touch 50 sleep 600'
		between "$(program worker .peak_pss_kb output.csv)" 1000 54000
	done
}

@test "an address space that two processes share counts once" {
	for way in vfork clone; do
		start $way touch 100 share-memory $way
		for backend in bpf proc; do
			gossip-bpf -qxn 1 --backend $backend --comm $way --prometheus gossip.prom
			same "$(program $way .processes output.csv)" 2
			between "$(gossip-bpf report --json output.csv | jq .peak_pss_kb)" 102400 105000
			between "$(awk '/^gossip_pss_bytes/ { print $2 / 1024 }' gossip.prom)" 102400 105000
		done
		between "$(gossip-bpf mem --json --comm $way | jq .total.pss_kb)" 102400 105000
	done
}

@test "times are in the zone of their moment when summer time ends" {
	# Summer time, an hour ahead of UTC, ends two seconds from now.
	ends=$(date -ud '+1 hour 2 seconds' +%j/%T)
	TZ="WIN0SUM,0/-24,$((10#${ends%/*} - 1))/${ends#*/}" gossip-bpf -qx --backend bpf -i 0.1 -- \
		sh -c 'sleep 2.5; workload name victim abort; true'
	open_recording output.csv
	same "$(query 'SELECT DISTINCT substr(Timestamp, 21) FROM rows' | xargs)" '+0100 +0000'
	holds "$(gossip-bpf report output.csv)" \
		"at $(date -ud "@$(exit_of victim "printf('%.6f', Time)")" +%T),*from*+0100*is complete"
}

@test "when memory runs out, check says so and cannot judge" {
	gossip-bpf -qn 0 --csv-only
	awk 'BEGIN { for (i = 1; i <= 200000; i++)
		printf "100,1,%d,p%d,500,,,,,,,,,,,,,,,,,,,,0.5000,2026-01-01 00:00:00 +0000\n", i, i }' >>output.csv
	run -2 prlimit --as=30000000 gossip-bpf check output.csv --no-crashes
	same "$output" 'gossip-bpf: cannot continue: Cannot allocate memory'
}
