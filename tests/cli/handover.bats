#!/usr/bin/env bats
# `export --format recording` and `tables`, and --redact. integration/tables.bats loads the tables.
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir SECRET-folder
	cp "$BUILD/workload" SECRET-folder/app
	printf '#!/bin/sh\necho SECRET-words >&2; exit 3\n' >SECRET-folder/fail.sh
	chmod +x SECRET-folder/fail.sh
	unshare --uts sh -c 'echo SECRET-host >/proc/sys/kernel/hostname &&
		gossip-bpf -qx --backend bpf --cmdline --stderr -i 0.1 -o SECRET.csv -- sh -c "
			SECRET-folder/app burn 200 ready SECRET-argument segv; SECRET-folder/fail.sh; sleep 0.3"' 2>/dev/null
	synthetic long.csv 2400 12 eventful
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

essence() {
	gossip-bpf report --json "$@" | jq -c '[.exits, .cpu_seconds, .machine.busy_seconds, .lost,
		(.crashes, .crash_loops, .kernel_errors | map([.program, .count, .exits, .last_time])),
		(.groups | map([.name, .cpu_seconds, .peak_rss_kb, .crashes]))]'
}

@test "a cut says what report says of that range, and is whole" {
	for range in '--since +100s --until +500s' '--until +90s' '--since -200s' '--since +250s --until +350s'; do
		read -ra words <<<"$range"
		rm -f cut.csv.gz
		gossip-bpf export --format recording long.csv "${words[@]}" -o cut.csv.gz
		alike "$(essence cut.csv.gz)" "$(essence long.csv "${words[@]}")"
		lacks "$(gossip-bpf report cut.csv.gz)" 'no end row'
	done
}

@test "a cut by a filter holds nothing else, and says that it was filtered" {
	gossip-bpf export --format recording SECRET.csv --comm app -o app.csv
	open_recording app.csv
	same "$(query 'SELECT DISTINCT Program FROM rows WHERE PID IS NOT NULL')" app
	holds "$(gossip-bpf report app.csv)" 'Recorded with the filter*app: SIGSEGV'
	same "$(stat -c %a app.csv)" 600
	run -1 gossip-bpf export --format recording SECRET.csv -o app.csv
	holds "$output" 'would be lost'
}

@test "--redact leaves no argument, last words, folder, user or host, and keeps the answer" {
	same "$(grep -o 'SECRET-[a-z]*' SECRET.csv | sort -u | xargs)" 'SECRET-argument SECRET-folder SECRET-host SECRET-words'
	mkdir shared
	gossip-bpf export --redact --format recording SECRET.csv -o shared/cut.csv
	gossip-bpf export --redact --format tables SECRET.csv -o shared/tables
	gossip-bpf export --redact SECRET.csv -o shared/trace.json
	gossip-bpf report --redact SECRET.csv --json --html shared/page.html >shared/report.json
	gossip-bpf report --redact SECRET.csv --by user --comm 'SECRET*' --comm app >shared/report.txt
	run -1 grep -r -e SECRET -e "$BATS_FILE_TMPDIR" shared
	lacks "$(<shared/report.txt)" root
	alike "$(essence shared/cut.csv)" "$(essence SECRET.csv)"
	holds "$(gossip-bpf report shared/cut.csv)" 'app: SIGSEGV*in step_segv'
}

@test "the tables lose no cell of a process or of the machine" {
	gossip-bpf export --format tables SECRET.csv -o tables
	python3 - <<-'EOF'
		import csv
		rows = list(csv.DictReader(open("SECRET.csv")))
		for event, table in ("live", "live"), ("exit", "exits"), ("machine", "machine"):
		    own = [row for row in rows if row["Event"] == event]
		    written = list(csv.DictReader(open(f"tables/{table}.csv")))
		    used = {name.lstrip("# ") for row in own for name in row if row[name]}
		    assert len(written) == len(own) > 0, table
		    lost = used - set(written[0]) - {"Event", "Lost", "Row_Count", "Resource_Rows", "Last_Mark", "Last_Crash"}
		    assert not lost, (table, lost)
	EOF
}
