#!/usr/bin/env bats
# --snapshot
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

count() {
	find shots -mindepth 1 -maxdepth 1 -name "$1" | wc -l
}

@test "the five files are kept under name, PID and time, for their owner alone" {
	umask 000
	start subject touch 4
	gossip-bpf -qn 3 -i 0.05 -p "$(<subject.pid)" --snapshot shots
	shot=$(echo shots/subject-"$(<subject.pid)"-????????T??????.???Z)
	for file in maps smaps smaps_rollup numa_maps status; do
		[ ! -e "/proc/self/$file" ] || [ -s "$shot/$file" ]
	done
	cmp "$shot/maps" "/proc/$(<subject.pid)/maps"
	same "$(find shots -perm /077)" ''
}

@test "--snapshot-every, and --snapshot-above with each further quarter" {
	gossip-bpf -q -i 0.05 --snapshot shots --snapshot-every 0.3 --comm steady -- workload name steady sleep 1400
	between "$(count 'steady-*')" 3 6
	# The first, and then 20, 25, 31 and 39 MB
	gossip-bpf -q -i 0.02 --snapshot shots --snapshot-above 20M --comm grower -- \
		workload name grower sleep 200 touch 20 sleep 200 touch 5 sleep 200 touch 1 sleep 200 \
		touch 5 sleep 200 touch 8 sleep 200
	same "$(count 'grower-*')" 5
}

@test "disk use is bounded, across runs too; the first and the latest survive" {
	start subject
	gossip-bpf -qn 60 -i 0.01 -x -p "$(<subject.pid)" --snapshot shots --snapshot-every 0 --snapshot-limit 300K
	between "$(du -sk shots | cut -f 1)" 200 310
	open_recording output.csv
	for end in min max; do
		stamp=$(date -ud "@$(query "SELECT printf('%.6f', $end(Time)) FROM live")" +%Y%m%dT%H%M%S.%3NZ)
		[ -s "shots/subject-$(<subject.pid)-$stamp/smaps" ]
	done
	gossip-bpf -qn 20 -i 0.01 --snapshot shots --snapshot-every 0 --snapshot-limit 300K
	between "$(du -sk shots | cut -f 1)" 200 310
	run -0 gossip-bpf -qn 2 -i 0 --snapshot small --snapshot-limit 8K
	holds "$output" 'over half of --snapshot-limit'
	same "${#lines[@]} $(ls small)" '1 '
}

@test "a name cannot steer the path" {
	mkdir inner
	start subject name '../../x y'
	gossip-bpf -qn 1 -p "$(<subject.pid)" --snapshot inner/shots
	holds "$(ls inner/shots)" '_._.._x_y-'
	same "$(find . -name smaps | grep -vc '^./inner/shots/')" 0
}

@test "a link planted in the folder is not followed" {
	mkdir shots
	mkdir -m 700 victim
	echo precious >victim/smaps
	ln -s ../victim shots/old-1-20200101T000000.000Z
	start subject
	start_recorder out.csv -p "$(<subject.pid)" --snapshot shots --snapshot-every 0 --snapshot-limit 150K -i 0.02
	# Every snapshot so far becomes a link, to be removed when room is needed.
	await_sample
	kill -STOP "$recorder"
	for shot in shots/subject-*; do rm -r "$shot" && ln -s ../victim "$shot"; done
	kill -CONT "$recorder"
	for _ in 1 2 3 4; do await_sample; done
	stop_recorder
	same "$(ls victim) $(cat victim/smaps)" 'smaps precious'
}

@test "after a crash the summary gives the command that shows what grew" {
	run -134 gossip-bpf --backend bpf -i 0.05 --snapshot 'my shots' --snapshot-every 0.1 -- \
		workload name service leak 20 30 sleep 200 on-segv abort segv
	command=$(grep -o 'gossip-bpf maps --diff.*' <<<"$output")
	holds "$(eval "$command" | sed -n 3p)" '+[12]?,???*anon'
}

# bats test_tags=slow
@test "slow snapshots lose no exit" {
	start mapper mappings 30000
	start_recorder out.csv --snapshot shots --snapshot-every 0
	workload name storm storm 59999
	stop_recorder
	same "$(<out.csv.status) $(grep -c ',storm,[0-9]*,,' out.csv)" '0 60000'
	between "$(count 'mapper-*')" 1 100
}
