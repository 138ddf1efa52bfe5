#!/usr/bin/env bats
# Judges stacks.sh, against the source of tests/crasher.
load ../lib/common

setup_file() {
	play_scenario stacks
	open_recording stacks.csv
}

setup() {
	cd "$SCENE" || return
}

cells() {
	query "SELECT $2 FROM exits WHERE Program = '$1'"
}

# The frames that are in the program's own source.
own_frames() {
	cells "$1" Stack | sed 's/ | /\n/g' | awk '/ crasher\.c:/ { print $1 }' | xargs
}

@test "each crash has its stack, with no frame pointers" {
	for way in fault null_to_libc fail_assertion free_twice call_nothing; do
		same "$(own_frames $way)" "$way run main"
	done
	same "$(own_frames inlined)" 'store inlined run main'
	same "$(own_frames large_frame)" 'fault large_frame run main'
	same "$(own_frames many_mappings)" 'fault many_mappings run main'
	holds "$(cells fault Stack)" \
		"fault (crasher+0x*) crasher.c:$(grep -n '\*nowhere = 1' "$ROOT/tests/crasher/crasher.c" | cut -d: -f1) | run "
	same "$(cells call_nothing 'substr(Stack, 1, 20)')" '(0x0) | call_nothing'
	holds "$(cells in_vdso Stack)" 'vdso]+0x*clock_gettime'
	lacks "$(cat stacks.csv.log)" 'without a stack'
}

@test "a stack that overflowed is cut at 64 frames, with a mark" {
	same "$(own_frames overflow | wc -w)" 63
	same "$(cells overflow 'substr(Stack, -6)')" ' | ...'
}

@test "it is the stack of the thread at fault, or of the main thread for a kill" {
	same "$(own_frames in_thread)" 'fault second_thread'
	same "$(own_frames hang-KILL)" 'hang run main'
	same "$(cells hang-TERM 'Signal, Stack')" 'SIGTERM -'
}

@test "a handler that aborts or exits does not hide the fault" {
	same "$(own_frames handler_aborts)" 'fault handler_aborts run main'
	same "$(own_frames handler_exits)" 'fault handler_exits run main'
	same "$(own_frames thread_handler_exits)" 'fault second_thread'
	same "$(cells handler_exits 'Cause, Exit_Code, Signal, Fault_Addr, Fault_Site')" \
		"fault 3 - 0x0 $(cells fault Fault_Site)"
	fails 'handler_exits: exit code 3 after a fault*in fault' stacks.csv --no-crashes --comm handler_exits
}

@test "a fault that the program recovered from is none" {
	same "$(cells recovers 'Cause, Exit_Code, Fault_Site, Stack')" 'exit 5 - -'
}

@test "Stderr is what went to descriptor 2, by write() or writev()" {
	for way in fail_assertion free_twice; do
		alike "$(cells $way Stderr)" "$(head -n 1 $way.stderr)\\x0a"
	done
	same "$(cells fault Stderr)" -
}
