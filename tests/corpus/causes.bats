#!/usr/bin/env bats
# Sixteen ways to fail, each in a restart loop beside the plain command. cli/corpus.bats judges.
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
			for _ in 1 2 3 4 5; do $service; sleep 0.1; done
		done
		for _ in 1 2 3 4 5; do
			./hangs hang &
			sleep 0.3
			kill -KILL $!
			wait
		done
	EOF
	gossip-bpf -- "${IN_TREE[@]}" 'sh restart >/dev/null 2>log' 2>summary 3>&-
	keep causes output.full.csv.gz
	gossip-bpf report --top 99 output.csv >report.txt
}

@test "the summary has every loop" {
	same "$(grep -c ': 5 runs in ' "$BATS_FILE_TMPDIR/summary")" 16
}

@test "a fault in a stripped shared library" {
	id=$(readelf -n "$TREE/srv/libcodec.so" | sed -n 's/ *Build ID: //p')
	holds "$(<"$BATS_FILE_TMPDIR/report.txt")" "build ID: libcodec.so=$id"
	address=$(grep -oP 'in libcodec.so\+\K\w+' "$BATS_FILE_TMPDIR/report.txt")
	holds "$(addr2line -fe "$TREE/srv/libcodec-whole.so" "$address")" 'look_up*codec.c:9'
}
