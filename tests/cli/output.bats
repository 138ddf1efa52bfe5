#!/usr/bin/env bats
# The output file: errors, locking, appending and rotation.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

events() {
	open_recording "$1"
	query "SELECT group_concat(Event, ' ') FROM rows WHERE Sample IS NULL"
}

@test "standard output and gzip hold the same kind of rows" {
	start subject
	gossip-bpf -qn 3 -i 0 -o - >piped.csv
	gossip-bpf -qn 3 -i 0 -o packed.csv.gz
	gzip -t packed.csv.gz
	for file in piped.csv packed.csv.gz; do
		open_recording $file
		same "$(query "SELECT count(*) FROM live WHERE Comm = 'subject'")" 3
	done
}

@test "a reader that leaves ends the run quietly" {
	run -0 bash -o pipefail -c 'gossip-bpf -n inf -i 0 -o - | head -n 1 | cut -c 1-7'
	same "$output" '# Total'
}

@test "an unwritable path gives the cause" {
	run -1 gossip-bpf -n 1 -o missing/out.csv
	same "$output" 'gossip-bpf: cannot open missing/out.csv: No such file or directory'
}

@test "a full disk gives the cause, and the file ends on a whole row" {
	mkdir disk
	for file in out.csv out.csv.gz; do
		run -1 unshare --mount sh -c "mount -t tmpfs -o size=16k none disk
			gossip-bpf -n inf -i 0 -o disk/$file; status=\$?; cp disk/$file .; exit \$status"
		same "${lines[-1]}" "gossip-bpf: cannot write to disk/$file: No space left on device"
		open_recording $file
		same "$(query 'SELECT count(*) > 20, min(length(Timestamp)) FROM rows')" '1 25'
	done
	gzip -t out.csv.gz
}

@test "a second recorder on one file is refused and harms nothing" {
	start_recorder out.csv -x
	for option in -q --append; do
		run -1 gossip-bpf -x $option -o out.csv
		holds "$output" 'another recorder is writing to out.csv'
	done
	stop_recorder
	same "$(events out.csv)" 'start end'
}

@test "after kill -9, finished samples are readable and --append goes on" {
	for file in out.csv out.csv.gz; do
		INTERVAL=1000 start_recorder $file -x
		kill -KILL "$recorder"
		finish_recorder
		same "$(events $file)" start
		gossip-bpf -qxn 1 --append -o $file
		same "$(events $file)" 'start start end'
	done
}

@test "--append removes a torn row, and the zeroes of a power cut" {
	for file in out.csv out.csv.gz; do
		gossip-bpf -qxn 2 -i 0 -o $file
		truncate -s -40 $file
		truncate -s +5000 $file
		zcat -f <(head -c -5000 $file) 2>/dev/null | sed '$d' >whole || true
		run -0 gossip-bpf -qxn 1 --append -o $file
		holds "$output" 'removed its torn end'
		same "$(events $file)" 'start start end'
		zcat -f $file | head -c "$(stat -c %s whole)" | cmp - whole
	done
}

@test "--append starts a missing or empty file" {
	touch empty.csv
	for file in empty.csv missing.csv missing.csv.gz; do
		gossip-bpf -qxn 1 --append -o $file
		same "$(events $file)" 'start end'
	done
}

