#!/usr/bin/env bats
# One real build in three guests, each of which is short of one thing. See guest/starve.
load corpus

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_tree
	mkdir "$TREE/srv/build"
	cp -r "$ROOT"/src/{base,procfs,model} "$ROOT/bpf/record.h" "$TREE/srv/build"
	cp "$ROOT/tests/corpus/guest/starve" "$TREE/srv"
	cp "$BUILD/gossip-bpf" "$TREE/usr/bin"
	cat >"$TREE/srv/build/Makefile" <<-'EOF'
		CFLAGS = -O2 -g -D_GNU_SOURCE -I.
		all: $(patsubst %.c,%.o,$(wildcard procfs/*.c model/*.c))
	EOF
	rm -r "$TREE/usr/lib/jvm"
	make_guest
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# scarce QEMU-OPTION...: prints what report finds, the longest first.
scarce() {
	truncate -s 256M swap.img
	boot_guest 'psi=1 INIT=/srv/starve' -drive file=swap.img,format=raw,if=virtio "$@" >&2
	same "$(cat status)" 0 >&2 || { cat log console.log >&2 && return 1; }
	gossip-bpf report --json build.csv >report.json
	jq -r '.machine.scarce[] | "# " + .message' report.json >&3
	jq -r '.machine.scarce[] | "\(.resource) \(.program)"' report.json
}

@test "with one CPU it is CPU-bound, and the compiler waits" {
	same "$(scarce -smp 1)" 'cpu cc1'
}

@test "with a slow disk it is I/O-bound" {
	found=$(DISK_OPTIONS=,throttling.bps-total=1000000 scarce)
	same "${found%% *}" io
	lacks "$found" memory
}

@test "with little memory it is short of memory" {
	same "$(scarce -m 152 | head -n 1)" 'memory cc1'
}
