#!/usr/bin/env bats
# --since and --until, and the jumps by which a reader gets there.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gossip-bpf -qx --backend bpf -i 0.1 -o real.csv -- sh -c '
		workload name early burn 300; workload name first segv; sleep 0.5
		workload name border; workload name late burn 200; workload name second abort; sleep 0.3' 2>/dev/null
	synthetic long.csv 2400 12 eventful
	synthetic long.csv.gz 2400 12 eventful
	# As one member, so it can only be read from its start.
	gzip -1 <long.csv >whole.csv.gz
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

start_of() {
	open_recording real.csv
	printf '@%s' "$(exit_of "$1" 'printf("%.6f", Start_Time)')"
}

totals() {
	gossip-bpf report --json "$@" |
		jq -c '[.samples, .exits // 0, (.cpu_seconds, .machine.busy_seconds // 0 | . * 1e6 | round), ([.crashes[].count] | add // 0)]'
}

# halves_add_up TIME FILE...
halves_add_up() {
	jq -en --argjson whole "$(totals "${@:2}")" --argjson first "$(totals --until "$@")" \
		--argjson second "$(totals --since "$@")" \
		'$first[0] > 0 and $second[0] > 0 and ([$first, $second, ($whole | map(-.))] | transpose | all(add | fabs <= 1))' >/dev/null ||
		{ echo "they do not, at $*" && return 1; }
}

@test "a stretch has only what happened in it, in every reader" {
	border=$(start_of border)
	same "$(gossip-bpf report --json --by comm --since "$border" real.csv |
		jq -c '[[.crashes[].comm], any(.groups[]; .name == "early"), (.groups[] | select(.name == "late").cpu_seconds * 10 | round)]')" \
		'[["second"],false,2]'
	holds "$(gossip-bpf report --until "$border" real.csv)" 'Only the time from the start to*SIGSEGV*shows it as first'
	fails 'SIGSEGV' real.csv --until "$border" --no-crashes
	passes real.csv --since "$border" --no-crashes --expect-crash second --no-kernel-errors
	holds "$output" 'only the time from * to the end was judged'
	passes real.csv --since "$border" --max-cpu '*=0.25'
	fails early real.csv --max-cpu early=0.25
	unjudged 'goes on after --until' real.csv --until "$border" --no-leftovers
	same "$(gossip-bpf export --since "$border" real.csv | jq -c '[.traceEvents[] | select(.cat == "crash").name]')" \
		'["second: SIGABRT"]'
	holds "$(gossip-bpf report --since "$border" --html - real.csv)" 'Only the time from'
}

@test "two halves add up, in every format and from a pipe" {
	halves_add_up +0.25s real.csv
	halves_add_up "$(start_of late)" real.csv
	halves_add_up +10m long.csv.gz
	for file in format-1-extended.csv format-1.csv original-leak.csv format-3-machine.csv.gz; do
		halves_add_up -0.9s "$ROOT/tests/data/$file"
	done
	halves_add_up +0.7s "$ROOT"/tests/data/format-2.csv*
	alike "$(totals --since -0.5s - <real.csv)" "$(totals --since -0.5s real.csv)"
	alike "$(totals --since -0.5s <(cat real.csv))" "$(totals --since -0.5s real.csv)"
}

@test "a time that is outside, twice there, or no time is an error that helps" {
	for command in report 'check --no-crashes' export ps top; do
		# shellcheck disable=SC2086
		run ! gossip-bpf $command long.csv --since 05:00
		holds "$output" '--since 05:00 is outside the recording, which spans 2026-03-01 01:00:00 +0100 to 2026-03-01 01:39:59 +0000'
	done
	run -1 gossip-bpf report long.csv --since +9m --until +8m
	holds "$output" 'is not after'
	run -1 gossip-bpf report long.csv --since yesterday
	holds "$output" 'expected a time such as 03:12'
	synthetic days.csv 90000 1 default
	run -1 gossip-bpf ps days.csv --at 00:30
	holds "$output" "00:30 occurs twice*'2026-03-01 00:30:00 +0000' (+1800s) or '2026-03-02 00:30:00 +0000'"
	holds "$(gossip-bpf top days.csv --at '2026-03-02 00:30:00 +0000')" '03-02 00:30:00'
}

@test "a range that reaches past an edge has what there is, and check cannot judge it" {
	alike "$(totals real.csv --since -10m --until +5h)" "$(totals real.csv)"
	holds "$(gossip-bpf report real.csv --since -10m)" 'only a part of the time that was asked for'
	unjudged 'cannot judge' real.csv --no-oom --since -10m
}

@test "an exit just before summer time has the hour that date gave" {
	local at=$(($(date +%s) + 3))

	export TZ
	TZ="AAA0BBB,$(($(date -ud @$at +%-j) - 1))/$(date -ud @$at +%T),365/23"
	gossip-bpf -qx -i 10 -o summer.csv -- sh -c 'date +%H:%M >said; sleep 4'
	holds "$(gossip-bpf ps summer.csv --comm date)" " $(cut -c 1-3 said)??:"
	holds "$(tail -n 1 summer.csv)" ' +0100,'
}

