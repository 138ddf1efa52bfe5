#!/usr/bin/env bats
# Real services that fail, each beside the plain command. services/fail says how, and
# cli/corpus.bats judges.
load corpus

setup_file() {
	make_tree
	"${IN_TREE[@]}" 'go build tally.go && rustc -O router.rs && rustc -O -g hoard.rs
		javac Shop.java Idle.java && gcc -O1 -g nested.c -o nested'
}

@test "each service is recorded" {
	for name in ${SERVICES:-$(grep -oP '^[a-z-]+(?=\))' "$TREE/srv/fail")}; do
		gossip-bpf -- "${IN_TREE[@]}" "./fail $name" >"$name.log" 2>&1 3>&- || { cat "$name.log" && false; }
		keep "service-$name" output.full.csv.gz
	done
}
