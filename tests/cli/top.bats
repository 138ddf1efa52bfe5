#!/usr/bin/env bats
# `top`, in a pipe and on a terminal.
load ../lib/common

busy() {
	workload name busy ready busy.pid touch 8 burn 100000 3>&- &
	eventually has_lines busy.pid 1
}

screen_holds() {
	tmux -S socket capture-pane -p | grep -q "$1"
}

screens_are_over() {
	[ "$(grep -c PID screens)" -gt "$1" ]
}

@test "the percentages add up to the CPU time that was used" {
	workload name burner ready burner.pid await go burn 600 ready burnt pause 3>&- &
	eventually has_lines burner.pid 1
	gossip-bpf top --backend bpf -i 0.2 --comm burner >screens 3>&- &
	echo $! >top.pid
	eventually screens_are_over 0
	touch go
	eventually has_lines burnt 1
	eventually screens_are_over $(($(grep -c PID screens) + 1))
	near "$(awk '/ CPU .* in / { for (i = 1; $i != "in"; i++); ms = $(i + 1) * ($(i + 2) ~ /^s/ ? 1000 : 1) }
		$NF == "burner" && !/only/ { used += $2 * ms / 100 } END { print used }' screens)" 600 5
}

@test "the ranking is by the last interval, not by the past" {
	start veteran burn 500
	busy
	run -0 gossip-bpf top --backend bpf -n 1 -i 0.5
	read -r pid cpu user system _ _ pss unit _ _ _ _ _ files _ _ name <<<"${lines[2]}"
	same "$files" "$(find "/proc/$pid/fd" -mindepth 1 | wc -l)"
	same "$pid $name $unit" "$(<busy.pid) busy MB"
	near "$(awk "BEGIN { print $user + $system }")" "$cpu" 2
	between "$pss" 8 10
	holds "$(grep veteran <<<"$output")" ' 0.0 * 0.0 * 0.0 '
	lacks "$output" $'\e'
}

@test "processes that lived and died are grouped by name, with their crashes" {
	workload ready loop.pid repeat 10000 5 name crasher segv 3>&- &
	eventually has_lines loop.pid 1
	run -0 gossip-bpf top --backend bpf -n 2 -i 0.3
	same "$(grep -c ENDED <<<"$output")" 2
	read -r ended crashes < <(awk '$1 == "PID" || $1 == "ENDED" { list = $1 }
		list == "ENDED" && $NF == "crasher" { print $1, $(NF - 1) }' <<<"$output")
	between "$ended" 2 100
	same "$crashes" "$ended"
}

@test "it ranks by waiting, I/O, files and context switches" {
	disk=$(mktemp -p /var/tmp)
	start hoarder open 500 0
	workload name napper ready napper.pid open 1 0 repeat 100000 0 sleep 1 3>&- &
	workload ready copier.pid repeat 100000 0 name copier write "$disk" 1 read "$disk" 1 3>&- &
	first() {
		gossip-bpf top -n 1 -i 0.5 --top 1 --sort "$1" | awk "\$1 == \"$2\" { getline; print \$NF }"
	}
	found="$(first files PID) $(first read ENDED) $(first write ENDED)"
	end copier.pid
	same "$found $(first voluntary PID)" 'hoarder copier copier napper'
	end napper.pid
	rm "$disk"
	taskset 1 workload ready rivals.pid fork fork name rival ready rivals.pid burn 99999 3>&- &
	eventually has_lines rivals.pid 5
	same "$(first wait PID) $(first involuntary PID)" 'rival rival'
}

@test "a narrow terminal has room for the name, and for the column that is sorted by" {
	heading() {
		script -qec "stty cols $1 rows 24; gossip-bpf top -n 1 -i 0.1 ${*:2}" /dev/null | grep -a NAME | head -n 1 | xargs
	}
	holds "$(heading 80)" 'PID CPU% USER% SYS% RSS PSS WAIT% NAME'
	holds "$(heading 80 --sort write)" 'PSS WRITE/s NAME'
	holds "$(heading 110)" 'PSS WAIT% READ/s WRITE/s FILES NAME'
}

@test "--sort, -p and the filters" {
	start large touch 200
	busy
	for key in rss pss; do
		holds "$(gossip-bpf top -n 1 -i 0.05 --sort $key --top 1 | sed -n 4p)" large
	done
	same "$(gossip-bpf top -n 1 -i 0.05 -p "$(<large.pid)" | grep -cE 'large|busy')" 1
	same "$(gossip-bpf top -n 1 -i 0.05 --backend proc --comm 'b*y' | awk 'NR > 3 { print $NF }')" busy
}

@test "smaps_rollup is read only for the lines shown" {
	workload ready parent.pid crowd 30 ready crowd.pid pause 3>&- &
	eventually has_lines crowd.pid 30
	strace -f -o trace -e trace=%file gossip-bpf top --backend bpf -n 1 -i 0.1 --top 3
	same "$(grep -c smaps_rollup trace)" 3
}

@test "a pipe that closes ends it quietly" {
	run -0 bash -o pipefail -c 'gossip-bpf top -i 0.02 | head -n 1 >/dev/null'
	same "$output" ''
}

@test "on a terminal it redraws, and leaves screen and modes as they were" {
	for key in q C-c; do
		tmux -S socket -f /dev/null new-session -d -x 80 -y 20 \
			"bash -c 'trap : INT; stty -g >before; echo earlier; gossip-bpf top -i 0.1; stty -g >after; echo left \$?; read'" 3>&-
		eventually screen_holds 'CPU%'
		sleep 0.3
		same "$(tmux -S socket capture-pane -p | grep -cE 'earlier|PID')" 1
		tmux -S socket send-keys $key
		eventually screen_holds 'left 0'
		same "$(tmux -S socket capture-pane -p | grep -E 'earlier|PID')" earlier
		cmp before after
		tmux -S socket kill-server
		rm socket
	done
}
