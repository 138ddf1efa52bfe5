#!/usr/bin/env bats
# --rows: what is left out, and what the readers make of the rest.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	synthetic full.csv 1000 20 eventful
	synthetic changed.csv 1000 20 eventful,changed
	synthetic changed.csv.gz 1000 20 eventful,changed
}

# read_as KIND STATUS ARG...: leaves a reader's output on that recording in KIND.out. A row
# that is filled in has its sample's time, so times are compared to the millisecond. The
# rates and lanes of a trace, which those microseconds can tip, are left out.
read_as() {
	ln -sf "$BATS_FILE_TMPDIR/$1" recording
	run "-$2" gossip-bpf "${@:3}" recording
	between "${#lines[@]}" 5 10000000
	sed -E 's/("ts":[0-9]*|"dur":[0-9]*|_time": [0-9]+\.[0-9]{3})[0-9]{3}/\1/g; s/"(percent|tid)":[0-9.]*//g' \
		<<<"$output" >"$1.out"
}

failing_command() {
	gossip-bpf -q --backend bpf -i 0.05 "$@" -- sh -c \
		'workload name fine sleep 200; workload name sour exit 3; workload repeat 6 0 name worker segv; true' 2>/dev/null
}

# bats test_tags=slow
@test "every reader answers from the changed rows as from all" {
	between "$(wc -l <"$BATS_FILE_TMPDIR/changed.csv")" 1 "$(($(wc -l <"$BATS_FILE_TMPDIR/full.csv") / 2))"
	for kind in changed.csv changed.csv.gz; do
		for reader in 'report --json' 'report --json --by service --since +290 --until +420' \
			'report --json --since -100' 'ps --at +299' 'ps --at +302' 'ps --at -1' 'top --at +200' \
			'check --no-leaks --max-rss *=1M --no-crash-loops' export; do
			read -ra words <<<"$reader"
			if [[ $reader == check* ]]; then wanted=1; else wanted=0; fi
			read_as full.csv $wanted "${words[@]}"
			read_as $kind $wanted "${words[@]}"
			diff full.csv.out $kind.out | head -n 20
			cmp full.csv.out $kind.out
		done
	done
}

@test "an idle process has one row until it has news, and ps still shows it" {
	for options in '' '--max-age 1000'; do
		rm -f go grown
		workload name sleeper ready sleeper.pid await go touch 8 ready grown pause 3>&- &
		start idle touch 4
		# shellcheck disable=SC2086 # no word, or two
		start_recorder out.csv --rows changed -p "$(<idle.pid),$(<sleeper.pid)" $options
		await_sample
		touch go
		eventually has_lines grown 1
		await_sample
		await_sample
		stop_recorder
		open_recording out.csv
		same "$(query "SELECT count(*) FROM live WHERE Comm = 'idle'")" 1
		same "$(query "SELECT group_concat(Event) FROM rows WHERE Event IN ('start', 'sparse')")" start
		same "$(last_live sleeper Rss)" "$(awk '/^Rss:/ { print $2 }' "/proc/$(<sleeper.pid)/smaps_rollup")"
		holds "$(gossip-bpf ps --at -0 out.csv)" "$(<idle.pid) *idle"
		end idle.pid sleeper.pid
		rm idle.pid sleeper.pid
	done
}

@test "what happens to a process that does not run is news too" {
	head -c 8M /dev/zero >mapped
	start mapper map-file mapped
	sh -c 'echo $$ >parent.pid; workload name orphan ready orphan.pid pause & wait' 3>&- &
	eventually has_lines orphan.pid 1
	cp "$(command -v workload)" upgraded
	./upgraded ready upgraded.pid pause 3>&- &
	eventually has_lines upgraded.pid 1
	start_recorder out.csv --rows changed --max-age 100000
	await_sample
	rm upgraded
	: >mapped
	end parent.pid
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT max(Rss) - min(Rss) FROM live WHERE Comm = 'mapper'")" 8192
	holds "$(last_live upgraded Exe)" 'upgraded (deleted)'
	same "$(last_live orphan PPID)" "$(ps -o ppid= -p "$(<orphan.pid)" | xargs)"
}

