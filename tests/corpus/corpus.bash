# shellcheck shell=bash
# What the corpus's files load. $DEBIAN is the tree that fetch-debian prints.
# shellcheck source=tests/lib/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../lib/common.bash"
# shellcheck source=tests/lib/guest.sh
source "$ROOT/tests/lib/guest.sh"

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

# Makes of $TREE the disk and the initramfs for boot_guest, in this folder.
make_guest() {
	rm -r "$TREE"/{var/cache/apt,usr/share/doc,usr/lib/rustlib,usr/{lib,share}/go-*}
	umount "$TREE/proc"
	mke2fs -q -t ext4 -d "$TREE" root.img 3G
	mkdir -p initramfs/bin
	find "$("$ROOT/scripts/sysroot" x86_64)" -path '*bin/busybox' -exec cp {} initramfs/bin \;
	cp -r "$GUEST_KERNEL/modules" "$ROOT/tests/corpus/guest/init" initramfs
	(cd initramfs && find . | cpio --quiet -o -H newc) >initramfs.cpio
}

run_qemu() {
	rm -f results.img
	truncate -s 64M results.img
	timeout "${BOOT_SECONDS:-600}" qemu-system-x86_64 -machine q35 -cpu qemu64 -accel "${ACCEL:-tcg}" \
		-smp 2 -m 1024 -nic none -display none -monitor none -serial file:console.log -no-reboot \
		-drive file=results.img,format=raw,if=virtio \
		-drive "file=root.img,format=raw,if=virtio,snapshot=on${DISK_OPTIONS:-}" \
		-kernel "$GUEST_KERNEL/image" -initrd initramfs.cpio \
		-append "console=ttyS0 panic=-1 quiet $1" "${@:2}" </dev/null 3>&-
}

# boot_guest KERNEL-OPTIONS [QEMU-OPTION...]: unpacks the tar that it leaves on its first disk.
boot_guest() {
	boot_with_retry console.log run_qemu "$@"
	tar -xf results.img
}

teardown_file() {
	rm -f "$BATS_FILE_TMPDIR/root.img"
	umount --recursive --lazy "$TREE"
}

# keep NAME FILE: for cli/corpus.bats to judge.
keep() {
	zcat -f "$2" >"$RECORDINGS/$1.csv"
}
