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

# starve NAME QEMU-OPTION...
starve() {
	truncate -s 256M swap.img
	boot_guest 'psi=1 INIT=/srv/starve' -drive file=swap.img,format=raw,if=virtio "${@:2}"
	same "$(cat status)" 0 || { cat log console.log && return 1; }
	keep "guest-short-of-$1" build.csv
}

@test "with one CPU" {
	starve cpu -smp 1
}

@test "with a slow disk" {
	DISK_OPTIONS=,throttling.bps-total=1000000 starve io
}

@test "with little memory" {
	starve memory -m 152
}
