#!/usr/bin/env bats
# A guest that boots systemd, with our package installed and its unit recording. See guest/play.
# shellcheck disable=SC2154 # `run` sets $output
load corpus

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_tree
	make -s -C "$ROOT" deb BUILD="$BUILD" >/dev/null
	cp "$BUILD"/gossip-bpf_*.deb "$ROOT/tests/corpus/guest/play" "$TREE/srv"
	"${IN_TREE[@]}" 'dpkg -i gossip-bpf_*.deb
		systemctl mask apache2 supervisor runit earlyoom serial-getty@ttyS0 caddy cron haproxy \
			lighttpd memcached mosquitto nginx php8.2-fpm postgresql postgresql@ redis-server ssh' >/dev/null
	make_guest
	boot_guest systemd.run=/srv/play
	[ -e result ] || { tail -n 40 console.log log journal && false; }
	zcat -f recording.csv*.1* >first.csv
	keep guest-systemd first.csv
	gossip-bpf report --json recording.csv* >report.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "our unit starts, holds five capabilities at most, survives logrotate and stops cleanly" {
	same "$(sort result | xargs)" 'NRestarts=0 Result=success'
	holds "$(xargs <privileges)" 'CapBnd: 000001c400080000*NoNewPrivs: 1'
	same "$(jq -c '[.lost, .caveats]' report.json)" '[0,[]]'
}

@test "under the unit, the helper names the stacks of other users, and is confined" {
	holds "$(gossip-bpf report first.csv --service thumbd)" 'parse_header (thumbd.c:11) < load_image'
	holds "$(gossip-bpf report first.csv --service hung)" 'in pause < '
	holds "$(xargs <helper)" 'CapPrm: 0000000000000000*Seccomp: 2'
}

@test "a kill by earlyoom is an OOM kill" {
	fails 'python3 (hog.service): killed by earlyoom' recording.csv* --no-oom
}

@test "each limit of a unit is named, and the quota's cost is that of cpu.stat" {
	same "$(jq -r '.limits[] | "\(.kind) \(.program) \(.service) \(.limit + 0)"' report.json | paste -sd ,)" \
		'memory etl.py etl.service 49152,pids pool.py pool.service 8,files http.server cache.service 64,cpu_quota redis-server redis-slow.service 0.05,io_bytes dd backup.service 1000000'
	near "$(jq '.limits[] | select(.kind == "cpu_quota").lost_seconds' report.json)" \
		"$(awk '$1 == "throttled_usec" { print $2 / 1e6 }' cpu.stat)" 10
	run -0 gossip-bpf report recording.csv*
	holds "$output" "redis-server (redis-slow.service) lost * s to its unit's quota of 0.05 CPUs"
	holds "$output" "etl.py (etl.service): killed by the OOM killer at a limit of 48.0 MB*the limit is its unit's"
}

@test "units can be summed, selected and alerted on" {
	same "$(gossip-bpf report --json --by service recording.csv* |
		jq '.groups[] | select(.name == "healthy.service") | .exits')" 9
	passes recording.csv* --service healthy --no-crash-loops
	holds "$(<gossip.prom)" 'program_crash_loop_runs_total{program="billing.py",service="billing.service"} 7'
}

@test "one command turns the always-on setting on, and a crash is on record with its stack" {
	holds "$(zcat always-on.csv.gz | sed -n 2p)" ',start,'
	holds "$(gossip-bpf report always-on.csv.gz)" 'thumbd*SIGSEGV*parse_header (thumbd.c:11)'
}
