#!/bin/sh
# More exits than the taskstats socket holds, while the recorder is stopped. overflow.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

start_recorder overflow.csv -x --backend taskstats
kill -STOP "$recorder"
workload name flood repeat 60 0 threads 500 0 >/dev/null
workload name unheard segv || true
kill -CONT "$recorder"
stop_recorder
