#!/bin/sh
# A Python program that crashes, is killed, sleeps and spins. python.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

# patient WAY [thread]: leaves NAME.pid, and NAME.truth once it is in place.
patient() {
	name=$1${2:+-$2}
	"${PYTHON:-/usr/bin/python3}" "$(dirname "$0")/../patient/patient.py" "$1" "$name.truth" ${2:+"$2"} &
	echo $! >"$name.pid"
	eventually test -e "$name.truth"
}

exec 2>scenario.log
# shellcheck disable=SC3045 # dash and busybox both have it
ulimit -c 0
start_recorder python.csv -x
for way in abort handled_abort segv 'segv thread'; do
	# shellcheck disable=SC2086
	patient $way
	wait $! || true
done
for way in sleep 'sleep thread' spin 'spin thread'; do
	# shellcheck disable=SC2086
	patient $way
	gossip-bpf stack --json $! >"$name.json"
	kill -KILL $!
	wait $! || true
done
await_sample
stop_recorder
