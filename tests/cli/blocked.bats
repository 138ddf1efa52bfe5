#!/usr/bin/env bats
# Output that nobody takes, odd standard streams, job control and tight limits.
# shellcheck disable=SC2154 # start_recorder sets $recorder, and `run` $stderr
load ../lib/common

# finish PID: leaves its exit status in $status.
finish() {
	eventually is_over "$1"
	wait "$1" && status=0 || status=$?
}

is_over() {
	! kill -0 "$1" 2>/dev/null
}

waits_in() {
	grep -q "$2" "/proc/$1/wchan"
}

# Makes the FIFO `pipe`, with a reader that never reads.
make_unread_pipe() {
	mkfifo pipe
	workload ready reader.pid pause <pipe 3>&- &
}

terminal() {
	tmux -S socket -f /dev/null "$@" 3>&-
}

# An interactive shell, at its prompt.
open_terminal() {
	terminal new-session -d -x 200 -y 50 "PS1='prompt> ' bash --norc"
	terminal display-message -p '#{pid}' >tmux.pid
	eventually screen_holds 'prompt>'
}

screen_holds() {
	terminal capture-pane -p | grep -q "$1"
}

@test "a FIFO that nobody opens or reads does not keep SIGTERM from working" {
	mkfifo unopened
	gossip-bpf -o unopened 2>log 3>&- &
	eventually waits_in $! 'wait_for_partner\|fifo_open'
	kill -TERM $!
	finish $!
	holds "$status $(cat log)" '1 *nobody has opened unopened'

	make_unread_pipe
	gossip-bpf -xn inf -i 0 -o pipe 2>log 3>&- &
	eventually waits_in $! pipe_write
	kill -TERM $!
	finish $!
	holds "$status $(cat log)" '1 *nobody reads pipe'
}

@test "with the output blocked, a signal still reaches the command, and its status the caller" {
	make_unread_pipe
	gossip-bpf -xi 0 -o pipe -- workload catch 1 ready command.pid pause >caught 3>&- &
	eventually has_lines command.pid 1
	eventually waits_in $! pipe_write
	kill -HUP $!
	eventually has_lines caught 1
	kill -TERM $!
	finish $!
	same "$status $(cat caught)" '143 01'
}

@test "a full pipe for messages stops neither sampling nor signals" {
	make_unread_pipe
	exec 8>pipe
	dd if=/dev/zero of=pipe oflag=nonblock 2>/dev/null || true
	gossip-bpf -xn inf -i 0.02 -p "$(cat reader.pid),31999" 2>&8 3>&- &
	eventually has_lines output.csv 10
	kill -TERM $!
	finish $!
	holds "$status $(tail -n 1 output.csv)" '0 *,end,'
}

@test "Ctrl-S stops neither sampling nor signals, in the recorder or in top" {
	open_terminal
	terminal send-keys 'workload ready recorder.pid exec gossip-bpf -xn inf -i 0.02; echo $? >status' Enter
	eventually has_lines output.csv 10
	terminal send-keys C-s
	sleep 0.2
	eventually has_lines output.csv $(($(wc -l <output.csv) + 500))
	kill -TERM "$(cat recorder.pid)"
	eventually has_lines status 1
	holds "$(cat status) $(tail -n 1 output.csv)" '0 *,end,'

	terminal send-keys C-q 'workload ready top.pid exec gossip-bpf top -i 0.02' Enter
	eventually screen_holds 'CPU%'
	terminal send-keys C-s
	sleep 0.2
	kill -TERM "$(cat top.pid)"
	eventually is_over "$(cat top.pid)"
}

@test "Ctrl-C ends a shell loop round a wrapped command" {
	open_terminal
	echo 'for i in 1 2; do gossip-bpf -q -- workload ready command.pid sleep 3000; done' >loop
	terminal send-keys 'bash loop' Enter
	eventually has_lines command.pid 1
	terminal send-keys C-c 'echo $? >status' Enter
	eventually has_lines status 1
	same "$(cat status) $(wc -l <command.pid)" '130 1'
}

@test "a command that stops itself gives the prompt back, and fg goes on" {
	open_terminal
	terminal send-keys 'gossip-bpf -qx -- workload stop exit 6' Enter
	eventually screen_holds Stopped
	terminal send-keys 'fg; echo $? >status' Enter
	eventually has_lines status 1
	holds "$(cat status) $(tail -n 1 output.csv)" '6 *,end,'
}

@test "closed standard streams, in any mix, leave the recording clean" {
	start subject
	for closed in '<&-' '>&-' '2>&-' '<&- >&-' '<&- 2>&-' '>&- 2>&-' '<&- >&- 2>&-'; do
		for backend in bpf proc; do
			sh -c "exec gossip-bpf -n 2 -i 0 --backend $backend -p $(cat subject.pid),31999 $closed"
			open_recording output.csv
			same "$(query 'SELECT Comm FROM rows')" $'subject\nsubject'
		done
	done
	probe='test -e /proc/self/fd/1 || exit 9'
	run -9 sh -c "exec gossip-bpf -q -- sh -c '$probe' >&-"
}

@test "a non-blocking pipe with a slow reader gets every row" {
	unblock='import os, sys; os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])'
	start subject
	set -o pipefail
	python3 -c "$unblock" gossip-bpf -qx -n 2000 -i 0 -p "$(cat subject.pid)" -o - |
		{ sleep 1 && cat; } >out.csv
	same "$(grep -c ,subject, out.csv)" 2000
	python3 -c "$unblock" gossip-bpf export out.csv | { sleep 1 && cat; } >slow.json
	gossip-bpf export out.csv | cmp - slow.json
}

@test "100 inherited descriptors under a hard limit of 1,024 cost no row" {
	workload ready parent.pid crowd 1100 name member ready crowd.pid pause 3>&- &
	eventually has_lines crowd.pid 1100
	# shellcheck disable=SC2016
	prlimit --nofile=1024:1024 bash -c 'for i in {1..100}; do exec {fd}</dev/null; done
		exec gossip-bpf -q --backend bpf -n 2 -i 0'
	same "$(grep -c ',member,[0-9]*,[0-9]' output.csv)" 2200
}

@test "too few descriptors, or too little address space, is named as the cause" {
	run -1 prlimit --nofile=20 gossip-bpf --backend bpf -n 1
	holds "$output" 'too many open files*ulimit -n'
	run -1 prlimit --as=16384000 gossip-bpf --backend bpf -n 1
	holds "$output" 'out of memory*ulimit -v'
}

@test "a FIFO's reader that dies is named as the cause" {
	mkfifo pipe
	head -c 1 <pipe >/dev/null 3>&- &
	run -0 gossip-bpf -n inf -i 0.01 -o pipe
	holds "$output" 'the reader of pipe has gone'
}
