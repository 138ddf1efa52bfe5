#!/usr/bin/env bats
# Fifteen ways to fail, each in a restart loop. `report` alone must say where, or why.
load corpus

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_tree
	cp "$ROOT/tests/crasher/crasher.c" "$TREE/srv"
	# shellcheck disable=SC2016
	"${IN_TREE[@]}" 'gcc -D_GNU_SOURCE -O2 -g crasher.c -o crasher
		for name in asserts frees divides threaded hangs; do ln crasher $name; done
		gcc -D_GNU_SOURCE -O2 -g -fsanitize=address crasher.c -o sanitized
		ln sanitized sanitized-fault
		gcc -O2 -g -shared -fPIC codec.c -o libcodec-whole.so && strip libcodec-whole.so -o libcodec.so
		gcc -O2 player.c -L. -lcodec -o lonely && gcc -O2 player.c -L. -lcodec -Wl,-rpath,/srv -o player
		g++ -O2 -g cart.cc -o cart && rustc -O router.rs && javac Codec.java'
	cat >"$TREE/srv/restart" <<-'EOF'
		for service in ./thumbd ./player './asserts fail_assertion' './frees free_twice' \
			'./divides divide' './threaded in_thread' ./cart ./router './sanitized free_twice' \
			'./sanitized-fault fault' 'java Codec' 'python3 billing.py' 'node queue.js' \
			'java -jar ledger.jar' ./lonely; do
			for _ in 1 2 3 4 5; do $service; done
		done
		for _ in 1 2 3 4 5; do
			./hangs hang &
			sleep 0.3
			kill -KILL $!
			wait
		done
	EOF
	gossip-bpf -q --backend bpf --stderr -- "${IN_TREE[@]}" 'sh restart >/dev/null 2>log' 3>&-
	gossip-bpf report --top 99 output.csv >report.txt
}

# says PROGRAM TEXT: in the lines of its loop.
says() {
	holds "$(awk -v name="$1:" '/^ ? ?[^ ]/ { inside = $1 == name && $2 == 5 } inside' \
		"$BATS_FILE_TMPDIR/report.txt")" "$2"
}

@test "a NULL passed to libc" {
	says thumbd 'in *parse_header (thumbd.c:11) < load_image (thumbd.c:16) < main'
}

@test "a fault in a stripped shared library" {
	id=$(readelf -n "$TREE/srv/libcodec.so" | sed -n 's/ *Build ID: //p')
	says player "in libcodec.so+0x* < Java_Codec_decode < main*build ID: libcodec.so=$id"
	address=$(grep -oP 'in libcodec.so\+\K\w+' "$BATS_FILE_TMPDIR/report.txt")
	holds "$(addr2line -fe "$TREE/srv/libcodec-whole.so" "$address")" 'look_up*codec.c:9'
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
	says billing.py "last words: KeyError: 'DATABASE_URL'"
	says queue.js "last words: TypeError: Cannot read properties of undefined (reading 'port')"
	says ledger.jar 'last words: Exception in thread "main" *: the store is locked'
}

@test "a missing shared library" {
	says lonely 'exit code 127*libcodec.so: cannot open shared object file'
}

@test "a hang that a watchdog ends" {
	says hangs 'SIGKILL from sh*in *pause < hang (crasher.c:'
}

@test "the JVMs and Node, which handle faults of their own, have no crash but that one" {
	same "$(gossip-bpf report --json "$BATS_FILE_TMPDIR/output.csv" |
		jq -r '.crashes[] | select(.comm == "java" or .comm == "node") | "\(.program) \(.count)"')" 'Codec 5'
}
