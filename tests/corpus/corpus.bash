# shellcheck shell=bash
# What the corpus's files load. $DEBIAN is the tree that fetch-debian prints.
# shellcheck source=tests/lib/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../lib/common.bash"

TREE=$BATS_FILE_TMPDIR/tree

# Before a script, these words run it in the tree's /srv, with a network of its own.
IN_TREE=(unshare --net sh -c 'ip link set lo up && exec "$@"' sh
	chroot "$TREE" env -i -C /srv PATH=/usr/sbin:/usr/bin HOME=/root sh -ec)

# Makes $TREE a copy of $DEBIAN that may be changed, with the services built in /srv.
make_tree() {
	mkdir "$TREE"{,.changes,.work}
	mount -t overlay overlay -o "lowerdir=$DEBIAN,upperdir=$TREE.changes,workdir=$TREE.work" "$TREE"
	mount -t proc proc "$TREE/proc"
	cp -r "$ROOT/tests/corpus/services/." "$TREE/srv"
	"${IN_TREE[@]}" 'gcc -O2 -g thumbd.c -o thumbd
		javac Ledger.java && jar cfe ledger.jar Ledger Ledger.class'
}

teardown_file() {
	umount --recursive --lazy "$TREE"
}

# loops FILE: "PROGRAM [SERVICE] RUNS ENDING" for each, sorted by name.
loops() {
	gossip-bpf report --json "$1" | jq -r '.crash_loops[] | [.program, .service // empty, .exits,
		(.endings[] | .signal // .exit_code)] | join(" ")' | sort | paste -sd ,
}
