#!/bin/sh
# A disk that fills up, and one that is too slow. disks.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
exec 2>scenario.log
export INTERVAL=0.5

# as NAME STEP...
as() {
	ln -sf /bin/workload "/tmp/$1"
	program=$1
	shift
	"/tmp/$program" "$@"
}

start_recorder full.csv -x --no-stacks --stderr
as small-fry write /data/crumb 1
for _ in 1 2 3 4 5 6 7 8; do
	dd if=/dev/zero bs=1M count=8 >>/data/log || break
	sleep 0.4
done
await_sample
df -k /data >full.df
stop_recorder
rm /data/log /data/crumb

printf 'n\np\n1\n\n\nw\n' | fdisk /dev/vdd >/dev/null
eventually test -e /dev/vdd1
start_recorder slow.csv -x --no-stacks
await_sample
grep -w vdd /proc/diskstats >slow.before
as bystander write /data/crumb 1
dd if=/dev/zero of=/dev/vdd1 bs=64k count=120 oflag=direct
await_sample
grep -w vdd /proc/diskstats >slow.after
stop_recorder
rm /data/crumb
