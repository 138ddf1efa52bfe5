#!/usr/bin/env bats
# The one reader: our files, the original's, and either as other programs save them.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for format in x q; do
		gossip-bpf -q$format --backend bpf -i 0.05 -o $format.csv -- \
			workload repeat 6 40 name worker touch 1 sleep 60 segv >/dev/null
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/[xq].csv "$ROOT"/tests/data/*.csv* .
}

report() {
	gossip-bpf report --json "$@"
}

# unchanged_by COMMAND...
unchanged_by() {
	for file in x.csv q.csv original-leak.csv; do
		"$@" <$file >saved
		alike "$(report saved)" "$(report $file)"
	done
}

# refused TEXT FILE...
refused() {
	run -1 report "${@:2}"
	holds "$output" "$1"
	same "${#lines[@]}" 1
}

@test "gzip and standard input" {
	unchanged_by gzip
	alike "$(gzip <x.csv | report -)" "$(report x.csv)"
}

@test "line ends, a byte-order mark, a title and empty rows" {
	unchanged_by sed 's/$/\r/'
	unchanged_by tr '\n' '\r'
	unchanged_by sed '1s/^/\xef\xbb\xbf/'
	unchanged_by sed '1i Nightly run, box 7\n'
	unchanged_by sed 'G; 5a ,,,,'
	unchanged_by head -c -1
}

@test "other separators, quotes, letter case and decimal commas" {
	unchanged_by tr , '\t'
	unchanged_by sed 's/,/, /g'
	unchanged_by sed -E 's/,/;/g; s/\.([0-9]{4,6};)/,\1/g'
	unchanged_by sed 's/,/","/g; s/.*/"&"/'
	unchanged_by sed '1s/.*/\U&/; 1s/^# //'
	unchanged_by sed 's/$/,,/'
}

@test "columns and events of a later release are passed over" {
	sed '1s/$/,Future/; 1!s/$/,7/; /,live,1,/{p; s/,live,/,nap,/}' x.csv >later.csv
	alike "$(report later.csv 2>warning)" "$(report x.csv)"
	holds "$(cat warning)" 'skipping rows whose Event'
	sed '/,worker,/s/,exit,/,exot,/' format-1-extended.csv >garbled.csv
	unjudged 'rows missing' garbled.csv --no-crashes
}

@test "a torn last row is left out, wherever it was torn" {
	sed -i '$d' x.csv
	for file in x.csv q.csv; do
		sed '$d' $file >whole.csv
		for bytes in 3 9 30 70; do
			head -c -$bytes $file >torn.csv
			truncate -s +200000 torn.csv
			alike "$(report torn.csv | jq 'del(.caveats)')" "$(report whole.csv | jq 'del(.caveats)')"
			holds "$(report torn.csv)" 'last row is torn'
		done
	done
	gzip <x.csv | head -c -60 >torn.csv.gz
	holds "$(report torn.csv.gz)" 'last row is torn'
}

@test "rotated parts are one recording, in whatever order they are named" {
	for file in x.csv q.csv; do
		cut=$(awk -F, 'NR > 12 && $1 != previous { print NR; exit } { previous = $1 }' $file)
		head -n $((cut - 1)) $file | gzip >out.csv.1.gz
		sed -n "1p; $cut,\$p" $file >out.csv
		alike "$(report out.csv out.csv.1.gz)" "$(report $file)"
		alike "$(zcat -f out.csv.1.gz out.csv | report -)" "$(report $file)"
	done
	refused 'begin with the same sample' x.csv x.csv
}

@test "the original's rows of 28, 27 and 26 values read alike" {
	same "$(report original-leak.csv | jq -c '[.samples, (.leaks[] | .pid, (.kb_per_second / 8 | round))]')" \
		'[30,15721,128]'
	same "$(head -n 2 original-leak.csv | report - | jq '.programs[0].peak_uss_kb')" 1132
	for dropped in 17 7,17; do
		(head -n 1 original-leak.csv && tail -n +2 original-leak.csv |
			cut -d, --complement -f $dropped) >older.csv
		alike "$(report older.csv)" "$(report original-leak.csv)"
	done
}

@test "the original's unquoted names are all read" {
	report original-odd-names.csv >report.json
	same "$(jq -c '[.samples, ([.programs[].processes] | add)]' report.json)" '[3,12]'
	for pair in '16021 com,ma' '16023 "leadquote' $'16024 new\nline'; do
		same "$(report original-odd-names.csv -p "${pair% *}" | jq -r '.programs[].comm')" "${pair#* }"
	done
}

@test "every recording of format 1 opens whole" {
	same "$(report format-1-extended.csv | jq -c '[.lost, .caveats, .crash_loops[0].exits]')" '[0,[],6]'
	same "$(report format-1.csv | jq -c '.programs[] | select(.comm == "worker") | .exits')" 6
}

@test "every recording with Measured opens whole" {
	same "$(report format-2.csv.1 format-2.csv | jq -c '[.lost, .exits, .crash_loops[0].exits, (.caveats | length)]')" \
		'[0,9,6,1]'
	holds "$(report format-2.csv.1 format-2.csv)" 'clock was stepped forward by 60 min'
	same "$(report format-3.csv | jq -c '.caveats, (.crash_loops[] | [.program, .service, .exits, .stack[-1].function, .message[-7:]])' | xargs)" \
		'[] [crasher,cart.service,5,_start,failed.] [check.sh,cart.service,5,null,rectory]'
	same "$(report format-3-machine.csv.gz | jq -c '[.caveats, .exits, (.machine.scarce[0] | .resource, .program)]')" \
		'[[],46,"memory","cc1"]'
	same "$(report format-3-kernel.csv.gz | jq -c '[.caveats, (.kernel_errors[0] | .message, .chain[-1]), (.hung | length)]')" \
		'[[],"oops in mishap_oops","test_oops",3]'
}

