#!/usr/bin/env bats
# Judges cgroups.sh, from the results that a guest sent back.
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/cgroups" || return
}

# Only cgroup v2 gives a process its service.
in_v2() {
	[ ! -e v1 ]
}

cpu_stat() {
	awk -v key="$1" '$1 == key { print $2 }' cpu.stat
}

@test "an ancestor's quota is named with the time that cpu.stat has, though it was set late" {
	if in_v2; then truth=$(cpu_stat throttled_usec)e-6; else truth=$(cpu_stat throttled_time)e-9; fi
	same "$(limits quota.csv)" 'cpu_quota spinner 0.05 /batch.slice'
	open_recording quota.csv
	same "$(query "SELECT max(Throttled_Periods) FROM rows WHERE Name = '/batch.slice'")" "$(cpu_stat nr_throttled)"
	# Limits are read every 2 s, and this one was reached for 8.
	between "$(gossip-bpf report --json quota.csv | jq ".limits[0].lost_seconds / $truth")" 0.6 1.001
	lacks "$(gossip-bpf report quota.csv)" CPU-bound
	fails 'spinner* lost * s to the quota of 0.05 CPUs in /batch.slice' quota.csv --no-limits-hit
	passes quota.csv --no-limits-hit --comm sleep
}

@test "the quota reaches the summary, top, the trace, the page and the metrics" {
	for text in "$(<quota.csv.log)" "$(gossip-bpf top quota.csv)" "$(gossip-bpf export quota.csv)" \
		"$(gossip-bpf report quota.csv --html /dev/stdout)"; do
		holds "$text" 'spinner* lost * to the quota of 0.05 CPUs'
	done
	holds "$(<quota.prom)" 'gossip_limit_reached{kind="cpu_quota",name="/batch.slice",program="spinner",*} 1'
	holds "$(<quota.prom)" 'gossip_cgroup_throttled_seconds_total{name="/batch.slice"}'
}

@test "an OOM kill is told once with whose limit it was, though no sample saw the cgroup" {
	same "$(limits oom.csv)" 'memory etl.py 49152 /etl.service'
	run -0 gossip-bpf report oom.csv
	same "$(grep -c killed <<<"$output")" 1
	holds "$output" 'etl.py*: killed by the OOM killer at a limit of 48.0 MB*; the machine had * MB free'
	if in_v2; then holds "$output" "the limit is its unit's"; else holds "$output" 'that of /etl.service'; fi
	same "$(gossip-bpf report --json oom.csv | jq -c '.crashes[].at_limit')" \
		'{"kind":"memory","limit":49152,"name":"/etl.service"}'
}

@test "a cgroup that thrashes is at its limit, and one that only filled up with page cache is not" {
	same "$(limits thrash.csv)" 'memory reader 12288 /tight.service'
	open_recording thrash.csv
	between "$(query "SELECT max(Max_Events) FROM rows WHERE Name = '/roomy.service'")" 1 1e9
}

@test "refused forks are put down to the cgroup that was full, and tied to the death that followed" {
	same "$(limits pids.csv)" 'pids forker 10 /jobs.slice'
	holds "$(gossip-bpf report pids.csv)" \
		'SIGABRT*at the time, it was held back by the limit of 10 tasks*forker* was refused 7 forks'
}

@test "a limit of I/O is named with its disk, and the disk is not blamed" {
	same "$(limits io.csv)" 'io_bytes dd 2097152 /backup.service'
	run -0 gossip-bpf report io.csv
	holds "$output" 'limit of 2.0 MB of writes a second on vdc'
	lacks "$(grep I/O-bound <<<"$output")" 'vdc was'
}

@test "memory.high is named, where there is one" {
	if in_v2; then
		holds "$(gossip-bpf report high.csv)" "hog (soft.service) stalled for * at its unit's memory.high of 10.0 MB"
	else
		open_recording thrash.csv
		same "$(query 'SELECT count(Memory_High) FROM rows')" 0
	fi
}
