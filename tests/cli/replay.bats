#!/usr/bin/env bats
# The keys of `top`, on a recording and live, in a real terminal.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

setup_file() {
	synthetic "$BATS_FILE_TMPDIR/long.csv.gz" 3000 30
	gzip -d <"$BATS_FILE_TMPDIR/long.csv.gz" | gzip -1 >"$BATS_FILE_TMPDIR/whole.csv.gz"
}

teardown() {
	tmux -S socket kill-server 2>/dev/null || true
	end ./*.pid 2>/dev/null || true
}

# open_top ARGUMENT...: its shell tells afterwards how it left, and whether the terminal's modes are as before.
open_top() {
	cat >session <<-EOF
		trap : INT
		before=\$(stty -g)
		echo earlier
		sh -c 'echo \$\$ >top.id; exec gossip-bpf top $*'
		echo "left \$? \$([ "\$before" = "\$(stty -g)" ] && echo as it was)"
		read -r
	EOF
	tmux -S socket -f /dev/null new-session -d -x 100 -y 24 'bash session' 3>&-
	shows 'keys | q quit'
}

screen() {
	tmux -S socket capture-pane -p
}

screen_holds() {
	holds "$(screen)" "$1" >/dev/null
}

# shows GLOB
shows() {
	for _ in {1..600}; do
		screen_holds "$1" && return
		sleep 0.05
	done
	holds "$(screen)" "$1"
}

# after KEY... GLOB
after() {
	tmux -S socket send-keys "${@:1:$#-1}"
	shows "${*: -1}"
}

move_about() {
	open_top "$1" --at 00:05:00
	shows '03-01 00:05:00  CPU*paused'
	after Right Right '00:05:02  CPU'
	after Left Left Left '00:04:59  CPU'
	after ] '00:05:59  CPU'
	after n '00:12:57  CPU*1 crash*FAILED*flaky  SIGABRT in parse_header'
	after n '00:16:41  CPU*thumbd  SIGSEGV'
	after / flaky Enter n '00:29:37  CPU*only*flaky'
	after End '00:49:59  CPU'
	after n 'No later crash'
	after p p '00:29:37  CPU'
	after p '00:12:57  CPU'
	after p 'No earlier crash'
	after t 00:40 Enter '00:40:00  CPU'
	after t 07:00 Enter '07:00 is outside the recording, which spans'
	after Home '00:00:00  *at the first sample'
	after Left 'The recording begins here'
}

@test "keys step, and jump to a time and from crash to crash" {
	move_about "$BATS_FILE_TMPDIR/long.csv.gz"
}

@test "likewise in a file that can only be read from its start" {
	move_about "$BATS_FILE_TMPDIR/whole.csv.gz"
}

@test "keys sort, group, filter, play and open details; ? lists them" {
	open_top "$BATS_FILE_TMPDIR/long.csv.gz" --at 00:17:00 -i 0.05
	after '?' 'step forward*jump to a time*crash*pause*sort*group*filter*details*quit'
	after Escape 'PID*NAME'
	after s s s $'NAME\n*111 * daemon11\n*sorted by rss'
	after g g g 'PROCS*SERVICE*unit7.service*thumbd.service*Services'
	after G G G / 'LEAK*' Enter "1 process, 0 exits*only 'LEAK\\*'*leaker"
	after Enter '100 leaker*service: *unit0.service*parent: *1 systemd*holds: *RSS'
	after Right '00:17:01  CPU*100 leaker'
	after Escape 'PID*NAME'
	after Escape '30 processes'
	after Tab Tab Enter 'thumbd*ended: *00:17:01.150, SIGSEGV*stack: *parse_header (image+0x11a9) header.c:41'
	after Enter Space '00:17:0[5-9]  CPU*playing'
	after Space paused
	before=$(screen)
	sleep 0.3
	same "$(screen)" "$before"
}

@test "it follows a resize, and always keeps its heading and its bottom line" {
	open_top "$BATS_FILE_TMPDIR/long.csv.gz" --at 00:17:00
	tmux -S socket resize-window -x 150 -y 50
	shows 'IVCSW/s*daemon20*q quit'
	tmux -S socket resize-window -x 60 -y 12
	shows '03-01 00:17:00*PID*ENDED*FAILED*q quit'
	same "$(screen | wc -l)" 12
	after End PageDown PageDown PageDown PageDown PageDown '00:49:59*PID*ENDED*q quit'
}

@test "it leaves the terminal as it found it, on q, on a signal and on a bad row" {
	for way in q INT TERM HUP USR1; do
		open_top "$BATS_FILE_TMPDIR/long.csv.gz"
		if [ $way = q ]; then tmux -S socket send-keys q; else kill -$way "$(<top.id)"; fi
		shows $'earlier\nleft 0 as it was'
		tmux -S socket kill-server
		rm socket
	done
	synthetic short.csv 100 2
	sed -i '/,live,90,/s/,live,/,live,x/' short.csv
	open_top short.csv
	after End "earlier*short.csv: line*Sample is 'x90'*left 1 as it was"
}

is_recorded() {
	gossip-bpf ps rotated.csv.gz 2>/dev/null | grep -q "$1"
}

@test "it replays format 1, rotated parts, and a file that is still being written" {
	same "$(gossip-bpf top "$ROOT/tests/data/format-1-extended.csv" | awk -F '[ ,]+' '/ process/ { for (i = 1; $i !~ /^exit/; i++); sum += $(i - 1) } END { print sum }')" \
		"$(grep -c ,exit, "$ROOT/tests/data/format-1-extended.csv")"
	start_recorder rotated.csv.gz -x --comm 'mark-*'
	workload name mark-before segv || true
	eventually is_recorded mark-before
	mv rotated.csv.gz rotated.csv.1.gz
	kill -USR1 "$recorder"
	eventually test -s rotated.csv.gz
	open_top rotated.csv.gz rotated.csv.1.gz
	after End p 'FAILED*mark-before'
	workload name mark-after abort || true
	eventually is_recorded mark-after
	after n 'FAILED*mark-after'
	stop_recorder
}

@test "the live screen has the same keys, and keeps the past" {
	start idler touch 30
	open_top --backend bpf -i 0.2 --comm idler --comm victim
	shows 'idler*live'
	after Space paused
	workload name victim segv || true
	eventually eval 'tmux -S socket send-keys n; screen_holds FAILED'
	shows 'victim*SIGSEGV'
	after Enter 'stack:*main (workload+0x'
	after Escape Left ' 0 crashes'
	after g Space 'PROCS*PROGRAM*30.[0-9] MB*workload*live'
	after q 'left 0 as it was'
}
