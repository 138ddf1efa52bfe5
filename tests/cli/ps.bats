#!/usr/bin/env bats
# `ps`: a recording's processes, one line each.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >job.sh <<-'EOF'
		workload name steady ready steady.pid touch 40 await over &
		for ms in 30 120 60; do workload name compile burn $ms; done
		(workload name daemon sleep 300 &)
		cat no-such-key
		workload name sleeper sleep 400
		crasher fail_assertion
		workload name "$(printf 'odd\033[2J,"')" exit 1
		touch over; wait
	EOF
	gossip-bpf -q --stderr --cmdline --backend bpf -i 0.1 -o job.csv -- sh job.sh 2>/dev/null
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# listed FILTER OPTION...: jq's filter on the list of processes.
listed() {
	gossip-bpf ps --json job.csv "${@:2}" | jq -c ".processes | $1"
}

@test "every process has one line, with the figures of its rows" {
	open_recording job.csv
	same "$(gossip-bpf ps job.csv | awk 'NR > 1 { print $1 }' | xargs)" \
		"$(query 'SELECT PID FROM exits ORDER BY Start_Time' | xargs)"
	same "$(listed '.[] | select(.comm == "steady") | [.pid, .ppid, (.start_time, .end_time, .cpu_seconds | . * 1e6 | round), .peak_rss_kb, .exit_code, .program] | join(" ")')" \
		"\"$(exit_of steady 'PID, PPID, CAST(round(Start_Time * 1e6) AS INT), CAST(round(Time * 1e6) AS INT), (Runtime_ns + 500) / 1000, max(Peak_Rss, (SELECT max(Rss) FROM live WHERE Comm = exits.Comm)), Exit_Code, Program')\""
	same "$(listed '[.[].cpu_seconds] | add * 1e6 | round')" "$(gossip-bpf report --json job.csv | jq '.cpu_seconds * 1e6 | round')"
}

@test "the slowest compiles, in one command" {
	same "$(listed 'map(.cpu_seconds * 100 / 3 | floor)' --comm compile --sort cpu --top 2)" '[4,2]'
	same "$(listed 'map(.comm)' --sort rss --top 1) $(listed 'map(.comm)' --sort duration --top 2)" '["steady"] ["sh","steady"]'
}

@test "--failed gives those that ended badly, and --long their arguments, stack and last words" {
	same "$(listed 'map([.exit_code, .signal])' --failed)" '[[1,null],[null,"SIGABRT"],[1,null]]'
	(umask 022 && gossip-bpf ps job.csv --failed --long >long)
	holds "$(<long)" 'exit code 1*arguments: *cat no-such-key*last words: *No such file*SIGABRT*stack:*fail_assertion (crasher+0x'
	holds "$(<long)" 'odd\\x1b\[2J,"'
	same "$(stat -c %a long)" 600
	lacks "$(gossip-bpf ps job.csv)" no-such-key
}

@test "--at gives those alive at that moment, with their figures then" {
	open_recording job.csv
	moment=$(query "SELECT printf('@%.6f', Time - 0.001) FROM exits WHERE Comm = 'compile' ORDER BY Time LIMIT 1 OFFSET 1")
	same "$(listed 'map(.comm | sub("workload"; "compile"))' --at "$moment")" '["sh","steady","compile"]'
	same "$(listed 'map(.exit_code)' --at "$moment")" '[0,0,0]'
	between "$(listed 'first.cpu_seconds' --at "$moment")" 0 "$(listed 'first.cpu_seconds - 0.0001')"
	same "$(listed 'map(.end_time)' --until "$moment" --comm steady)" '[null]'
}

@test "--tree shows who started whom, an orphan too, and the ancestors of those that are chosen" {
	same "$(listed 'map(select(.comm == "daemon" or .comm == "sleeper") | .depth)' --tree)" '[2,1]'
	run -0 gossip-bpf ps job.csv --tree --comm daemon
	same "${#lines[@]}" 4
	column=${lines[0]%%PROGRAM*}
	holds "${lines[1]:${#column}}|${lines[2]:${#column}}|${lines[3]:${#column}}" 'job.sh*|  job.sh*|    workload \[daemon\]'
}

@test "every run of a service, and a pipe that closes" {
	synthetic many.csv 3000 5
	same "$(gossip-bpf ps many.csv --service thumbd | grep -c 'thumbd  *thumbd.service  *SIGSEGV$')" 600
	same "$(gossip-bpf ps many.csv --sort cpu --top 3)" "$(gossip-bpf ps many.csv --sort cpu --top 3 --tree)"
	same "$(gossip-bpf ps many.csv 2>&1 | head -n 1 | xargs)" 'PID PPID START DURATION CPU WAIT PEAK RSS READS DIRTIED PROGRAM SERVICE ENDING'
	run -1 bash -c 'gossip-bpf ps many.csv >/dev/full'
}

@test "older and plainer recordings give what they have" {
	for file in "$ROOT"/tests/data/{format-1-extended.csv,format-3.csv}; do
		same "$(gossip-bpf ps --json "$file" | jq '[.processes[] | select(.end_time)] | length')" "$(grep -c ,exit, "$file")"
	done
	run -0 gossip-bpf ps --json "$ROOT/tests/data/original-leak.csv" -p 15721
	same "$(jq -c '.processes | map([.pid, .start_time, .ppid, .peak_rss_kb > 1000])' <<<"$output")" '[[15721,null,null,true]]'
	run -1 gossip-bpf ps --failed "$ROOT/tests/data/format-1.csv"
	holds "$output" "needs the CSV's full recording"
}
