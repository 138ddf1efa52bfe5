#!/usr/bin/env bats
# --prometheus, with Debian's node_exporter, Prometheus and promtool, on a loopback of their own.
load ../lib/common

PATH=$PROMETHEUS/usr/bin:$PATH
ALERTS=$ROOT/scripts/packaging/alerts.yml

metric() {
	awk -v series="gossip_$1" '$1 == series { print $2 }' "${2:-gossip.prom}"
}

in_network() {
	nsenter --net="/proc/$(<network.pid)/ns/net" "$@"
}

alert_fires() {
	in_network promtool query instant http://127.0.0.1:9090 'ALERTS{alertstate="firing"}' \
		2>/dev/null | grep -q "$1"
}

@test "a real crash loop makes the alert fire" {
	unshare --net sh -c 'ip link set lo up && exec workload ready network.pid pause' 3>&- &
	eventually has_lines network.pid 1
	cat >prometheus.yml <<-EOF
		global: { scrape_interval: 1s, evaluation_interval: 1s }
		rule_files: [ $ALERTS ]
		scrape_configs: [ { job_name: node, static_configs: [ { targets: [ '127.0.0.1:9100' ] } ] } ]
	EOF
	in_network workload ready servers.pid exec prometheus-node-exporter --web.listen-address 127.0.0.1:9100 \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory . &>exporter.log 3>&- &
	in_network workload ready servers.pid exec prometheus --web.listen-address 127.0.0.1:9090 \
		--config.file prometheus.yml --storage.tsdb.path data &>prometheus.log 3>&- &
	start_recorder out.csv --prometheus gossip.prom
	workload repeat 20 20 name worker segv
	eventually alert_fires 'GossipCrashLoop.*program="worker"'
	run ! alert_fires 'OOM\|Lost\|Stopped'
	stop_recorder
}

@test "promtool accepts the metrics, with any name, and the rules" {
	gossip-bpf -q --backend bpf --prometheus gossip.prom -- workload name $'a"\\\n\xff}' exit 0
	promtool check metrics <gossip.prom
	same "$(stat -c %a gossip.prom) $(echo gossip.prom*)" '644 gossip.prom'
	promtool check rules "$ALERTS"
	promtool test rules "$ROOT/tests/integration/alerts.test.yml"
}

@test "CPU time includes short-lived runs, and exits are counted by cause" {
	start_recorder out.csv -x --prometheus gossip.prom
	cpu_us=$(workload repeat 2000 0 name brief burn 1)
	workload repeat 3 0 name brief segv exit 0 >crashed_us
	start resident touch 20
	stop_recorder
	near "$(metric 'cpu_seconds_total{comm="brief"}')" "$((cpu_us + $(<crashed_us))) / 1000000" 1
	same "$(metric 'exits_total{comm="brief",cause="exit"}') $(metric 'exits_total{comm="brief",cause="fault"}')" '2000 3'
	same "$(metric 'processes{comm="brief"}') $(metric 'processes{comm="resident"}')" '0 1'
	between "$(metric 'pss_bytes{comm="resident"}')" 20971520 23000000
	same "$(metric lost_exits_total)" 0
	open_recording out.csv
	between "$(metric skipped_hooks_total)" "$(query 'SELECT max(Skipped_Hooks) FROM rows')" 1000
}

@test "the series are capped, a late crasher still gets its own, and no counter falls" {
	start_recorder out.csv --prometheus gossip.prom
	for i in {1..400}; do
		workload name "test$i"
		((i % 50)) || cp gossip.prom "seen-$((100 + i)).prom"
	done
	workload repeat 6 0 name latecomer abort
	stop_recorder
	between "$(grep -c '^gossip_processes' gossip.prom)" 200 251
	between "$(metric 'exits_total{comm="(other)",cause="exit"}')" 200 300
	same "$(metric 'crash_loop_runs_total{comm="latecomer"}')" 6
	awk '$1 ~ /_total/ { if ($2 < last[$1]) exit 1; last[$1] = $2 }' seen-*.prom gossip.prom
}

@test "what is not measured has no series, and a bad path stops the start" {
	gossip-bpf -qn 1 --backend proc --no-smaps --prometheus gossip.prom
	run ! grep -E '^gossip_(exits|lost|crash|pss)' gossip.prom
	echo precious >output.csv
	for path in missing/gossip.prom /dev/null output.csv; do
		run -1 gossip-bpf -n 1 --prometheus $path
	done
	same "$(cat output.csv)" precious
}