@test "a recording of format 4 opens whole" {
	same "$(report format-4.csv.gz | jq -c '[.lost, .exits, .samples, (.crash_loops | length)]')" '[0,92,24,7]'
	holds "$(gossip-bpf report format-4.csv.gz)" "billing.py (billing.service): 7 runs*KeyError: 'DATABASE_URL'"
}

@test "a recording of format 5 opens whole" {
	same "$(report format-5.csv.gz | jq -c '[.lost, .samples, .caveats, (.deadlocks[].threads | map(.name))]')" \
		'[0,32,[],["transfer","audit"]]'
}

@test "a recording of format 6 opens whole" {
	same "$(report format-6.csv.gz | jq -c '[.lost, .samples, .caveats, .hosts, (.disks | length), (.limits[] | .kind, .program)]')" \
		'[0,26,[],["(none)"],4,"cpu_quota","spinner"]'
}

@test "format 3's sparse row is a start row, and its Measured implies the words that it left out" {
	for file in format-3-{changed,failures}.csv; do
		same "$(grep -c ,sparse, "$file") $(grep -c ,start, "$file")" '1 0'
	done
	for file in format-3-{changed,stderr}.csv; do
		same "$(report "$file" | jq -c '[.caveats, .lost, .exits, (.crash_loops | map(.exits))]')" \
			'[[],0,18,[6]]'
	done
	holds "$(gossip-bpf ps --at +3 format-3-changed.csv)" sleeper
	same "$(report format-3-failures.csv | jq -c '[(.caveats | length), (.crash_loops | map(.exits))]')" '[1,[6]]'
	fails SIGSEGV format-3-failures.csv --no-crashes
	holds "$(gossip-bpf ps --failed --long format-3-stderr.csv)" "can't open 'ledger.db'"
}

@test "the original's rows from Linux 4.19, its negative ticks, and its version 1.0.1" {
	(head -n 1 original-leak.csv && tail -n +2 original-leak.csv |
		cut -d, --complement -f 7-10,17,21) >older.csv
	alike "$(report older.csv)" "$(report original-leak.csv)"
	awk -F, -v OFS=, 'NR > 1 { $1 = sprintf("%.0f", $1 - 2147483000) } { print }' original-leak.csv >wrapped.csv
	alike "$(report wrapped.csv)" "$(report original-leak.csv)"
	(head -n 1 original-leak.csv | sed 's/Total_CPU_Time,CPU_Threads,//; s/Total_Process_Time,//' &&
		tail -n +2 original-leak.csv | cut -d, --complement -f 1,2,27) >oldest.csv
	same "$(report oldest.csv | jq -c '[.samples, .cpu_seconds, .leaks[].pid]')" '[30,null,15721]'
}

@test "small numbers as pandas saves them" {
	set_cells x.csv live 1.2e-05 Age >saved.csv
	alike "$(report saved.csv)" "$(report x.csv)"
}

@test "1,100 parts with 1,024 descriptors, some of them empty" {
	mkdir parts
	head -n 1 original-leak.csv >parts/header-only
	touch parts/empty
	gzip </dev/null >parts/empty.gz
	awk -F, -v OFS=, 'NR == 1 { header = $0 } NR == 2 { for (i = 0; i < 1100; i++) {
		$1 = 200 * i; $NF = sprintf("2026-01-01 00:%02d:%02d +0000", i / 60, i % 60)
		print header "\n" $0 >"parts/" i; close("parts/" i) } }' original-leak.csv
	same "$(prlimit --nofile=1024 gossip-bpf report --json parts/* | jq -c '[.samples, .gaps]')" '[1100,0]'
}

@test "parts of separate boots go by logrotate's numbers, not by a clock that went back" {
	cp x.csv log.csv.1
	sed 's/,2026-12-25 /,2026-12-24 /; s/,17982328/,17981464/g' format-1-extended.csv >log.csv
	same "$(report log.csv log.csv.1 | jq -c '[.start_time, ([.crashes[].last_time] | min)]')" \
		"[$(report x.csv | jq .start_time),$(report log.csv | jq '.crashes[0].last_time')]"
}

@test "what cannot be read is refused, with the line and the cause" {
	sed '3s/^[0-9]*/1.2E+11/' q.csv >bad.csv
	refused "line 3: Total_CPU_Time is '1.2E+11'" bad.csv
	sed '3s|[^,]*$|12/25/2026 17:07|' q.csv >bad.csv
	refused 'line 3: Timestamp' bad.csv
	sed '3s/,[^,]*$//' x.csv >bad.csv
	refused "line 3: the header has $(gossip-bpf --list-columns | wc -l) cells, but this row" bad.csv
	cut -d, --complement -f 6 x.csv >bad.csv
	refused 'line 1: the header lacks Pss' bad.csv
	(head -n 1 x.csv && tail -n +2 x.csv | sort -t, -k 4,4 -s) >bad.csv
	refused 'were the rows sorted' bad.csv
	iconv -t UTF-16 x.csv >bad.csv
	refused UTF-16 bad.csv
	refused 'is not a recording' "$ROOT/LICENSE"
	refused 'it is empty' /dev/null
	refused 'No such file' missing.csv
	refused 'Is a directory' .
}

@test "a line past the limit is refused at once" {
	run -1 bash -c "{ head -n 1 x.csv; tr '\0' x </dev/zero; } | gossip-bpf report -"
	holds "$output" 'line 2: longer than the limit of 65536 bytes'
}
