#!/bin/sh
# A storm of exits, on maps that are sized for this guest's 512 MB. small.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

# These options need every map.
INTERVAL=1 start_recorder small.csv.gz --rows changed --max-age 60 --cmdline --stderr
cat /proc/"$recorder"/fdinfo/* >fdinfo
workload name storm storm 19999
workload repeat 50 0 name worker segv >/dev/null
stop_recorder
