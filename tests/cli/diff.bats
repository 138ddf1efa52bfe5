#!/usr/bin/env bats
# `diff`, and `check --baseline`, which is the same comparison.
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

job() {
	gossip-bpf -qx --backend bpf -i 0.1 -o "$1" -- sh -c "$2; true" 2>/dev/null
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir old new
	for name in app idle tool; do cp "$BUILD/workload" "old/$name" && cp "$BUILD/workload" "new/$name"; done
	job old.csv 'old/app burn 400 touch 40; old/idle touch 20; old/tool abort'
	job again.csv 'new/app burn 400 touch 40; new/idle touch 20; new/tool abort'
	job new.csv 'new/app burn 800 touch 50 segv; new/idle touch 20; sleep 0'
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# service SECONDS TICKS-A-SECOND [TICKS-FROM-THE-MIDDLE]: a 26-column recording of one process.
service() {
	head -n 1 old.csv | cut -d, -f1-26
	awk -v seconds="$1" -v ticks="$2" -v later="${3:-$2}" 'BEGIN {
		for (i = 0; i <= seconds; i++) {
			used += i > seconds / 2 ? later : ticks
			printf "%d,1,7,server,9000,8000,,,,,,,,,,,,,,,,,,,%d,2026-01-01 00:%02d:%02d +0000\n", 100000 + i * 100, used, i / 60, i % 60
		}
	}'
}

changes() {
	gossip-bpf diff --json "$@" | jq -r '[.changes[] | select(.measure != "wait_seconds") | "\(.program) \(.measure)"] | join(",")'
}

@test "the same job in another folder has not changed, and it says what it took for noise" {
	run -0 gossip-bpf diff old.csv again.csv
	holds "$output" 'Nothing changed*by total*Taken for noise: CPU time within 12% or 100 ms; peak RSS within 10%'
}

@test "it finds what grew, what came and went, and which findings are new or gone" {
	same "$(changes old.csv new.csv | tr , '\n' | sort | xargs)" 'app cpu_seconds app peak_rss_kb'
	run -1 gossip-bpf diff --json old.csv new.csv
	near "$(jq '.changes[] | select(.measure == "cpu_seconds") | .new - .old' <<<"$output")" 0.4 25
	near "$(jq '.changes[] | select(.measure == "peak_rss_kb") | .new - .old' <<<"$output")" 10240 10
	same "$(jq -c '[.new_programs, .gone_programs, .new_findings, .gone_findings | map(.program)]' <<<"$output")" \
		'[["sleep"],["tool"],["app"],["tool"]]'
	run -1 gossip-bpf diff old.csv new.csv
	holds "$output" 'New findings*app: SIGSEGV*Changed*app *peak RSS*+2?%*Came*sleep*Went*tool*Findings that are gone*tool: SIGABRT'
}

@test "a script that grew is not hidden by a larger one of the same interpreter" {
	echo 'kept = b"x" * 200_000_000' >big.py
	echo 'import sys; kept = b"x" * int(sys.argv[1]) * 1_000_000' >worker.py
	job small.csv '/usr/bin/python3 big.py; /usr/bin/python3 worker.py 20'
	job grown.csv '/usr/bin/python3 big.py; /usr/bin/python3 worker.py 110'
	fails 'worker.py: peak RSS grew' grown.csv --baseline small.csv
}

@test "what outlives the recordings is compared by rate" {
	service 10 30 >short.csv
	service 20 30 >long.csv
	service 20 40 >busier.csv
	run -0 gossip-bpf diff short.csv long.csv
	holds "$output" 'Compared by rate*Not compared*waiting'
	run -1 gossip-bpf diff short.csv busier.csv
	holds "$output" 'server *CPU time *30.0% of a CPU *40.0% of a CPU *+33%'
}

@test "a service that is recorded for twice as long passes its baseline" {
	synthetic ten.csv 100 3
	synthetic twenty.csv 200 3
	passes twenty.csv --baseline ten.csv
}

@test "one recording is compared with itself, before and after a time" {
	service 60 20 50 >deploy.csv
	same "$(changes deploy.csv --at 00:00:30.5)" 'server cpu_seconds'
	same "$(changes - --at 00:00:30.5 <deploy.csv)" 'server cpu_seconds'
	run -0 gossip-bpf diff 'deploy.c*' --old-until +10s --new-since +10s --new-until +20s
	run -2 gossip-bpf diff deploy.csv
	holds "$output" '--at TIME'
}

@test "a burst is too uneven to be a change, and is said to be" {
	service 20 0 | awk -F, -v OFS=, 'NR > 5 { $25 = 50 } 1' >burst.csv
	service 20 0 | awk -F, -v OFS=, 'NR > 5 { $25 = 90 } 1' >longer-burst.csv
	run -0 gossip-bpf diff burst.csv longer-burst.csv
	holds "$output" 'Too uneven to tell without a longer recording: CPU time of server.'
}

@test "the page draws both, keeps names as text, and replaces no recording" {
	sed 's/,app,/,<b>,/g' old.csv >odd-old.csv
	sed 's/,app,/,<b>,/g' new.csv >odd-new.csv
	run -1 gossip-bpf diff odd-old.csv odd-new.csv --html page.html
	holds "$(<page.html)" '&#60;b&#62;: CPU time*class="line old"*class="line new"'
	lacks "$(<page.html)" '<b>'
	run -2 gossip-bpf diff old.csv new.csv --html old.csv
	run -2 gossip-bpf diff old.csv missing.csv
}
