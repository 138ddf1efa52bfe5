#!/usr/bin/env bats
# Last words without --stderr.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; start_recorder sets $recorder
load ../lib/common

# in_loop RUNS COMMAND: a script that restarts it.
in_loop() {
	echo "for _ in \$(seq $1); do $2; sleep 0.05; done"
}

# BPF links of the recorder. One more is the hook on system calls.
links() {
	find "/proc/$recorder/fd" -lname '*bpf*link*' | wc -l
}

has_links() {
	[ "$(links)" = "$1" ]
}

@test "a few runs of a loop are heard, with their secrets masked, and report shows them" {
	printf '%s\n' 'import sys' 'print("ann has logged in", file=sys.stderr)' \
		'raise OSError("no route to db://app:" + "hunter" + "2@db, token=" + "hunter" + "2")' >app.py
	run -0 gossip-bpf --backend bpf -- sh -c "$(in_loop 10 '/usr/bin/python3 app.py 2>/dev/null')"
	words='last words: OSError: no route to db://app:[*][*][*]@db, token=[*][*][*]'$'\n'
	holds "$output" "app.py: 10 runs*$words"
	holds "$(gossip-bpf report output.csv)" "app.py: 10 runs*$words"
	lacks "$output$(zcat -f output.*)" '@(hunter2|logged in|--stderr)'
	open_recording output.full.csv.gz
	between "$(query 'SELECT count(Stderr) FROM exits')" 1 3
}

@test "the hook is attached only from a program's second failure until it has been heard" {
	start_recorder out.csv
	without=$(links)
	workload exit 3 || grep -q absent /dev/null || grep -q absent /dev/null || await_sample
	has_links "$without"
	workload exit 3 || eventually has_links $((without + 1))
	workload repeat 3 0 exit 3
	eventually has_links "$without"
	workload repeat 20 0 exit 3
	await_sample
	has_links "$without"
	stop_recorder
}

@test "an abort keeps its words beside its stack, though the later runs are not heard" {
	printf '#include <assert.h>\nint main(int count) { assert(count == 7); }' | gcc -w -xc - -o picky
	gossip-bpf -q --backend bpf -- sh -c "$(in_loop 10 './picky')" 2>/dev/null
	holds "$(gossip-bpf report output.csv)" 'picky: 10 runs*in main*last words: *count == 7'
}

@test "of standard output and of a log file, complaints count wherever they lead" {
	for target in '' '>>app.log'; do
		printf '%s\n' 'import sys' "out = open('app.log', 'a') if '$target' else sys.stdout" \
			'print("ann,4000\ncannot open the ledger: permission denied", file=out)' 'sys.exit(2)' >app.py
		for option in -q --stderr; do
			gossip-bpf -q --backend bpf "$option" -- sh -c "$(in_loop 6 '/usr/bin/python3 app.py >data 2>log')"
			same "$(gossip-bpf report --json output.csv | jq -r '.crash_loops[0].stderr')" \
				'cannot open the ledger: permission denied'
		done
	done
}

@test "a launcher's words, and those from long before a crash, are not last words" {
	gossip-bpf -q --backend bpf --stderr -- sh -c "(echo 'error: old launcher' >&2; exec workload abort)
		/usr/bin/python3 -c 'import os, time; os.write(2, b\"error: Booting\"); time.sleep(1.6); os.abort()'; :" 2>log
	holds "$(<log)" 'old launcher*Booting'
	open_recording output.csv
	same "$(query "SELECT count(*), count(Stderr) FROM exits WHERE Signal = 'SIGABRT'")" '2 0'
}

@test "the cause is kept from the middle of a long burst, however it is written" {
	for write in 'for line in lines: os.write(2, line)' 'os.write(2, b"".join(lines))'; do
		printf '%s\n' 'import os' 'frames = [b"\tat a.B.c(B.java:7)\n"] * 1200' \
			'lines = [b"INFO up\n"] * 9000 + [b"a.OuterException\n"] + frames + [b"Caused by: a.Root: why\n"] + frames' \
			"$write" 'os._exit(1)' >app.py
		for option in -q --stderr; do
			gossip-bpf -q --backend bpf "$option" -- sh -c "$(in_loop 5 '/usr/bin/python3 app.py 2>log')"
			same "$(gossip-bpf report --json output.csv | jq -r '.crash_loops[0].message')" \
				$'a.OuterException\nCaused by: a.Root: why\nat a.B.c(B.java:7)'
		done
	done
}

@test "all of standard output counts when it leads where standard error does, or with --stdout" {
	printf '#!/bin/sh\necho "no config"; exit 2\n' >app
	chmod +x app
	heard() {
		gossip-bpf -q --backend bpf "${@:2}" -- sh -c "$(in_loop 6 "./app $1")"
		gossip-bpf report --json output.csv | jq -r '.crash_loops[0].message'
	}
	same "$(heard '>log 2>&1') $(heard '>>log 2>>log')" 'no config no config'
	same "$(heard '>data 2>log') $(heard '>data 2>log' --stderr)" 'null null'
	same "$(heard '>data 2>log' --stdout)" 'no config'
}

@test "--no-stderr keeps no words, and leaves the files' mode alone" {
	umask 022
	loop=$(in_loop 6 'ls /no-such-file 2>/dev/null')
	run -0 gossip-bpf --backend bpf --no-stderr -- sh -c "$loop"
	gossip-bpf -qxn 1 --no-stderr -o x.csv
	lacks "$output$(zcat output.full.csv.gz)" no-such-file
	same "$(stat -c %a output.csv output.full.csv.gz x.csv | uniq)" 644
	run -1 gossip-bpf --no-stderr --stdout
}

@test "every output that shows the words is private, and no other" {
	umask 022
	gossip-bpf --backend bpf -- sh -c "$(in_loop 6 '/usr/bin/python3 -c 1/0 2>/dev/null')" 2>summary.words
	gossip-bpf -n 1 -o calm.csv 2>summary.calm
	for reader in report top 'ps --long' 'check --no-crash-loops' 'check --no-crash-loops --format junit'; do
		# shellcheck disable=SC2086
		gossip-bpf $reader output.csv >"$reader.words" || true
		# shellcheck disable=SC2086
		gossip-bpf $reader calm.csv >"$reader.calm"
	done
	same "$(grep -L ZeroDivisionError ./*.words)" ''
	same "$(stat -c %a ./*.words | uniq) $(stat -c %a ./*.calm | uniq)" '600 644'
}
