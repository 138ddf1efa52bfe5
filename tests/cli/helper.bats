#!/usr/bin/env bats
# The process that names stacks: what it may do, and what happens when it fails.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

helper() {
	pgrep -P "$recorder" -x gossip-stacks
}

has_stacks() {
	[ "$(grep -c ' | main ' out.csv)" -ge "$1" ]
}

# crash WAY: returns once its stack is in the file.
crash() {
	local before

	before=$(grep -c ' | main ' out.csv || true)
	"${@:2}" crasher "$1" 2>/dev/null || true
	eventually has_stacks $((before + 1))
}

@test "it starts at the first crash, with no privilege, no file and no environment" {
	SECRET=1 start_recorder out.csv -x
	workload exit 1 || true
	await_sample
	run ! helper
	crash fault
	cd "/proc/$(helper)"
	holds "$(xargs <status)" 'CapPrm: 0000000000000000 CapEff: 0000000000000000*NoNewPrivs: 1 Seccomp: 2'
	holds "$(xargs <limits)" 'Max cpu time 300 *Max core file size 0 0 *Max address space 2147483648 '
	same "$(ls fd) $(readlink cwd) $(<oom_score_adj)" '0 / 1000'
	run ! grep -E 'crasher|debug' maps
	run ! grep SECRET environ
}

@test "once confined, it opens nothing, and a crash that comes again does not need it" {
	RECORDER='strace -D -f -o trace gossip-bpf' start_recorder out.csv -x
	crash null_to_libc
	pid=$(helper)
	for _ in 1 2 3; do crash null_to_libc; done
	stop_recorder
	sed -n "/^$pid .*PR_SET_SECCOMP/,\$p" trace | grep "^$pid " >confined
	same "$(grep -c 'recvfrom(' confined)" 2
	run ! grep -E '(open|socket|connect|write).*= [0-9]' confined
}

@test "each user gets a new one" {
	start_recorder out.csv -x
	crash fault
	first=$(helper)
	crash fault as_nobody
	[ "$(helper)" != "$first" ]
	stop_recorder
}

@test "its death costs the recording nothing, and asks for no stack" {
	start_recorder out.csv -x
	crash fault
	pid=$(helper)
	kill -SEGV "$pid"
	await_sample
	crash inlined
	stop_recorder
	open_recording out.csv
	same "$(<out.csv.status) $(query "SELECT Signal, Core, Stack FROM exits WHERE PID = $pid")" '0 SIGSEGV 0 -'
}

@test "while it hangs, samples go on, and the exit row comes without its stack, which is counted" {
	start_recorder out.csv -x --prometheus metrics
	crash fault
	kill -STOP "$(helper)"
	crasher inlined || true
	sh -c 'workload name unrelated; :'
	eventually grep -q ',unrelated,.*,exit,' out.csv
	same "$(grep -c ',crasher,.*,exit,' out.csv)" 1
	stop_recorder
	open_recording out.csv
	same "$(exit_of crasher 'count(*), count(Stack)') $(<out.csv.status)" '2 1 0'
	holds "$(<out.csv.log)" 'without a stack: 1'
	holds "$(<metrics)" 'gossip_missing_stacks_total 1'
	same "$(gossip-bpf report --json out.csv | jq .missing_stacks)" 1
	run ! pgrep -x gossip-stacks
}

@test "a program with damaged tables still gets its exit row" {
	read -r offset size < <(readelf -SW "$BUILD/crasher" | sed 's/.*\] //' | awk '$1 == ".debug_info" { print $4, $5 }')
	for seed in 1 2 3 4 5 6; do
		cp "$BUILD/crasher" "app$seed"
		# From its debug information to its section headers, which the kernel does not need.
		python3 -c "
import random
random.seed($seed)
with open('app$seed', 'r+b') as file:
    end = file.seek(0, 2)
    for _ in range(0x$size // 20):
        file.seek(random.randrange(0x$offset, end))
        file.write(random.randbytes(1))"
	done
	# shellcheck disable=SC2016
	run -0 gossip-bpf -x --backend bpf -- sh -c 'for app in ./app?; do $app inlined; done; crasher fault; :'
	open_recording output.csv
	same "$(query "SELECT count(*) FROM exits WHERE Signal = 'SIGSEGV'")" 7
	holds "$(exit_of crasher Stack)" 'fault (crasher'
}

@test "in a storm of crashes, stacks give way and are counted, and exit rows do not" {
	start_recorder out.csv -x
	kill -STOP "$recorder"
	workload repeat 3000 0 name doomed segv >/dev/null
	kill -CONT "$recorder"
	stop_recorder
	open_recording out.csv
	same "$(exit_of doomed 'count(*)') $(<out.csv.status)" '3000 0'
	between "$(exit_of doomed 'count(Stack)')" 50 2000
	same "$(gossip-bpf report --json out.csv | jq .missing_stacks)" "$(exit_of doomed 'sum(Stack IS NULL)')"
}
