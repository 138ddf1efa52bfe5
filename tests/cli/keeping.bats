#!/usr/bin/env bats
# No command destroys a recording, and damage does not stop the next run.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

@test "a second run with the default name keeps the first, with its full recording" {
	gossip-bpf -q --backend bpf -- workload name first segv || true
	for options in '' -x; do
		cat output.csv output.full.csv.gz >before
		# shellcheck disable=SC2086
		gossip-bpf -q --backend bpf $options -- workload name second segv || true
		cat output.old.csv output.old.full.csv.gz | cmp - before
		holds "$(gossip-bpf report output.old.csv)" SIGSEGV
	done
	same "$(echo output*)" 'output.csv output.old.csv output.old.full.csv.gz'
}

@test "a run that cannot start changes no file, and makes none" {
	gossip-bpf -qn 1
	gossip-bpf -qn 1 -o a.csv
	sha1sum ./*.csv* >sums
	touch plain
	for name in '' '-o a.csv' '-o a.csv --disk-limit 1M' '-o new.csv'; do
		# shellcheck disable=SC2086
		{
			run -127 gossip-bpf $name -- ./no-such-command
			run -126 gossip-bpf $name -- ./plain
			run -1 gossip-bpf $name -p 99999
		}
	done
	sha1sum ./*.csv* | cmp - sums
}

@test "no reader's output and no metrics file takes the place of a recording" {
	gossip-bpf -qn 1 -o a.csv
	gossip-bpf -qxn 1 -o b.csv.gz
	{ printf '\xef\xbb\xbfA title\r\n' && tr , ';' <a.csv; } >saved.txt
	{ head -c 4096 /dev/zero && cat b.csv.gz; } >damaged
	sha1sum ./* >sums
	start_recorder live.csv -x
	for target in a.full.csv.gz b.csv.gz saved.txt damaged live.csv; do
		run -1 gossip-bpf report --html $target a.csv
		holds "$output" "$target is a recording"
		run -1 gossip-bpf export a.csv -o $target
		run -1 gossip-bpf -n 1 -o c.csv --prometheus $target
	done
	stop_recorder
	sha1sum --quiet -c sums
	holds "$(gossip-bpf report live.csv)" 'is complete'
	for _ in 1 2; do gossip-bpf report a.csv --html page; done
}

@test "a restart under --disk-limit keeps the newest part" {
	gossip-bpf -q --backend bpf --disk-limit 4M -o run.csv -- workload abort || true
	gossip-bpf -qn 1 --disk-limit 4M -o run.csv
	holds "$(gossip-bpf report run.csv*)" SIGABRT
}

@test "on a disk smaller than --disk-limit the oldest parts go, and that is said once" {
	mkdir disk
	run -0 unshare --mount sh -ec 'mount -t tmpfs -o size=512k none disk
		gossip-bpf -qx -i 0 -n 600 --disk-limit 1G -o disk/out.csv
		cat /dev/zero >disk/filler 2>/dev/null || true
		gossip-bpf -qx -i 0 -n 30 --disk-limit 1G --append -o disk/out.csv
		cp disk/out.csv* .'
	same "$(grep -c 'less room than --disk-limit' <<<"$output") ${#lines[@]}" '2 2'
	lacks "$(gossip-bpf report out.csv*)" '@(Rows are missing|no end row)'
}

@test "--append keeps a damaged file as a part, and goes on" {
	gossip-bpf -qx -i 0 -n 40 -o whole.csv.gz
	size=$(stat -c %s whole.csv.gz)
	for at in 0 20 $((size / 2)) $((size - 6000)) $((size - 4200)); do
		rm -f out.csv.gz*
		cp whole.csv.gz out.csv.gz
		dd if=/dev/zero of=out.csv.gz bs=1 seek="$at" count=4096 conv=notrunc status=none
		cp out.csv.gz damaged
		run -0 gossip-bpf -qxn 2 -i 0 --append -o out.csv.gz
		holds "$output" 'is damaged, so it is kept as out.csv.gz.1'
		cmp damaged out.csv.gz.1
		passes out.csv.gz --no-crashes
	done
}

@test "so it does with a damaged full recording, and the CSV still leads to all of it" {
	gossip-bpf -q --backend bpf -i 0 -- sh -c 'workload abort; sleep 0.5' 2>/dev/null
	dd if=/dev/zero of=output.full.csv.gz bs=1 count=100 conv=notrunc status=none \
		seek=$(($(stat -c %s output.full.csv.gz) - 3000))
	run -0 gossip-bpf -qn 1 --append
	holds "$output" 'output.full.csv.gz is damaged'
	holds "$(gossip-bpf report output.csv)" 'SIGABRT*2 runs*It is damaged'
}
