#!/usr/bin/env bats
# `report --html`, in a real browser. Each test makes a page, and page.mjs drives it.
load ../lib/common

# drive NAME [JSON-FILE]: runs that scene of page.mjs on page.html.
drive() {
	node "$ROOT/tests/integration/page.mjs" "$@"
}

setup_file() {
	export HOURS=$BATS_FILE_TMPDIR/hours.csv
	# Too much for a page, so its samples are merged.
	synthetic "$HOURS" 10800 200
	gossip-bpf report "$HOURS" --top 3 --html "$BATS_FILE_TMPDIR/hours.html"
}

hours() {
	ln -s "$BATS_FILE_TMPDIR/hours.html" page.html
}

@test "names stay text, and a program's runs have their endings and stacks" {
	gossip-bpf -qx --backend bpf -i 0.05 -- sh -c "
		workload repeat 6 20 name '</script>' burn 40 segv
		workload name '<img src=x>' touch 64 sleep 300" >/dev/null
	gossip-bpf report --by comm --html page.html output.csv
	between "$(stat -c %s page.html)" 10000 100000
	drive oddNames
}

@test "by mouse: dragging narrows it, all follows, and Back undoes it" {
	hours
	drive mouse
}

@test "typed times narrow it to the figures that report gives, second by second round a crash" {
	hours
	gossip-bpf report --json --since 00:29:30 --until 00:29:45 "$HOURS" >report.json
	drive typing report.json
}

# Fills the page's room for samples, names, runs and last words at once.
make_crowded_page() {
	synthetic crowded.csv 9000 150 changed
	awk -F, -v OFS=, '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at["Comm"] == "cc1" {
			$at["Program"] = $at["PID"] % 4001 "-a-job-with-a-name-as-long-as-a-path-or-a-test-case-can-be"
			if (int($at["PID"] / 4001) % 3 == 0) {
				$at["Exit_Code"] = 1
				$at["Stderr"] = "job " $at["PID"] ": cannot open its input"
			}
		}
		{ print }' crowded.csv | gossip-bpf report --top 3 --html crowded.html -
	between "$(stat -c %s crowded.html)" 6000000 10000000
}

@test "every link of a finding leads to it, with a chart in view, in Chromium and Firefox" {
	make_crowded_page
	for name in format-3 format-3-kernel format-3-machine; do
		gossip-bpf report --html $name.html "$ROOT"/tests/data/$name.csv*
	done
	xzcat "$ROOT/tests/data/corpus/service-postgres-disk.csv.xz" | gossip-bpf report --html failure.html -
	for browser in chrome firefox; do node "$ROOT/tests/integration/links.mjs" $browser ./*.html; done
}

# headings FILE OPTION...: report's findings, as the page's scene "agrees" lists them.
headings() {
	gossip-bpf report --top inf "$@" | awk '
		/^(CPU-bound|I\/O-bound|Short of memory|Slowed by)/ { print "What was scarce" }
		/^$/ { exit } /^[A-Z]/ { title = $0 } /^  [^ ]/ { print title }' | sort | jq -Rnc '[inputs]'
}

@test "for each program, and for ranges, it shows the findings that report does" {
	for name in format-3 format-3-kernel format-3-machine; do
		file=$(echo "$ROOT"/tests/data/$name.csv*)
		gossip-bpf report --top inf --html page.html "$file"
		half=$(gossip-bpf report --json "$file" | jq '.seconds / 2')
		{
			echo "[\"#until=$half\", $(headings "$file" --until "+${half}s")]"
			echo "[\"#since=%2B${half}s\", $(headings "$file" --since "+${half}s")]"
			# --comm also matches a Comm, so leave out a name that another program has as that.
			gossip-bpf report --json "$file" | jq -r '[.groups[].name][:12] - [.groups[] | select(.comm != .name).comm] | .[]' | while read -r program; do
				echo "[\"#program=$program\", $(headings "$file" --comm "$program")]"
			done
		} | jq -s . >views.json
		drive agrees views.json
	done
}

@test "a time is shown as typed, a bad one is explained, and nothing is lost on the way back" {
	hours
	drive keeping
}

@test "by keyboard alone" {
	hours
	drive keyboard
}

@test "on a touch screen of 390 px" {
	hours
	drive phone
}

@test "colours, leaks, lanes and --top tell the truth, and it says what it left out" {
	hours
	between "$(stat -c %s "$BATS_FILE_TMPDIR/hours.html")" 2000000 10000000
	drive honest
}

@test "each of a hundred crashes can be read, with its own time" {
	gossip-bpf -qx --backend bpf -i 0.5 -- sh -c \
		'workload repeat 101 5 name often segv; workload name once abort; true' &>/dev/null
	gossip-bpf report --html page.html output.csv
	gossip-bpf ps --json --failed output.csv | jq '[.processes[] | select(.signal)]' >crashes.json
	drive everyCrash crashes.json
}

# sample SECOND.HUNDREDTHS TICKS-USED: a row of the default format, from a machine with one CPU.
sample() {
	printf '%d,1,7,steady,900,800,,,,,,,,,,,,,,,,,,,%d,%s\n' "$((100000 + 10#${1/./}))" "$2" \
		"$(date -ud "@$((1767225600 + ${1%.*}))" '+%F %T %z')"
}

@test "no line crosses a gap, and a closing sample draws no spike" {
	gossip-bpf -qn 0 -o gap.csv
	for second in 0 1 2 3 4 5 605 606 607 608; do sample "$second.00" $((second * 50)); done >>gap.csv
	sample 608.01 $((608 * 50 + 3)) >>gap.csv
	gossip-bpf report --html page.html gap.csv
	drive gap
}

@test "one sample gives a chart, and format 1 a page" {
	gossip-bpf -qn 0 -o one.csv
	sample 0.00 5 >>one.csv
	gossip-bpf report --html page.html one.csv
	drive oneSample
	gossip-bpf report --html page.html "$ROOT/tests/data/format-1-extended.csv"
	drive everyChoice
}

@test "a long recording of many programs stays small, and keeps a one-sample peak" {
	gossip-bpf -qn 0 -o long.csv
	awk 'BEGIN {
		for (i = 0; i < 200000; i++) {
			stamp = sprintf("2026-01-%02d %02d:%02d:%02d +0000", 1 + i / 86400, i / 3600 % 24, i / 60 % 60, i % 60)
			kb = i == 77777 ? 900001 : 1000
			printf "%d,1,1,steady,%d,%d,,,,,,,,,,,,,,,,,,,%d,%s\n", i * 100, kb, kb, i, stamp
			if (i % 20 == 0) {
				name = sprintf("%0200d", i)
				gsub(/0/, "<", name)
				printf "%d,1,2,%d%s,500,,,,,,,,,,,,,,,,,,,,0.5000,%s\n", i * 100, i, name, stamp
			}
		}
	}' >>long.csv
	gossip-bpf report --html page.html long.csv
	between "$(stat -c %s page.html)" 10000 10000000
	drive peak
}

@test "the page never replaces its recording" {
	gossip-bpf -qn 1
	run -1 gossip-bpf report output.csv --html ./output.csv
	holds "$(head -n 1 output.csv)" Total_CPU_Time
}
