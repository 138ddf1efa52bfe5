# shellcheck shell=sh
# For whatever boots a guest.

# boot_again_after_int3 CONSOLE-LOG COMMAND...
#
# To switch a tracepoint, x86 Linux puts a breakpoint in its own code for a moment. QEMU 7.2's
# emulation can go on running that breakpoint on the other CPU after it is gone, and the kernel then
# panics. No test is at fault for that, so the guest gets one more try.
boot_again_after_int3() {
	console_log=$1
	shift
	"$@" || return
	grep -q 'int3: 0000 \[#1\]' "$console_log" || return 0
	echo "# the emulator ran a breakpoint that was no longer there; booting again" >&2
	"$@"
}
