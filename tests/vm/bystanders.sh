#!/bin/sh
# A hundred OOM kills with no recorder, and as many beside each of two. bystanders.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

oom_kills() {
	awk '$1 == "oom_kill" { print $2 }' /proc/vmstat
}

# Prints how many others died with the 100 hogs. The bystander keeps asking for memory, as a
# service does, and is the killer's second choice.
count_bystanders() {
	before=$(oom_kills)
	for _ in $(seq 100); do
		sh -c 'echo 999 >/proc/self/oom_score_adj; exec workload name bystander touch 8 repeat 9999 5 touch 1' \
			>/dev/null &
		sh -c 'echo 1000 >/proc/self/oom_score_adj; exec workload name hog leak 999 0' || true
		kill $! || true
		wait $! || true
	done
	echo $(($(oom_kills) - before - 100))
}

count_bystanders >none.count
for interval in 1 0.1; do
	INTERVAL=$interval start_recorder $interval.csv.gz
	count_bystanders >$interval.count
	stop_recorder
done
