#!/usr/bin/env bats
# What a recording says that it measured, and the verdicts that it cannot support.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

wrap() {
	gossip-bpf -qx --backend bpf "$@"
}

# measured OPTION...
measured() {
	gossip-bpf -qxn 1 "$@"
	open_recording output.csv
	query "SELECT Measured FROM rows WHERE Measured NOT NULL"
}

# rotate NEW-NAME
rotate() {
	await_sample
	mv "$recording" "$1"
	kill -USR1 "$recorder"
	eventually has_lines "$recording" 2
}

@test "the start row says what is recorded, and what is left out" {
	same "$(measured --backend bpf)" 'live exits causes times cpu cpu-split rss peaks pss sharing stacks last-words io wait switches files zombies machine hangs threads deadlocks taint kernel-log resources cgroups pid-namespace'
	holds "$(measured --backend proc --no-smaps)" 'live times cpu cpu-split rss peaks'
	lacks "$(measured --backend proc --no-smaps)" pss
	holds "$(measured --no-exits --cmdline --kthreads --max-age 5)" 'live times*cmdline kthreads*max-age'
	holds "$(measured -p $$ --comm '*' --user 0 --cgroup /)" 'only-pids only-comm only-user only-cgroup'
	holds "$(measured -- true)" 'command only-command'
	lacks "$(measured --all -- true)" only
	lacks "$(measured --no-stacks)" stacks
}

@test "the end row says why the run ended, and counts its rows" {
	wrap -n 2 -i 0 -o num-samples.csv
	wrap -o command.csv -- true
	start_recorder interrupt.csv -x
	stop_recorder
	for reason in num-samples command interrupt; do
		open_recording $reason.csv
		same "$(query "SELECT End_Reason, Row_Count FROM rows WHERE Event = 'end'")" \
			"$reason $(query 'SELECT count(PID) FROM rows')"
	done
}

@test "each rotated part begins with a part row, and one that is left out is missed" {
	start_recorder out.csv -x
	rotate out.csv.2
	run ! workload name lost-crash segv
	rotate out.csv.1
	stop_recorder
	open_recording out.csv.2
	words=$(query "SELECT Measured FROM rows WHERE Event = 'start'")
	open_recording out.csv
	alike "$(query 'SELECT Event, Measured FROM rows LIMIT 1')" "part $words"

	fails lost-crash out.csv out.csv.1 out.csv.2 --no-crashes
	unjudged 'rows missing' out.csv out.csv.2 --no-crashes
	holds "$(gossip-bpf report out.csv out.csv.2)" 'Rows are missing'
	unjudged 'no start row' out.csv --no-crashes
	for part in out.csv out.csv.2; do grep -v ',part,' $part | cut -d, -f 1-59 >old-$part; done
	unjudged 'rows missing' old-out.csv old-out.csv.2 --no-crashes
}

@test "a small early sample does not vouch for the PSS of a later peak" {
	wrap -i 100 -- workload sleep 100 touch 300
	unjudged 'reached an RSS of 30?.? MB' output.csv --max-pss 50M
	fails 'peaked at' output.csv --max-rss 50M
}

@test "exit rows without memory, CPU time or a cause support no rule that needs them" {
	wrap -- workload sleep 50 touch 100 burn 50
	set_cells output.csv exit '' Rss Anonymous Swap Vss Peak_Rss >no-memory.csv
	unjudged 'peak RSS of workload was not measured' no-memory.csv --max-rss 50M
	passes no-memory.csv --max-cpu 9 --no-crashes
	set_cells output.csv exit '' Total_Process_Time Runtime_ns User_ns System_ns >no-cpu.csv
	unjudged 'CPU time of workload was not measured' no-cpu.csv --max-cpu 9
	passes no-cpu.csv --max-rss 1G
	set_cells output.csv exit '' Cause >no-cause.csv
	unjudged 'do not say how' no-cause.csv --no-oom

	wrap -- workload repeat 6 0 name worker segv
	set_cells output.csv exit '' Cause >no-cause.csv
	fails 'worker: 6 runs' no-cause.csv --no-crash-loops
}

