#!/usr/bin/env bats
# gossip-bpf -- COMMAND, and the filters.
load ../lib/common

wrap() {
	gossip-bpf --backend bpf "$@"
}

@test "a wrapped build has every process, wait4's CPU time, and nothing else" {
	workload ready outsider.pid repeat 100000 10 name outsider 3>&- &
	build=(env -u MAKEFLAGS make -s -C "$ROOT" -j2 BUILD="$PWD/build" "$PWD/build/workload")
	cpu_us=$(wrap -qx -- workload name root repeat 1 0 exec "${build[@]}" | tail -n 1)
	open_recording output.csv
	near "$(query "SELECT sum(Runtime_ns) / 1000 FROM exits WHERE Comm != 'root'")" "$cpu_us" 1
	same "$(query "SELECT count(*) FROM rows WHERE Comm IN ('outsider', 'bash', 'gossip-bpf')")" 0

	rm -r build
	wrap -qx -- strace -f -qq -o trace -e trace=exit_group "${build[@]}"
	open_recording output.csv
	# The first half of a pipeline may die of SIGPIPE, and so never call exit_group.
	same "$(query "SELECT count(*) FROM exits WHERE Comm != 'strace'")" \
		"$(grep -c 'exit_group(\|+++ killed by' trace)"
}

@test "daemons and orphans are recorded, and what is left running is named" {
	for backend in bpf proc; do
		rm -f daemon.pid
		run -0 gossip-bpf --backend $backend -xi 0.1 -- sh -c \
			'setsid workload daemon name lingerer touch 20 ready daemon.pid pause >&- 2>&- 3>&-; sleep 0.5'
		holds "$output" 'exited with 0 after *of CPU, * processes, a sampled peak PSS of 2'
		holds "$output" "Left running:*  lingerer ($(<daemon.pid)) outlived the command*Heaviest: *lingerer"
		end daemon.pid
	done
}

@test "the command's status is passed on" {
	run -7 wrap -q -- workload exit 7
	run -139 wrap -q -- workload segv
	run -127 wrap -q -- ./missing
	holds "$output" 'cannot run ./missing'
	run -126 wrap -q -- /dev/null
	run -7 env --ignore-signal=CHLD gossip-bpf -q -- workload exit 7
}

@test "a recorder that cannot start gives 125, and the command is not run" {
	for options in '-o missing/out.csv' '-o -' '-i junk' '--run-as nobody-at-all' '-p 1'; do
		# shellcheck disable=SC2086
		run -125 wrap $options -- touch ran
	done
	run -125 as_nobody gossip-bpf --run-as root -o /dev/null -- touch ran
	[ ! -e ran ]
}

@test "a recorder that fails midway waits, and gives 125 only if the command succeeded" {
	run -125 prlimit --fsize=2000 gossip-bpf -i 0 -- workload sleep 500 ready finished
	[ -e finished ]
	run -9 prlimit --fsize=2000 gossip-bpf -i 0 -- workload sleep 500 exit 9
}

@test "when -n runs out, the command is still waited for" {
	run -4 wrap -qx -n 2 -i 0.01 -- workload sleep 400 exit 4
	open_recording output.csv
	same "$(query "SELECT max(Sample), sum(Event = 'end') FROM rows")" '2 1'
}

@test "the command keeps its streams, descriptors, signal dispositions and limits" {
	probe='cat; ls /proc/self/fd; grep -E "^(Sig[BI]|Cap|NoNew)" /proc/self/status; cat /proc/self/limits'
	launch=(prlimit --nofile=512: env --ignore-signal=USR2)
	alike "$("${launch[@]}" gossip-bpf -q --ready-fd 9 -- sh -c "$probe" 9>ready <<<input)" \
		"$("${launch[@]}" sh -c "$probe" <<<input)"
	holds "$(script -qec 'gossip-bpf -q -- sh -c "test -t 0 && test -t 1 && echo kept"' /dev/null)" kept
}

@test "a signal reaches the command once, whether sent to the recorder or to the group" {
	setsid gossip-bpf -q --backend bpf -- workload catch 15 ready command.pid await go exit 5 >caught 3>&- &
	wrapper=$!
	eventually has_lines command.pid 1
	kill -TERM $wrapper
	eventually has_lines caught 1
	kill -TERM -- -$wrapper
	eventually has_lines caught 2
	sleep 0.3
	touch go
	wait $wrapper && status=0 || status=$?
	same "$status" 5
	same "$(wc -l <caught)" 2
}

@test "Ctrl-C reaches the command once, on both back ends" {
	for backend in bpf proc; do
		rm -f command.pid go
		(eventually has_lines command.pid 1 && printf '\3' && sleep 0.4 && touch go) |
			script -qec "exec gossip-bpf -q --backend $backend -- workload catch 2 ready command.pid await go >caught" /dev/null
		same "$(cat caught)" 02
	done
}

@test "--run-as runs the command as that user, and signals still reach it" {
	same "$(wrap -q --run-as nobody -- sh -c 'id -u; id -G; printenv USER')" $'65534\n65534\nnobody'
	run -143 timeout --foreground --preserve-status 1 gossip-bpf -q --run-as 1234 -- sleep 100
}

@test "--all records the rest of the machine too" {
	start bystander
	wrap -q --all -- true
	holds "$(cat output.csv)" ',bystander,*,true,'
}

@test "--comm follows exec, renames and restarts, and reads no other's memory figures" {
	start bystander
	RECORDER='strace -f -o trace -e trace=%file gossip-bpf' start_recorder out.csv -x -n 15 --comm 'serv*'
	workload repeat 3 0 sleep 100 name service sleep 200 segv
	finish_recorder
	open_recording out.csv
	same "$(query 'SELECT DISTINCT Comm FROM rows WHERE PID')" service
	same "$(exit_of service 'count(*)')" 3
	lacks "$(cat trace)" "/proc/$(<bystander.pid)/smaps"
}

@test "repeats of a filter are OR, and different filters AND" {
	for name in alpha beta gamma; do
		workload name $name ready $name.pid user 4321 0 pause 3>&- &
		eventually grep -qs 'Uid:.4321' /proc/$!/status
	done
	start alpha-root
	for backend in bpf proc; do
		gossip-bpf -qn 1 --backend $backend --comm 'alpha*' --comm beta --user 4321 --user nobody
		open_recording output.csv
		same "$(query 'SELECT Comm FROM rows ORDER BY Comm')" $'alpha\nbeta'
	done
	holds "$(gossip-bpf -qn 1 --comm nothing-like-it 2>&1)" 'no process matched'
}

@test "-f follows present and future descendants, orphaned or not" {
	workload name ancestor ready family.pid crowd 1 name elder ready family.pid await go \
		daemon name orphan ready family.pid sleep 300 3>&- &
	eventually has_lines family.pid 2
	start_recorder out.csv -x -f -p "$(head -n 1 family.pid)"
	workload name stranger
	touch go
	eventually grep -q ',orphan,.*,exit,' out.csv
	stop_recorder
	open_recording out.csv
	same "$(query 'SELECT DISTINCT Comm FROM rows WHERE PID ORDER BY Comm')" $'ancestor\nelder\norphan'
}
