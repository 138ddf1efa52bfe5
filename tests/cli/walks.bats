#!/usr/bin/env bats
# When a process's page tables are walked. The guests' vm/limits has the limits of memory.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

MB=1500

true_pss() {
	awk '/^Pss:/ { print $2 }' "/proc/$1/smaps_rollup"
}

recorded_pss() {
	awk -F, -v pid="$1" '$3 == pid { pss = $6 } END { print pss }' "$recording"
}

is_right() {
	near "$(recorded_pss "$1")" "$(true_pss "$1")" 2 >/dev/null
}

shares_nothing() {
	[ "$(true_pss "$1")" -ge $((MB * 1000)) ]
}

# step FILE: lets the whale go on, and waits until the CSV has caught up with it.
step() {
	touch "$1"
	eventually has_lines "$1.done" 1
	await_sample
	is_right "$(<whale.pid)"
}

# bats test_tags=slow
@test "a large process is walked once, and its PSS stays right as it grows and shrinks" {
	for backend in bpf proc; do
		rm -f grow* shrink* whale.pid
		start small
		workload name whale touch $MB ready whale.pid await grow touch 700 ready grow.done \
			await shrink free ready shrink.done pause 3>&- &
		eventually has_lines whale.pid 1
		start_recorder $backend.csv --backend $backend
		step grow
		step shrink
		stop_recorder
		end whale.pid
		open_recording $backend.full.csv.gz
		same "$(query "SELECT count(DISTINCT round(Time - Age, 3)), max(Stale) FROM live
			WHERE Comm = 'whale'")" '1 1'
		same "$(query "SELECT max(Age), max(Stale) FROM live WHERE Comm = 'small'")" '0 -'
		holds "$(<$backend.csv.log)" 'PSS was estimated*: workload.'
		open_recording $backend.csv
		same "$(query "SELECT count(*) FROM live WHERE Comm = 'whale'")" \
			"$(query "SELECT count(*) FROM live WHERE PID = $recorder")"
	done
}

# bats test_tags=slow
@test "a fork, writes to the shared pages and the child's exit each bring a walk" {
	for backend in bpf proc; do
		rm -f fork* copy* whale.pid
		workload name whale touch $((MB / 2)) touch $((MB / 2)) ready whale.pid await fork fork \
			ready fork.done await copy dirty ready copy.done pause 3>&- &
		eventually has_lines whale.pid 1
		whale=$(<whale.pid)
		start_recorder $backend.csv --backend $backend
		step fork
		touch copy
		eventually has_lines copy.done 2
		eventually is_right "$whale"
		grep -vx "$whale" fork.done >child.pid
		end child.pid
		# A zombie keeps its pages until any walk of it has ended, so its state does not tell.
		eventually shares_nothing "$whale"
		eventually is_right "$whale"
		stop_recorder
		end whale.pid
		between "$(recorded_pss "$whale")" $((MB * 1000)) $((MB * 1100))
	done
}

@test "--max-age 0 walks a large process at every sample" {
	start whale touch $MB
	gossip-bpf -q -n 4 -i 0.05 --max-age 0 -x -p "$(<whale.pid)"
	open_recording output.csv
	same "$(query 'SELECT count(*), max(Age) FROM live')" '4 0'
}

@test "top and snapshots spare a large process too" {
	start whale touch $MB
	walks() {
		rm -f trace.*
		# A file for each thread. In a shared one, another thread can cut a call's line in two.
		strace -ff -y -o trace -e trace=pread64 gossip-bpf "$@" -n 5 -i 0.05 -p "$(<whale.pid)" >/dev/null
		cat trace.* | grep -cE '/(smaps|smaps_rollup|numa_maps)>.*, 0\) += '
	}
	same "$(walks top)" 1
	same "$(walks -q --snapshot shots --snapshot-every 0.01)" 2
	same "$(cd shots/* && echo *)" 'maps smaps status'
}

@test "no row has one program's name and the next one's memory" {
	cp "$BUILD/workload" before
	cp "$BUILD/workload" after
	workload ready parent.pid crowd 300 name idle ready idle.pid pause 3>&- &
	eventually has_lines idle.pid 300
	for backend in bpf proc; do
		INTERVAL=0 start_recorder $backend.csv --backend $backend
		./before sleep 500
		workload repeat 60 0 exec ./before reserve 500 sleep 10 exec ./after touch 8 sleep 5
		stop_recorder
		open_recording $backend.csv
		between "$(query "SELECT max(Anonymous) FROM live WHERE Comm = 'before'")" 0 1000
	done
}

@test "a peak before an exec counts, though no sample saw it" {
	cp "$BUILD/workload" greedy
	gossip-bpf -q --backend bpf -i 100 -- sh -c 'sleep 0.3; ./greedy touch 100 exec true'
	fails 'greedy*peaked at 10[0-9],' output.csv --max-rss 50M
	fails greedy output.csv --max-rss greedy=50M
	passes output.csv --max-rss true=50M --max-rss 200M
	unjudged greedy output.csv --max-pss 50M
}

@test "but a spawner's peak is not its child's" {
	gossip-bpf -q --backend bpf -x -- workload touch 100 repeat 2 0 exec env true
	gossip-bpf -q --backend bpf -x --append -- workload touch 100 spawn /bin/true
	open_recording output.csv
	same "$(query "SELECT count(*) FROM exits WHERE Comm = 'true' AND ifnull(Earlier_Peak_Rss, 0) < 50000")" 3
}
