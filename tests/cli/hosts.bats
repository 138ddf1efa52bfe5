#!/usr/bin/env bats
# Readers that are given the files of several hosts.
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

# record_on HOST KERNEL COMMAND
record_on() {
	unshare --uts sh -c "echo $1 >/proc/sys/kernel/hostname &&
		gossip-bpf -qx --backend bpf -i 0.1 -o $1.raw -- sh -c '$3; true'" 2>/dev/null
	sed "s/,$(uname -r),/,$2,/" "$1.raw" >"$1.csv"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	record_on web1 7.3 'workload segv; workload burn 100'
	record_on web2 7.3 'workload segv; workload segv; workload abort'
	record_on db 6.1 'workload abort'
	record_on calm 6.1 'workload burn 100'
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "a recording names its host" {
	same "$(gossip-bpf report --json web1.csv | jq -c .hosts)" '["web1"]'
	holds "$(gossip-bpf report web1.csv)" ', of web1, on Linux 7.3'
}

@test "each crash is told once, with its hosts and kernels" {
	run -0 gossip-bpf report ./*.csv
	holds "$output" 'SIGSEGV*3 times*on 2 of 4 hosts, all on 7.3: web1, web2'
	holds "$output" 'SIGABRT*on 2 of 4 hosts, 1 on 6.1, 1 on 7.3: db, web2'
	same "$(gossip-bpf report --json ./*.csv | jq -c '[.crashes[] | [.signal, .count, .hosts, .kernels]] | sort')" \
		'[["SIGABRT",2,["db","web2"],["6.1","7.3"]],["SIGSEGV",3,["web1","web2"],["7.3"]]]'
	gossip-bpf report --html page.html ./*.csv
	holds "$(<page.html)" 'on 2 of 4 hosts, all on 7.3'
}

@test "each host has the figures that it has alone" {
	gossip-bpf report --json --by host ./*.csv >all.json
	for host in web1 web2 db calm; do
		alike "$(jq -c ".groups[] | select(.name == \"$host\") | [.cpu_seconds, .exits]" all.json)" \
			"$(gossip-bpf report --json $host.csv | jq -c '[.cpu_seconds, .exits]')"
	done
}

@test "check and ps name the host, and what takes one host says so" {
	fails 'db: *SIGABRT' calm.csv db.csv --no-crashes
	same "$(gossip-bpf ps --json --failed ./*.csv | jq -r '[.processes[].host] | unique | join(" ")')" 'db web1 web2'
	for command in top export; do
		run -1 gossip-bpf $command calm.csv db.csv
		holds "$output" "this takes one host's files"
	done
}

@test "redacted, the hosts are still apart, under other names" {
	run -0 gossip-bpf report --redact ./*.csv
	holds "$output" 'on 2 of 4 hosts, all on 7.3: host3, host4'
	lacks "$output" web1
}