@test "a change of zone is followed" {
	mkdir upper work
	env -u TZ unshare --mount sh -c 'mount -t overlay none -o lowerdir=/etc,upperdir=upper,workdir=work /etc &&
		ln -sfn /usr/share/zoneinfo/UTC /etc/localtime &&
		gossip-bpf -qx -i 0.5 -o zone.csv -- sh -c "ln -sfn /usr/share/zoneinfo/Asia/Tokyo /etc/localtime; sleep 2"'
	holds "$(tail -n 1 zone.csv)" ' +0900,'
}

@test "a jump gives what reading from the start gives, across runs, steps of the clock and zones" {
	for stretch in '--since 01:04 --until 01:06' '--since 01:09:50 --until 02:10:20' \
		'--since 02:19 --until 02:21' '--since 01:35' '--until 01:02'; do
		for command in 'report --json' 'ps --json' 'check --no-kernel-errors --no-crashes' 'top -n 2'; do
			read -ra words <<<"$command $stretch"
			expected=$(gossip-bpf "${words[@]}" whole.csv.gz || true)
			alike "$(gossip-bpf "${words[@]}" long.csv || true)" "$expected"
			alike "$(gossip-bpf "${words[@]}" long.csv.gz || true)" "$expected"
		done
	done
	alike "$(gossip-bpf ps --json --at 02:25 long.csv)" "$(gossip-bpf ps --json --at 02:25 whole.csv.gz)"
}

# bytes_read FILE ARGUMENT...
bytes_read() {
	strace -f -o trace -e trace=read -P "$1" gossip-bpf "${@:2}" "$1" >result 2>&1
	awk '{ sum += $NF } END { print sum }' trace
}

@test "a jump reads a small part of the file, in the default format too" {
	for format in -x default; do
		synthetic big.csv 9000 100 "$format"
		between "$(bytes_read big.csv top --at 01:30:00.1)" 1 $(($(stat -c %s big.csv) / 8))
		holds "$(<result)" '03-01 01:30:0[01]  CPU * 100 processes, 5 exits'
	done
	halves_add_up 01:30 big.csv
	rm big.csv
}

@test "damage far from a stretch does it no harm, and damage in it is an error or a caveat" {
	cp long.csv damaged.csv
	dd if=/dev/zero of=damaged.csv bs=4096 seek=3 count=1 conv=notrunc 2>/dev/null
	passes damaged.csv --since 01:01 --until 01:02 --no-crashes
	unjudged damaged damaged.csv --until 01:02 --no-crashes
	grep -v ',cc1,.*,exit,100,' long.csv >edited.csv
	unjudged 'rows missing' edited.csv --since 01:01:30 --until 01:02 --no-crashes
	passes edited.csv --since 01:02 --until 01:03 --no-crashes
	sed '/,live,100,/s/,live,/,live,x/' long.csv >edited.csv
	run -1 gossip-bpf report edited.csv --since 01:01:30 --until 01:02
	holds "$output" "edited.csv: line * Sample is 'x100'"
}

@test "a file that is still being written can be judged as far as its exits are in" {
	head -c 3000000 long.csv >growing.csv
	passes growing.csv --since +10s --until +60s --no-crashes
	unjudged 'goes on' growing.csv --since +10s --until -2s --no-crashes
	unjudged 'no end row' growing.csv --since +10s --until +60s --no-kernel-errors
	fails synthetic_probe long.csv --since 01:04 --until 01:06 --no-kernel-errors
	passes long.csv --since 01:06 --until 01:07 --no-kernel-errors
}

@test "each loop and crash ends with a command that shows it" {
	cp real.csv "it's real.csv"
	for file in "it's real.csv" long.csv; do
		gossip-bpf report "$file" | grep '^    gossip-bpf ' >commands
		sh commands >"shown-$file"
	done
	holds "$(<"shown-it's real.csv")" 'first*SIGSEGV*stack: *step_segv*second*SIGABRT*stack: *step_abort'
	holds "$(<shown-long.csv)" 'thumbd *SIGSEGV*flaky *SIGABRT'
}

@test "--top inf works in every command" {
	for command in report ps 'top -n 1'; do
		# shellcheck disable=SC2086
		alike "$(gossip-bpf $command --top inf real.csv)" "$(gossip-bpf $command --top 9999 real.csv)"
	done
	holds "$(gossip-bpf report --top inf --html - real.csv)" '<td>sleep'
	holds "$(gossip-bpf maps --top inf $$)" bash
}

@test "a step of the clock is no part of the downtime after its run" {
	same "$(gossip-bpf report --json "$BATS_FILE_TMPDIR/long.csv" | jq '.downtime[0] | .to - .from | round')" 1
	holds "$(gossip-bpf report "$BATS_FILE_TMPDIR/long.csv")" 'nothing was recorded for 900 ms'
}
