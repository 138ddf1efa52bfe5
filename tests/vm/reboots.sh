#!/bin/sh
# One recording across a clean reboot and a power cut. It starts afresh at each of three boots, and
# only /data lasts. reboots.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log

boot_again() {
	echo 'the scenario wants another boot' >/dev/console
	reboot -f -n
}

has_row() {
	zcat /data/boots.csv.gz | grep -q "$1"
}

echo >>/data/boots
sync
INTERVAL=0.5 start_recorder boots --rows changed --disk-limit 10M --append -o /data/boots.csv.gz
workload repeat 6 100 name worker exit 3 >/dev/null
case $(wc -l </data/boots) in
1)
	stop_recorder
	sync
	boot_again
	;;
2)
	cp /bin/workload /tmp/last-test
	/tmp/last-test tell /proc/mishap warn pause &
	eventually has_row mishap_warn
	sleep 4
	boot_again
	;;
esac
stop_recorder
mv /data/boots* .