@test "three samples, or memory that may not be read, rule out no leak" {
	wrap -n 3 -i 0.05
	unjudged 'too short to show a leak' output.csv --no-leaks
	start secret
	# With stacks it keeps CAP_PERFMON, which newer kernels accept for smaps_rollup.
	as_nobody --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon \
		gossip-bpf -qx --backend bpf --no-stacks -n 8 -i 0.3 -p "$(<secret.pid)" -o - >unread.csv
	passes unread.csv --no-crashes
	unjudged 'memory was not read' unread.csv --no-leaks
}

@test "zeroes over a crash leave the rest readable, and no rule passes" {
	wrap -i 0.05 -- sh -c 'sleep 0.2; workload name victim segv; sleep 0.2; true'
	IFS=: read -r offset row < <(grep -b ',victim,.*,exit,' output.csv)
	exits=$(gossip-bpf report --json output.csv | jq .exits)
	dd if=/dev/zero of=output.csv bs=1 seek="$offset" count=$((${#row} + 1)) conv=notrunc
	unjudged damaged output.csv --no-crashes
	same "$(gossip-bpf report --json output.csv | jq -c '[.exits, (.caveats[] | .[:13])]')" \
		"[$((exits - 1)),\"It is damaged\"]"
}

@test "junk between gzip members leaves the rest readable, and no rule passes" {
	wrap -o good.csv.gz -- true
	wrap -o bad.csv.gz -- workload name victim abort || true
	for junk in '\0\0\0\0' x; do
		(cat good.csv.gz && printf %b "$junk" && cat bad.csv.gz) >both.csv.gz
		fails victim both.csv.gz --no-crashes
		unjudged damaged both.csv.gz --no-oom
	done
}

# bats test_tags=slow
@test "a crash loop is found beside 16,000 programs that each ran once" {
	start_recorder out.csv -x
	for _ in 1 2 3 4 5; do
		workload repeat 1 0 name looper segv
		workload repeat 3200 0 name-by-pid exit 1
	done
	stop_recorder
	between "$(gossip-bpf report --json out.csv | jq '.programs | length')" 16000 16100
	fails 'looper: 5 runs' out.csv --no-crash-loops
	holds "$(cat out.csv.log)" 'looper: 5 runs'
}

@test "a recording that ends before its command cannot judge it" {
	run -139 gossip-bpf -x --backend bpf -n 2 -i 0.01 -- workload sleep 500 segv
	holds "$output" 'ended before its command did'
	unjudged 'ended before its command' output.csv --no-crashes
	cut -d, -f 1-59 output.csv >format-1.csv
	unjudged 'ended before its command' format-1.csv --no-crashes
}

@test "a peak before an exec is named once, though a sample saw it too" {
	wrap -i 0.05 -- workload touch 100 free sleep 300 exec true
	fails 'workload (*) peaked' output.csv --max-rss 50M
	same "$(grep -c peaked <<<"$output")" 1
}

@test "every view names its filter" {
	start bystander
	run -0 gossip-bpf -x --backend bpf --comm 'by*' -n 1
	holds "$output" 'Filtered by --comm by\*'
	passes output.csv --no-crashes
	holds "$output" 'filter --comm'
	holds "$(gossip-bpf export output.csv | jq .otherData.filter)" --comm
	holds "$(gossip-bpf top -n 1 -i 0 --comm 'by*')" 'only --comm by'
	holds "$(gossip-bpf mem --comm 'by*')" 'with --comm by'

	wrap -- sh -c 'workload name crasher segv; true'
	for form in '' --json '--html -'; do
		# shellcheck disable=SC2086
		holds "$(gossip-bpf report --comm sh $form output.csv)" 'Filtered by --comm sh'
	done
	lacks "$(gossip-bpf report --comm sh --html - output.csv)" 'card good'
}

@test "without exits, the page says that it cannot show crashes" {
	wrap --no-exits -n 2 -i 0
	run -0 gossip-bpf report --html - output.csv
	holds "$output" 'What this recording lacks*cannot show crashes'
	lacks "$output" 'card good'
}

@test "a recorder that sees only a part of its /proc says so" {
	run -0 unshare --pid --fork gossip-bpf -qxn 1 --backend bpf
	holds "$output" 'warning: /proc shows more than this PID namespace'
	holds "$(gossip-bpf report output.csv)" 'only the recorder?s own PID namespace'
	unjudged 'only part of its /proc' output.csv --no-crashes
	run -0 unshare --pid --fork gossip-bpf -qx --backend bpf -- true
	same "$output" ''
	passes output.csv --no-crashes
}
