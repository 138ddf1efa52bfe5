#!/bin/sh
# Traces of leaks, at rates that an emulated guest can keep up. leaks.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

# trace NAME: its status is in NAME.status, and NAME.state is what has become of the process.
trace() {
	status=0
	gossip-bpf leak --for 5 --json "$(cat "$1.pid")" >"$1.json" 2>"$1.log" || status=$?
	echo $status >"$1.status"
	grep State "/proc/$(cat "$1.pid")/status" >"$1.state"
	end "$1.pid"
}

has_probes() {
	grep -q uprobes "/proc/$1/maps"
}

exec 2>scenario.log
start_leaker forms leaker 10 use_buffer use_twin leak_wrapped leak_calloc leak_realloc leak_posix
gossip-bpf leak --for 60 "$(cat forms.pid)" &
eventually has_probes "$(cat forms.pid)"
kill -KILL $!
wait $! || true
trace forms

start_leaker sandbox leaker 20 use_seccomp leak_malloc
trace sandbox
start_leaker healthy leaker 20 use_buffer use_twin
trace healthy
start_leaker arena leaker 400 leak_arena
trace arena