@test "--append refuses another header and changes nothing" {
	gossip-bpf -qn 1 -o plain.csv
	gossip-bpf -qxn 1 -o extended.csv
	printf 'shopping list' | tee other.csv >other.csv.gz
	sha1sum ./*.csv* >sums
	run -1 gossip-bpf -x --append -o plain.csv
	holds "$output" 'recorded without -x'
	run -1 gossip-bpf --append -o extended.csv
	holds "$output" 'recorded with -x'
	run -1 gossip-bpf --append -o other.csv
	holds "$output" 'not a header'
	run -1 gossip-bpf --append -o other.csv.gz
	holds "$output" 'not gzip'
	sha1sum --quiet -c sums
}

@test "--append keeps a file with an older header as a part, and both read as one recording" {
	cp "$ROOT/tests/data/format-1-extended.csv" out.csv
	run -0 gossip-bpf -qxn 2 -i 0 --append -o out.csv
	holds "$output" "earlier release's header*out.csv.1"
	cmp out.csv.1 "$ROOT/tests/data/format-1-extended.csv"
	alike "$(head -n 1 out.csv)" "$(gossip-bpf -qxn 0 -o -)"
	holds "$(gossip-bpf report --json out.csv out.csv.1 | jq -c .caveats)" \
		'"Some rows have no I/O*","Some rows have no Open_Files'
}

@test "SIGUSR1 reopens a rotated file, losing no exit" {
	start_recorder out.csv -x
	workload repeat 300 2 name steady 3>&- &
	mv out.csv old.csv
	kill -USR1 "$recorder"
	wait $!
	eventually has_lines out.csv 2
	stop_recorder
	same "$(events old.csv) $(events out.csv)" 'start part end'
	holds "$(gossip-bpf report out.csv old.csv)" 'is complete'
	same "$(cat old.csv out.csv | grep -c ',steady,.*,exit,')" 300
}

@test "SIGUSR1 never truncates, and heads only an empty file" {
	start_recorder out.csv -x
	kill -USR1 "$recorder"
	await_sample
	stop_recorder
	same "$(grep -c '^#' out.csv) $(events out.csv)" '1 start end'

	INTERVAL=1000 start_recorder out.csv -x
	: >out.csv
	kill -USR1 "$recorder"
	eventually has_lines out.csv 1
	stop_recorder
	same "$(grep -c '^#' out.csv) $(events out.csv)" '1 part end'
}

@test "a file with command lines is its owner's alone" {
	umask 022
	gossip-bpf -qxn 1 --no-stderr
	same "$(stat -c %a output.csv)" 644
	gossip-bpf -qn 1 --cmdline
	same "$(stat -c %a output.csv)" 600
}

@test "so is whatever else the command lines go to: standard output, or a trace" {
	umask 022
	gossip-bpf -qn 1 --cmdline -o - >secret.csv
	gossip-bpf -qxn 1 --no-stderr -o plain.csv
	for name in secret plain; do
		gossip-bpf export $name.csv -o $name.json
		gossip-bpf export $name.csv >$name.out
	done
	same "$(stat -c %a secret.{csv,json,out} plain.{csv,json,out} | xargs)" '600 600 600 644 644 644'
}

@test "--prometheus cannot name the recording, by any path, before either exists" {
	mkdir folder
	ln -s output.csv link.csv
	for options in '--prometheus ./output.csv' '--prometheus folder/../output.csv' \
		'--prometheus output.csv -o link.csv'; do
		# shellcheck disable=SC2086
		run ! gossip-bpf -n 1 $options
		holds "$output" 'is the recording itself'
		rm -f output.csv
	done
}

@test "a file that is deleted is made anew, and that is said" {
	start_recorder out.csv -x
	rm out.csv
	eventually has_lines out.csv 3
	stop_recorder
	holds "$(cat out.csv.log)" 'warning: out.csv has been deleted'
	same "$(events out.csv)" 'part end'
	unjudged 'an earlier part is missing' out.csv --no-crashes
}

@test "a file that cannot be made anew is an error" {
	mkdir folder
	start_recorder out -x -o folder/out.csv
	rm -r folder
	finish_recorder
	holds "$(cat out.status out.log)" '1*cannot go on recording to a deleted file'
}

@test "after copytruncate the file has a header, and the parts read as one run" {
	for name in out.csv out.csv.gz; do
		INTERVAL=1000 start_recorder $name -x
		cp $name old-$name
		: >$name
		stop_recorder
		same "$(events $name)" 'part end'
		holds "$(gossip-bpf report old-$name $name)" 'is complete'
	done
}
