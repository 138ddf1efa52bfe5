#!/usr/bin/env bats
# Real servers at rest: each thread's stack against eu-stack's, and no deadlock among them.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load corpus

TOP_FRAMES=6

setup_file() {
	make_tree
	cat >"$TREE/srv/spin.go" <<-'EOF'
		package main

		//go:noinline
		func checksum(count int) (sum int) {
			for i := 0; i < count; i++ { sum = sum*31%1000003 + i }
			return
		}

		func main() { for { checksum(100000) } }
	EOF
	"${IN_TREE[@]}" 'go build -o whole spin.go && go build -ldflags "-s -w" -o stripped spin.go'
}

# Both print "TID MODULE+ADDRESS" for each frame down to the first that is not native code in a file.
frames_by_us() {
	gossip-bpf stack --json "$1" | jq -r '.threads[] | select(.state == "S" and (.samples | not)) | .tid as $tid |
		.stack | .[:(map(.module) | index(null)) // length][] | "\($tid) \(.module)+\(.address)"' | uniq
}

frames_by_eu_stack() {
	{ eu-stack -p "$1" -m -b -q 2>/dev/null || true; } | awk '
		/^TID/ { tid = $2 + 0 }
		/^#/ { count = split($NF, path, "/"); module = path[count] }
		/^ +\[/ { split($1, place, /[@+]/); print tid, module, place[2], place[3] }' |
		while read -r tid module base offset; do
			# A program that is not position-independent has its load address in its own addresses.
			printf '%s %s+0x%x\n' "$tid" "$module" $((offset + (base < 1 << 32 ? base : 0)))
		done | uniq
}

@test "every sleeping thread has eu-stack's top frames, and none is deadlocked" {
	gossip-bpf -x --backend bpf -- "${IN_TREE[@]}" './rest idle' >log 2>&1 3>&- &
	eventually test -e "$TREE/srv/idle.ready"
	threads=0
	for pid in $(pgrep -x 'postgres|nginx|haproxy|redis-server|memcached|mosquitto|php-fpm8.2|gunicorn.*|caddy|node|java'); do
		frames_by_us "$pid" >ours
		frames_by_eu_stack "$pid" >theirs
		for tid in $(cut -d ' ' -f 1 ours | uniq); do
			top=$(grep -m $TOP_FRAMES "^$tid " ours)
			alike "$top" "$(grep -m "$(wc -l <<<"$top")" "^$tid " theirs)"
			threads=$((threads + 1))
		done
		echo "# $(<"/proc/$pid/comm"): $(cut -d ' ' -f 1 ours | uniq | wc -l) of $(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | wc -l) threads, $(wc -l <ours) frames" >&3
	done
	touch "$TREE/srv/idle.seen"
	wait $!
	between $threads 50 1000
	passes output.csv --no-deadlocks
}

@test "a Go program's spinning function is named, with its line, even if it is stripped" {
	for program in whole stripped; do
		"$TREE/srv/$program" 3>&- &
		echo $! >$program.pid
		holds "$(gossip-bpf stack $!)" "running, here in*main.checksum ($program+0x*) spin.go:5*runtime.main ("
		disown
		end $program.pid
	done
}
