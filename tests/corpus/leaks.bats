#!/usr/bin/env bats
# gossip-bpf leak on real servers under load, and on the runtimes that have heaps of their own.
# shellcheck disable=SC2016 # scripts for other shells
load corpus

setup_file() {
	make_tree
}

# serve SCRIPT: returns once the script has made the file `warm`. Its jobs end with the test.
serve() {
	rm -f "$TREE"/srv/{warm,seen}
	"${IN_TREE[@]}" "$1; touch warm; until [ -e seen ]; do sleep 0.1; done; pkill -P \$\$" >log 2>&1 3>&- &
	server=$!
	eventually test -e "$TREE/srv/warm"
}

teardown() {
	touch "$TREE/srv/seen"
	wait "$server" || true
}

# trace PID: prints the result and the sites.
trace() {
	gossip-bpf leak --json "$1" >trace.json
	echo "# $(jq -c 'del(.sites, .message)' trace.json)" >&3
	jq -c '[.result, .sites]' trace.json
}

@test "nginx under load has nobody to name" {
	echo 'events {} http { access_log off; gzip on; server { listen 80; root /usr/share/nginx/html; } }' >"$TREE/srv/load.conf"
	serve 'nginx -g "daemon off;" -c /srv/load.conf & sleep 1
		ab -q -t 100 -n 9000000 -c 50 -H "Accept-Encoding: gzip" http://127.0.0.1/ &
		ab -q -t 100 -n 9000000 -c 50 -k http://127.0.0.1/ & sleep 2'
	for _ in 1 2 3; do
		holds "$(trace "$(pgrep -f '^nginx: worker')")" ',\[\]\]'
		between "$(jq .blocks_seen trace.json)" 1000 1000000
	done
}

@test "a full redis under load has nobody to name, and one that fills up has" {
	serve 'redis-server --save "" --maxmemory 30mb --maxmemory-policy allkeys-lru & sleep 1
		redis-benchmark -q -t set -n 100000 -r 100000000 -d 500 -P 50
		redis-benchmark -q -t set,get -n 20000 -l -r 100000000 -d 500 & sleep 2'
	for _ in 1 2 3; do
		holds "$(trace "$(pgrep -x redis-server)")" ',\[\]\]'
		between "$(jq .blocks_seen trace.json)" 1000 1000000
	done
	nsenter -n -t "$(pgrep -x redis-server)" chroot "$TREE" redis-cli config set maxmemory 0
	holds "$(trace "$(pgrep -x redis-server)")" 'kept*zmalloc'
}

@test "growth in a Go heap or in V8's is called that" {
	cat >"$TREE/srv/hoard.go" <<-'EOF'
		package main

		import "time"

		func main() {
			for kept := [][]byte{}; ; time.Sleep(time.Millisecond) {
				kept = append(kept, []byte(time.Now().String()+string(make([]byte, 2000))))
			}
		}
	EOF
	serve 'go build -ldflags "-s -w" hoard.go; ./hoard &
		node -e "kept = []; setInterval(() => { for (i = 0; i < 200; i++) kept.push({ i }) }, 1)" & sleep 2'
	same "$(trace "$(pgrep -x hoard)")" '["go-heap",[]]'
	same "$(trace "$(pgrep -x node)")" '["v8-heap",[]]'
}