@test "sleepers that the recorder has passed over keep their names, limits and count" {
	ln -s "$(command -v workload)" a-name-too-long-for-comm
	./a-name-too-long-for-comm ready victim.pid pause 3>&- &
	start full open 20 0
	prlimit --nofile=20 --pid "$(<full.pid)"
	workload ready parent.pid crowd 20 name idle ready idle.pid pause 3>&- &
	eventually has_lines idle.pid 20
	gossip-bpf --backend bpf -i 0.1 -n 45 --rows changed --max-age 1000 --read-budget 1 \
		-o out.csv 2>summary 3>&- &
	eventually grep -qs ',machine,35,' out.csv
	kill -SEGV "$(<victim.pid)"
	wait $!
	open_recording out.csv
	same "$(query "SELECT count(*) FROM live WHERE Comm = 'idle'")" 20
	same "$(query "SELECT Program FROM rows WHERE Signal = 'SIGSEGV'")" a-name-too-long-for-comm
	same "$(gossip-bpf ps --at -0 out.csv --comm idle --json | jq '.processes | length')" 20
	between "$(gossip-bpf report --json out.csv | jq '.limits[] | select(.kind == "files") | .seconds')" 4 60
	holds "$(<summary)" 'limit of 20 open files'
	end idle.pid full.pid
}

@test "a sleeper that no longer passes the filter is marked as gone, and the others are not" {
	workload ready parent.pid crowd 5 name idle ready idle.pid pause 3>&- &
	workload name idle ready turncoat.pid await go name other ready renamed pause 3>&- &
	eventually has_lines idle.pid 5
	start_recorder out.csv --rows changed --max-age 1000 --comm idle
	await_sample
	await_sample
	touch go
	eventually has_lines renamed 1
	await_sample
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT group_concat(PID) FROM rows WHERE Event = 'gone' AND Message IS NULL")" \
		"$(<turncoat.pid)"
	end idle.pid turncoat.pid
}

@test "a process whose rows stop without an exit row is marked as gone" {
	start brief
	start_recorder out.csv --rows changed --backend proc
	await_sample
	end brief.pid
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT count(*) FROM rows WHERE Event = 'gone' AND PID = $(<brief.pid)")" 1
	holds "$(gossip-bpf ps --at +0 out.csv)" brief
	lacks "$(gossip-bpf ps --at -0 out.csv)" brief
}

@test "a rotated part has every process, and reads by itself" {
	start idle
	start_recorder out.csv --rows changed --max-age 1000
	await_sample
	mv out.csv out.csv.1
	kill -USR1 "$recorder"
	eventually test -s out.csv
	await_sample
	stop_recorder
	holds "$(gossip-bpf ps --at -0 out.csv)" "$(<idle.pid) *idle"
	passes out.csv out.csv.1 --max-rss idle=100M
}

@test "--rows exits has every exit, and no verdict on what needs live rows" {
	failing_command --rows exits
	open_recording output.csv
	same "$(query 'SELECT count(*) FROM live') $(exit_of fine Exit_Code)" '0 0'
	fails SIGSEGV output.csv --no-crash-loops
	unjudged 'live' output.csv --no-leaks
	unjudged 'live' output.csv --max-rss fine=1G
}

@test "--rows failures has only the bad exits, and no total that needs the others" {
	failing_command --rows failures
	open_recording output.csv
	same "$(query "SELECT Comm, count(*) FROM rows WHERE Event IN ('live', 'exit') AND Comm != 'workload'
		GROUP BY 1" | xargs)" 'sour 1 worker 6'
	fails SIGSEGV output.csv --no-crashes
	unjudged 'fail' output.csv --max-cpu fine=100
	same "$(gossip-bpf report --json output.csv | jq -c '[.exits, .cpu_seconds, .crashes[0].count]')" '[null,null,6]'
}

@test "--disk-limit keeps the newest parts within the limit, and they read as one recording" {
	workload ready parent.pid crowd 40 name idle ready idle.pid pause 3>&- &
	eventually has_lines idle.pid 40
	mkdir logs
	gossip-bpf -qx --no-smaps -i 0 -n 300 -p "$(paste -sd, idle.pid)" --disk-limit 1M -o logs/out.csv
	between "$(cat logs/* | wc -c)" 600000 1048576
	open_recording logs/out.csv
	same "$(query "SELECT End_Reason IS NOT NULL FROM rows WHERE Event = 'end'")" 1
	same "$(gossip-bpf report --json logs/* | jq .samples)" "$(cat logs/* | grep -c ,machine,)"
}

@test "options that cannot work are refused" {
	run -1 gossip-bpf --rows some
	holds "$output" 'changed'
	run -1 gossip-bpf --rows exits --no-exits
	run -1 gossip-bpf --disk-limit 10k
	holds "$output" '1M or more'
	run -1 gossip-bpf --disk-limit 1M -n 1 -o /dev/null
	holds "$output" 'regular file'
	run -1 gossip-bpf --read-budget 0
}
