#!/usr/bin/env bats
# The full recording beside a 26-column CSV, and when a reader answers from it.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; start_recorder sets $recorder
# shellcheck disable=SC2030,SC2031 # each test sets SUDO_UID for itself
load ../lib/common

crash() {
	workload name crasher segv || true
}

record_crash() {
	gossip-bpf -q --backend bpf -i 0.05 "$@" -- sh -c 'sleep 0.2; workload name crasher segv; sleep 0.1' 2>/dev/null
}

crashes() {
	gossip-bpf report --json "$@" | jq '[.crashes[].count] | add'
}

@test "every reader that is given the CSV answers from the full recording" {
	record_crash
	same "$(head -n 1 output.csv | tr , '\n' | wc -l)" 26
	for reader in report 'report --html - --top 5' 'ps --long' export top 'check --no-crashes' \
		'report --by service --since +0.1s'; do
		# shellcheck disable=SC2086
		alike "$(gossip-bpf $reader output.csv 2>&1 | sed s/output.csv/FILE/)" \
			"$(gossip-bpf $reader output.full.csv.gz 2>&1 | sed s/output.full.csv.gz/FILE/)"
	done
	holds "$(gossip-bpf report output.csv)" 'SIGSEGV*in step_segv*is complete'
}

@test "given both, it counts nothing twice; and gzip, a copy or a new name for both is no change" {
	record_crash -o a.csv
	same "$(crashes a.*)" 1
	gzip a.csv
	mkdir elsewhere
	cp a.csv.gz elsewhere/b.csv.gz
	cp a.full.csv.gz elsewhere/b.full.csv.gz
	same "$(crashes a.csv.gz) $(crashes elsewhere/b.csv.gz)" '1 1'
}

@test "a CSV that was changed, or is of another run, is read alone, and the reader says why" {
	record_crash -o first.csv
	record_crash -o a.csv
	cp a.csv whole
	for change in 'grep -v crasher' 'sed s/sleep/sloop/' 'head -n 4' 'tr , ;' 'sed $p' 'cat first.csv /dev/null'; do
		$change <whole >a.csv
		run -0 gossip-bpf report a.csv
		holds "$output" 'a.csv has been changed, or does not match a.full.csv.gz*cannot show crashes'
		same "$(crashes a.csv a.full.csv.gz)" 1
	done
}

@test "it follows --append, also after kill -9; but not past a run that it lacks" {
	record_crash --append
	start_recorder output.csv --append
	kill -KILL "$recorder"
	finish_recorder
	record_crash --append
	same "$(crashes output.csv)" 2
	record_crash --append --csv-only
	record_crash --append
	holds "$(gossip-bpf report output.csv 2>&1)" 'does not match'
	same "$(crashes output.full.csv.gz)" 3
}

@test "it is used while it is being written, and when a power cut has taken the end of either" {
	start_recorder out.csv
	crash
	eventually grep -q crasher out.csv
	eventually zgrep -q crasher out.full.csv.gz
	same "$(crashes out.csv)" 1
	await_sample
	await_sample
	kill -KILL "$recorder"
	finish_recorder
	for file in out.csv out.full.csv.gz; do
		cp $file whole
		truncate -s -1500 $file
		truncate -s +3000 $file
		same "$(crashes out.csv)" 1
		cp whole $file
	done
}

@test "after a rotation each CSV has its own part of it" {
	start_recorder out.csv
	crash
	eventually zgrep -q crasher out.full.csv.gz
	mv out.csv out.csv.1
	kill -USR1 "$recorder"
	eventually has_lines out.csv 3
	stop_recorder
	same "$(crashes out.csv.1) $(crashes out.csv) $(crashes out.csv out.csv.1)" '1 null 1'
	holds "$(gossip-bpf report out.csv out.csv.1)" 'is complete'
}

@test "--disk-limit covers both files" {
	workload ready parent.pid crowd 100 name idle ready idle.pid pause 3>&- &
	eventually has_lines idle.pid 100
	gossip-bpf -q -i 0 -n 150 --disk-limit 1M -o out.csv
	between "$(cat out.* | wc -c)" 700000 1048576
	run -0 gossip-bpf report out.csv*
	holds "$output" 'an earlier part is missing'
	lacks "$output" '@(warning|26-column|Rows are missing)'
}

@test "-x, --csv-only, standard output, a FIFO and a device have none" {
	mkfifo fifo.csv
	cat fifo.csv >/dev/null 3>&- &
	ln -s /dev/null null.csv
	for options in '-o fifo.csv' '-x -o x.csv' '--csv-only -o only.csv' '-o -' '-o /dev/stdout' '-o null.csv'; do
		# shellcheck disable=SC2086
		gossip-bpf -qn 1 $options >piped 2>>messages
	done
	same "$(find . -name '*full*')$(<messages)" ''
}

@test "if it cannot be written, the CSV goes on with one warning" {
	mkdir out.full.csv.gz
	run -0 gossip-bpf -q -n 3 -i 0 -o out.csv
	holds "$output" 'warning: out.full.csv.gz*going on without the full recording'
	same "${#lines[@]}" 1
	has_lines out.csv 4

	touch small.full.csv.gz
	mkdir disk
	run -0 unshare --mount sh -c 'mount -t tmpfs -o size=8k none disk && touch disk/file &&
		mount --bind disk/file small.full.csv.gz && gossip-bpf -q -n 100 -i 0 -o small.csv'
	holds "$output" 'No space left on device; going on without the full recording'
	same "${#lines[@]} $(grep -c ,gossip-bpf, small.csv)" '1 100'
}

@test "under sudo the private files are the caller's, unless they were there before" {
	umask 022
	echo before >theirs.csv
	export SUDO_UID=65534 SUDO_GID=65533
	record_crash --snapshot shots --comm sh
	record_crash --cmdline -o args.csv
	record_crash --stderr -o theirs.csv
	gossip-bpf export args.csv -o trace
	same "$(stat -c %u:%g:%a output.full.csv.gz args.csv trace shots/*/smaps | uniq)" 65534:65533:600
	same "$(stat -c %u:%a output.csv theirs.csv | xargs)" '0:644 0:600'
}

@test "a private file is never written through a link" {
	echo precious >target
	ln -s target a.full.csv.gz
	ln target b.full.csv.gz
	ln -s target c.csv
	ln -s missing d.full.csv.gz
	export SUDO_UID=65534 SUDO_GID=65534
	for name in a b d; do
		run -0 gossip-bpf -qn 1 -o $name.csv
		holds "$output" 'is a link'
	done
	run -1 gossip-bpf -qn 1 --stderr -o c.csv
	holds "$output" 'symbolic link'
	run -1 gossip-bpf report a.csv --html c.csv
	same "$(cat target) $(stat -c %u:%a target) $(find . -name missing)" 'precious 0:644 '
}

@test "a quiet recording is not told to use the back end that it used" {
	for option in -q --csv-only; do
		gossip-bpf -q --backend bpf "$option" -n 1 -p $$ -o "quiet$option.csv"
		lacks "$(gossip-bpf report "quiet$option.csv")" --backend
	done
}
