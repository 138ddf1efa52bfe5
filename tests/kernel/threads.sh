#!/bin/sh
# Processes that are alive and sick, and one that is well. threads.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

# admit NAME WAY [IDLE-THREADS]
admit() {
	patient "$2" "${3:-0}" >"$1.pid" &
	eventually has_lines "$1.pid" 1
}

# watch NAME...: a recorder of its own, and so a budget of its own, for those processes.
watch() {
	start_recorder "$1.csv" -x -p "$(for name; do cat "$name.pid"; done | xargs | tr ' ' ,)"
	echo "$recorder" >"$1.recorder"
}

# unwatch NAME
unwatch() {
	recording=$1.csv recorder=$(cat "$1.recorder")
	stop_recorder
}

exec 2>scenario.log
for way in deadlock robust_deadlock own_mutex dead_owner; do admit $way $way; done
admit healthy healthy 20
admit hot hot 20
for way in deadlock robust_deadlock own_mutex dead_owner healthy hot; do
	gossip-bpf stack --json "$(cat $way.pid)" >$way.json
done

export INTERVAL=0.5
watch deadlock healthy
watch hot
eventually grep -q ',stack,.*,mutex,' deadlock.csv
eventually grep -q ',stack,.*,hot,' hot.csv
unwatch hot
end hot.pid
unwatch deadlock

watch robust_deadlock
end robust_deadlock.pid
eventually grep -q ',exit,' robust_deadlock.csv
unwatch robust_deadlock
cp healthy.pid healthy.said
end deadlock.pid own_mutex.pid dead_owner.pid healthy.pid
