#!/usr/bin/env bats
# `mem` and `maps`, against /proc, smem and pmap.
load ../lib/common

mem_of() {
	gossip-bpf mem --json "${@:3}" | jq -r ".programs[] | select(.comm == \"$1\") | $2" | paste -sd ' '
}

maps_of() {
	gossip-bpf maps --json "${@:2}" | jq -r "$1" | paste -sd ' '
}

stop() {
	kill -STOP "$(<"$1.pid")"
	eventually is_in_state "$(<"$1.pid")" T
}

@test "10 MB shared by two, 10 MB touched, and 10 MB untouched" {
	workload name pair shared 10 fork dirty ready pair.pid pause 3>&- &
	start private touch 10
	start untouched reserve 10
	start bare
	eventually has_lines pair.pid 2
	same "$(mem_of pair '.pss_kb | . >= 5120 and . <= 5600' --per-process)" 'true true'
	same "$(mem_of pair '.processes, .rss_kb >= 20480, .uss_kb < 1024')" '2 true true'
	same "$(maps_of '.mappings[0] | .rss_kb, .pss_kb, .shared_dirty_kb' "$(head -n 1 pair.pid)")" \
		'10240 5120 10240'
	between "$(mem_of private .uss_kb)" 10240 10800
	between $(($(mem_of untouched .vss_kb) - $(mem_of bare .vss_kb))) 10240 10800
	between "$(mem_of untouched .uss_kb)" 1 600
	holds "$(gossip-bpf maps --anon --min 10M "$(<untouched.pid)")" '1 mapping: 10,2?? kB in size'
	between "$(maps_of .total.rss_kb --anon --min 10M "$(<untouched.pid)")" 0 100
}

@test "mem agrees with smem" {
	start subject touch 30
	stop subject
	read -r _ vss rss pss uss swap < <(smem -H -c 'pid vss rss pss uss swap' | grep "^ *$(<subject.pid) ")
	same "$(mem_of subject '.rss_kb, .swap_pss_kb')" "$rss $swap"
	# smem adds up smaps, which on x86-64 also lists the kernel's vsyscall page.
	between $((vss - $(mem_of subject .vss_kb))) 0 4
	# Each tool shares the C library's pages with the subject while it looks.
	near "$(mem_of subject .pss_kb)" "$pss" 1
	near "$(mem_of subject .uss_kb)" "$uss" 1
}

@test "maps agrees with pmap, mapping by mapping" {
	start subject touch 30 shared 4 dirty
	stop subject
	alike "$(gossip-bpf maps --json "$(<subject.pid)" |
		jq -r '.mappings[] | "\(.start[2:]) \(.perms) \(.size_kb) \(.rss_kb) \(.anonymous_kb) \(.swap_kb)"' | sort)" \
		"$(pmap -X "$(<subject.pid)" | awk 'NR == 2 { for (i = 1; i <= NF; i++) at[$i] = i }
			$2 ~ /^[-r][-w]/ { print $1, $2, $at["Size"], $at["Rss"], $at["Anonymous"], $at["Swap"] }' | sort)"
}

@test "mem has a true total, sorts, and filters" {
	start large touch 100
	start vast reserve 4000
	same "$(gossip-bpf mem --json | jq '.total.pss_kb == ([.programs[].pss_kb] | add)')" true
	holds "$(gossip-bpf mem | sed -n 2p)" '100.? MB *1  large'
	holds "$(gossip-bpf mem --sort vss --per-process | sed -n 2p)" "$(<vast.pid)  vast"
	same "$(gossip-bpf mem --json --comm 'l*e' | jq -c '[.programs[].comm]')" '["large"]'
}

@test "without root, mem shows what it may and counts the rest" {
	start secret
	setpriv --reuid 65534 --regid 65534 --clear-groups sleep 100 3>&- &
	echo $! >mine.pid
	eventually grep -qs sleep /proc/$!/comm
	run -0 as_nobody gossip-bpf mem
	holds "$output" 'sleep*1 process; [1-9]* more could not be read'
	lacks "$output" secret
}

