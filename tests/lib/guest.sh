# shellcheck shell=sh
# For whatever boots a guest.

# boot_with_retry CONSOLE-LOG COMMAND...: the command runs QEMU with $ACCEL, under timeout(1).
#
# To switch a tracepoint, x86 Linux puts a breakpoint in its own code for a moment. QEMU 7.2's
# emulation can go on running that breakpoint on the other CPU after it is gone, and the kernel then
# panics or hangs. That cannot happen when one thread emulates both CPUs, so the guest gets one more
# try in that slower way. A hang that is the recorder's fault fails again.
boot_with_retry() {
	console_log=$1
	shift
	booted=0
	"$@" || booted=$?
	[ $booted = 124 ] || grep -q 'int3: 0000 \[#' "$console_log" || return $booted
	echo "# the guest hung or ran a stale breakpoint; booting again, on one thread" >&2
	ACCEL=tcg,thread=single BOOT_SECONDS=$((${BOOT_SECONDS:-600} * 2)) "$@"
}
