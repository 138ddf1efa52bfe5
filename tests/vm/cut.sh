#!/bin/sh
# A WARN just before the power goes, long before the next sample or sync is due. cut.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

has_row() {
	zcat /data/cut.csv.gz | grep -q mishap_warn
}

INTERVAL=600 start_recorder cut -x --backend taskstats -o /data/cut.csv.gz
workload name herald tell /proc/mishap warn
eventually has_row
sleep 1
kill -STOP "$recorder"