@test "the views of maps add up to the same totals" {
	start subject touch 12 shared 4 dirty
	stop subject
	cp "/proc/$(<subject.pid)/smaps" saved
	rss=$(awk '/^Rss:/ { print $2 }' "/proc/$(<subject.pid)/smaps_rollup")
	for by in mapping perms file; do
		same "$(maps_of '.total.rss_kb, ([.mappings[].rss_kb] | add)' --by $by saved)" "$rss $rss"
	done
	holds "$(gossip-bpf maps saved)" 'Size*RSS*shared*private clean*private dirty*Private mappings*12,29?*anon*Shared mappings*libc'
	holds "$(gossip-bpf maps --by perms saved)" 'file-backed*r-xp   code*anonymous*rw-p   data*all*total'
	same "$(maps_of '.mappings[] | select(.name | endswith("/libc.so.6")) | .count' --by file saved)" \
		"$(grep -c 'libc.so.6$' saved)"
	same "$(maps_of '.total.count, .total.size_kb >= 16384' --anon --min 4M saved)" '2 true'
}

@test "paths with spaces, and deleted files" {
	head -c 1M /dev/zero | tee 'a  b: 7 kB' >$'gone\e[2J'
	start subject map-file 'a  b: 7 kB' map-file $'gone\e[2J'
	rm gone*
	same "$(maps_of '.mappings[] | select(.size_kb == 1024) | .name' --by file "$(<subject.pid)" | tr ' ' _)" \
		"$(printf '%s\n' "$PWD/"$'gone\e[2J (deleted)' "$PWD/a  b: 7 kB" | paste -sd ' ' | tr ' ' _)"
	holds "$(gossip-bpf maps "$(<subject.pid)")" 'gone\\x1b[[]2J (deleted)'
}

@test "a process whose main thread has exited" {
	workload handoff touch 8 ready headless.pid pause 3>&- &
	eventually has_lines headless.pid 1
	eventually is_in_state "$(<headless.pid)" Z
	same "$(maps_of '.total.anonymous_kb >= 8192' "$(<headless.pid)")" true
}

@test "a saved file reads alike as gzip, with CRLF, padding, a title or other letter case" {
	start subject touch 2
	cp "/proc/$(<subject.pid)/smaps" saved
	for change in 's/$/\r/' 's/$/   /' '1i $ cat /proc/7/smaps\n' '1s/^/\xef\xbb\xbf/' 's/^/    /; G' 's/^[A-Z][a-zA-Z_]*:/\L&/'; do
		alike "$(sed "$change" saved | gzip | gossip-bpf maps --json -)" "$(gossip-bpf maps --json saved)"
	done
}

@test "maps refuses what it cannot read, and says why" {
	head -n 30 /proc/self/smaps >torn
	sed '5s/[0-9]* kB/1,024 kB/' /proc/self/smaps >grouped
	for case in 'torn:cut short' 'grouped:line 5: expected a number' "$ROOT/LICENSE:no mapping" \
		'/proc/self/smaps_rollup:only totals' '4194303:no process'; do
		run -1 gossip-bpf maps "${case%%:*}"
		holds "$output" "${case#*:}"
	done
}

@test "--diff finds a leak of 1 MB mallocs, though the region's start moves" {
	workload leak 5 0 ready leaker.pid await go leak 30 0 ready leaked pause 3>&- &
	eventually has_lines leaker.pid 1
	cp "/proc/$!/smaps" before
	touch go
	eventually has_lines leaked 1
	same "$(maps_of '.changes[0] | .name, .before.rss_kb > 5000, (.grew_kb / 1028 | round)' --diff before $!)" \
		' true 30'
	holds "$(gossip-bpf maps --diff before $! | sed -n 3p)" '+30,8*anon'
}
