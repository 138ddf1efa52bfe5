#!/usr/bin/env bats
# The findings in recordings of real programs: the stored ones, or with RECORDINGS the fresh ones
# that `make test-corpus` has made. tests/corpus says what ran in each.
load ../lib/common

setup_file() {
	report causes --top 99 >"$BATS_FILE_TMPDIR/causes.txt"
}

# report NAME OPTION...
report() {
	if [ -n "${RECORDINGS:-}" ]; then
		gossip-bpf report "${@:2}" "$RECORDINGS/$1.csv"
	else
		xzcat "$ROOT/tests/data/corpus/$1.csv.xz" | gossip-bpf report "${@:2}" -
	fi
}

# loops NAME: "PROGRAM [SERVICE] RUNS ENDING" for each, sorted by name.
loops() {
	report "$1" --json | jq -r '.crash_loops[] | [.program, .service // empty, .exits,
		(.endings[] | .signal // .exit_code)] | join(" ")' | sort | paste -sd ,
}

restarters() {
	report "$1" --json | jq -r '[.crash_loops[].restarter_comm] | unique[]'
}

# scarce NAME: "RESOURCE PROGRAM" for each shortage, the longest first.
scarce() {
	report "guest-short-of-$1" --json | jq -r '.machine.scarce[] | "\(.resource) \(.program)"'
}

# says PROGRAM TEXT: in the lines of its loop.
says() {
	holds "$(awk -v name="$1:" '/^ ? ?[^ ]/ { inside = $1 == name && $2 == 5 } inside' \
		"$BATS_FILE_TMPDIR/causes.txt")" "$2"
}

@test "everyday work has no loop, no failure, no leak and no limit" {
	for pair in build:500 configure:500 linux:3000 npm:4 git:5 dpkg:500 gunicorn:600 apache:600 \
		reloads:150 forks:150 jobs:100; do
		report "healthy-${pair%:*}" --json >report.json
		same "${pair%:*} $(jq -c '.crash_loops + .failures + .leaks + .other_leaks + .limits' report.json)" "${pair%:*} []"
		between "$(jq .exits report.json)" "${pair#*:}" 1000000
	done
}

@test "the servers in that work did recycle their workers" {
	between "$(report healthy-gunicorn --json | jq '.groups[] | select(.name == "gunicorn") | .exits')" 25 100
	between "$(report healthy-apache --json | jq '.groups[] | select(.name == "apache2") | .exits')" 25 100
}

@test "under each supervisor, every failing service is a loop, and the healthy script is none" {
	for restarter in sh runsv supervisord; do
		same "$(loops failing-$restarter)" 'billing.py 7 1,ledger.jar 5 1,queue.js 6 1,thumbd 8 SIGSEGV'
		same "$(restarters failing-$restarter)" $restarter
	done
}

@test "each real service that fails is the first finding, is named once, and has its cause" {
	while read -r name expected; do
		findings=$(report "service-$name" | sed '/^$/q')
		holds "$name $(sed 1d <<<"$findings")" "$name   $expected"
		same "$name $(grep -c "^  ${expected%%:*}:" <<<"$findings")" "$name 1"
		# The client of a database that is down fails too.
		[ "$name" = postgres-disk ] || same "$name $(grep -c '^  [^ ]' <<<"$findings")" "$name 1"
	done <"$ROOT/tests/corpus/causes.txt"
	same "$(wc -l <"$ROOT/tests/corpus/causes.txt")" "$(grep -cP '^[a-z-]+\)' "$ROOT/tests/corpus/services/fail")"
}

@test "runit's run scripts are told apart by their folders" {
	holds "$(loops run-scripts)" 'first/run ? 3*,second/run ? 3'
}

@test "each failing systemd unit is found once, under its own name and with its own count" {
	same "$(loops guest-systemd | tr , '\n')" "$(
		cat <<-'EOF'
			(server) missing.service 5 203
			billing.py billing-eu.service 5 1
			billing.py billing.service 7 1
			ledger.jar ledger.service 5 1
			queue.js queue.service 6 1
			sleep hung.service 5 SIGKILL
			thumbd thumbd.service 8 SIGSEGV
		EOF
	)"
	same "$(restarters guest-systemd)" systemd
	# systemd itself has logged why it could not run this one.
	holds "$(report guest-systemd --top 9)" 'journalctl -n 30 --until @* -u missing.service'
}

@test "a build with one CPU is CPU-bound, and the compiler waits" {
	same "$(scarce cpu)" 'cpu cc1'
}

@test "a build on a slow disk is I/O-bound" {
	found=$(scarce io)
	same "${found%% *}" io
	lacks "$found" memory
}

@test "a build with little memory is short of memory" {
	same "$(scarce memory | head -n 1)" 'memory cc1'
}

@test "a NULL passed to libc" {
	says thumbd 'in *parse_header (thumbd.c:11) < load_image (thumbd.c:16) < main'
}

@test "a fault in a stripped shared library" {
	says player 'in libcodec.so+0x* < Java_Codec_decode < main*build ID: libcodec.so='
}

@test "a failed assert, and a double free" {
	says asserts "in fail_assertion (crasher.c:*Assertion \`zero == 1' failed"
	says frees 'in *free_twice (crasher.c:*double free detected'
}

@test "a division by zero, and a fault in a second thread" {
	says divides 'SIGFPE*in divide (crasher.c:'
	says threaded 'in fault (crasher.c:*) < second_thread'
}

@test "an uncaught C++ exception, and a Rust panic" {
	says cart 'in checkout (cart.cc:7) < main*std::runtime_error*the cart is empty'
	says router 'exit code 101*panicked at*PORT is not set'
}

@test "AddressSanitizer's reports" {
	says sanitized 'AddressSanitizer: *double-free'
	says sanitized-fault 'exit code 1 after a fault*in fault (crasher.c:*AddressSanitizer: SEGV'
}

@test "a JVM that faults in JNI code" {
	says Codec 'SIGABRT after a fault*in look_up (codec.c:9) < Java_Codec_decode'
}

@test "an uncaught exception in Python, Node and Java" {
	says billing.py "last words: KeyError: 'DATABASE_URL'*billing.py\", line 6, in connect"
	says queue.js "last words: TypeError: Cannot read properties of undefined (reading 'port')"
	says ledger.jar 'last words: Exception in thread "main" *: the store is locked'
}

@test "a missing shared library" {
	says lonely 'exit code 127*libcodec.so: cannot open shared object file'
}

@test "a hang that a watchdog ends" {
	says hangs 'SIGKILL from restart*in *pause < hang (crasher.c:'
}

@test "the JVMs and Node, which handle faults of their own, have no crash but that one" {
	same "$(report causes --json |
		jq -r '.crashes[] | select(.comm == "java" or .comm == "node") | "\(.program) \(.count)"')" 'Codec 5'
}
