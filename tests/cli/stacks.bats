#!/usr/bin/env bats
# Stacks against gdb and addr2line, and the files that their names come from.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

SOURCE=$ROOT/tests/crasher/crasher.c

wrap() {
	gossip-bpf -x --backend bpf -i 0.1 -- "$@" 2>summary 3>&- || true
	open_recording output.csv
}

stack() {
	query 'SELECT Stack FROM exits WHERE Stack NOT NULL ORDER BY Time'
}

# "FUNCTION FILE:LINE" for each frame that is in the program's own source.
frames_by_us() {
	wrap "$@"
	stack | sed 's/ | /\n/g' | sed -nE 's/ \([^ ]*\) (crasher\.c|app\.cc)/ \1/p'
}

frames_by_gdb() {
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex 'set print frame-arguments none' \
		-ex 'set filename-display basename' -ex run -ex bt --args "$@" 2>&1 |
		sed -nE 's/^#[0-9]+ +(0x\w+ in )?(.*) \(.*\) at ((crasher\.c|app\.cc):[0-9]+)$/\2 \3/p'
}

@test "the frames are those of gdb's backtrace, whatever built the program" {
	clang -D_GNU_SOURCE -O2 -g "$SOURCE" -o by-clang
	gcc -D_GNU_SOURCE -O2 -g -no-pie "$SOURCE" -o no-pie
	for case in "$BUILD/crasher "{null_to_libc,fail_assertion,free_twice,call_nothing,inlined,in_thread} \
		"$BUILD/crasher "{large_frame,handler_aborts,in_vdso} './by-clang inlined' './no-pie fault'; do
		# shellcheck disable=SC2086
		alike "$(frames_by_us $case)" "$(frames_by_gdb $case)"
	done
}

@test "C++ names are demangled, and a finding begins after the throw" {
	cat >app.cc <<-'EOF'
		#include <vector>
		namespace shop {
		struct Cart {
			std::vector<int> items;
			__attribute__((noinline)) int price(int at) { return items.at(at) + 1; }
		};
		}
		int main(int argc, char **) { return shop::Cart().price(argc) + 1; }
	EOF
	g++ -O2 -g app.cc -o app
	alike "$(frames_by_us ./app)" "$(frames_by_gdb ./app)"
	holds "$(<summary)" 'app: SIGABRT*  in std::vector<*shop::Cart::price (app.cc:5) < main'
}

build_id() {
	readelf -n "$1" | sed -n 's/ *Build ID: //p'
}

# is_unnamed_in FILE: the first frame has no name, but an address and a build ID that lead to it.
is_unnamed_in() {
	local address

	address=$(stack | sed -E 's/^\(app\+(0x\w+)\).*/\1/')
	same "$(addr2line -fe "$1" "$address" | head -n 1)" fault
	same "$(query 'SELECT Build_IDs FROM exits WHERE Stack NOT NULL')" "app=$(build_id "$1")"
}

@test "a stripped program's frames have an address that addr2line takes, and a build ID" {
	gcc -D_GNU_SOURCE -O2 -g -no-pie "$SOURCE" -o whole
	strip whole -o app
	wrap ./app fault
	is_unnamed_in whole
	holds "$(gossip-bpf report output.csv)" "in app+0x* < app+0x*build ID: app=$(build_id whole)"
}

@test "names come from a debug file under /usr/lib/debug" {
	strip "$BUILD/crasher" -o app
	id=$(build_id app)
	mkdir -p "debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug "$BUILD/crasher" "debug/.build-id/${id:0:2}/${id:2}.debug"
	unshare --mount sh -c 'mount --bind debug /usr/lib/debug && gossip-bpf -- ./app fault 2>summary' || true
	holds "$(<summary)" 'in fault (crasher.c:*) < run'
}

@test "a file that was replaced, or written over, gives no name" {
	gcc -D_GNU_SOURCE -O2 -g -no-pie "$SOURCE" -o whole
	for change in 'rm app; cp "$BUILD/workload" app' 'cp "$BUILD/workload" app'; do
		cp whole app
		# The recorder is stopped, so that it looks only after the change.
		wrap sh -c "kill -STOP \$PPID; ./app fault; $change; kill -CONT \$PPID"
		is_unnamed_in whole
	done
}

@test "names come from a linked debug file of the same build, and from sections compressed with zstd" {
	mkdir .debug
	objcopy --compress-debug-sections=zstd "$BUILD/crasher" packed
	for place in app.debug .debug/app.debug; do
		objcopy --only-keep-debug --compress-debug-sections=zstd "$BUILD/crasher" $place
		objcopy --strip-all --add-gnu-debuglink=$place "$BUILD/crasher" app
		alike "$(frames_by_us ./app inlined)" "$(frames_by_gdb "$BUILD/crasher" inlined)"
		rm $place
	done
	alike "$(frames_by_us ./packed inlined)" "$(frames_by_gdb "$BUILD/crasher" inlined)"
	objcopy --only-keep-debug "$BUILD/workload" app.debug
	wrap ./app fault
	is_unnamed_in "$BUILD/crasher"
}

holds_deleted_file() {
	find "/proc/$recorder/fd" -lname '*/app (deleted)' | grep -q .
}

@test "a program that was upgraded while it ran keeps its names, and its file is let go at its end" {
	start_recorder out.csv -x
	for signal in ABRT TERM; do
		cp "$BUILD/crasher" app
		./app hang >app.pid 3>&- &
		eventually has_lines app.pid 1
		cp "$BUILD/workload" new && mv new app
		eventually holds_deleted_file
		kill -$signal $!
		wait $! || true
		await_sample
		eventually eval '! holds_deleted_file'
		rm app.pid
	done
	stop_recorder
	open_recording out.csv
	holds "$(stack)" 'hang (app+0x*) crasher.c:* | main'
}

@test "a program that maps its own code again, as Node does, has its stack" {
	cat >app.c <<-'EOF'
		#include <fcntl.h>
		#include <stdlib.h>
		#include <sys/mman.h>
		int main(void) {
			char *volatile again = (char *)mmap(0, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("app", O_RDONLY), 0) + 4200;
			abort();
		}
	EOF
	gcc -g -no-pie app.c -o app
	wrap ./app
	holds "$(stack)" 'main (app+0x*) app.c:6'
}

@test "a Python of a later version gets no frames, and one without a version in its name gets its own" {
	for name in python3.99 python; do
		cp /usr/bin/python3 $name
		wrap ./$name -c 'import os; os.abort()'
		echo "$name $(stack | grep -c '<module> (python)')"
	done >found
	same "$(xargs <found)" 'python3.99 0 python 1'
}

@test "a rebuilt program gets its new names" {
	sed 's/\bfault\b/renamed/' "$SOURCE" | gcc -D_GNU_SOURCE -O2 -xc - -o rebuilt
	cp "$BUILD/crasher" app
	wrap sh -c './app fault; sleep 0.5; cp rebuilt app; ./app renamed'
	same "$(stack | cut -d ' ' -f 1 | xargs)" 'fault renamed'
}

@test "names come from a container's own files, and its mounts are not kept busy" {
	mkdir lower merged room
	gcc -D_GNU_SOURCE -O2 -static "$SOURCE" -o lower/app
	cat >container <<-'EOF'
		mount -t tmpfs none room && mkdir room/upper room/work room/jail
		mount -t overlay none -o lowerdir=lower,upperdir=room/upper,workdir=room/work merged
		cp lower/app room/jail/other
		chroot merged /app fault
		chroot room/jail /other null_to_libc
		until [ "$(grep -c ' | main ' output.csv)" = 2 ]; do sleep 0.1; done
		umount merged room && touch unmounted
	EOF
	wrap timeout 20 unshare --mount sh container
	holds "$(stack)" 'fault (app+0x*null_to_libc (other+0x'
	ls unmounted
}

@test "a crash in two places shows both with their counts, in every view" {
	wrap sh -c 'for way in 1 2 1 2 1 1 1; do
		if [ $way = 1 ]; then crasher fail_assertion; else crasher free_twice; fi; done'
	both='in fail_assertion (crasher.c:*(5 runs)*free*free_twice (crasher.c:*(2 runs)'
	holds "$(<summary)" "crasher: 7 runs*$both"
	holds "$(gossip-bpf report output.csv)" "$both"
	holds "$(gossip-bpf report output.csv --html -)" "$both*<summary>Stack</summary>"
	fails "$both" output.csv --no-crash-loops
	holds "$(gossip-bpf export output.csv)" '"in":"fail_assertion (crasher.c:'
	same "$(gossip-bpf report --json output.csv | jq -c '(.crashes, .crash_loops[0].places) |
		map([.count, first(.stack[] | select(.source == "crasher.c")).function])' | uniq)" \
		'[[5,"fail_assertion"],[2,"free_twice"]]'
}

@test "without -x the summary has the stack, and the file has each exit once" {
	run -0 gossip-bpf --backend bpf -i 0.01 -- sh -c 'for _ in 1 2 3 4 5; do crasher null_to_libc; done; sleep 0.3'
	holds "$output" '5 crashes*crasher: 5 runs*in *strlen* < null_to_libc (crasher.c:*) < run * < main'
	lacks "$output" 'runs)'
	open_recording output.csv
	same "$(exit_of crasher 'count(*)')" 5
}

# bats test_tags=slow
@test "--no-stacks takes none, and a build with MINIMAL=1 says that it cannot" {
	run -139 gossip-bpf -x --backend bpf --no-stacks -- crasher fault
	lacks "$output" stack
	open_recording output.csv
	same "$(exit_of crasher 'Cause, Stack')" 'fault -'

	env -u MAKEFLAGS make -s -C "$ROOT" -j2 MINIMAL=1 CFLAGS=-O0 BUILD="$PWD/minimal"
	lacks "$(ldd minimal/gossip-bpf)" libdw
	holds "$(minimal/gossip-bpf --version)" 'no stacks'
	run -134 minimal/gossip-bpf --stderr --backend bpf -- crasher fail_assertion
	holds "$output" 'MINIMAL=1*last words: *Assertion'
}

sites() {
	gossip-bpf report output.csv | grep -c '^    in '
}

@test "a recursion through three functions is one site, and no new crash" {
	gcc -O1 -g "$ROOT/tests/corpus/services/nested.c" -o nested
	wrap ./nested
	mv output.csv old.csv
	wrap sh -c 'for _ in $(seq 20); do ./nested; done; :'
	holds "$(<summary)" 'nested: 20 runs*SIGSEGV from a stack overflow*walk_item*walk_value*walk_list*over and over'
	same "$(sites)" 1
	passes output.csv --no-new-crashes old.csv
	wrap workload segv
	same "$(query 'SELECT Stack_Overflow FROM exits')" 0
}

@test "musl has no unwind tables, and yet its aborts lead to the program's own lines" {
	[ "$(uname -m)" = x86_64 ] || return 0
	cat >app.c <<-'EOF'
		#include <assert.h>
		#include <stdio.h>
		#include <stdlib.h>
		__attribute__((noinline)) void earlier(int n) { printf("%d\n", n); fflush(stdout); }
		__attribute__((noinline)) int quota(int n) { earlier(n); assert(n < 0); return n + 1; }
		__attribute__((noinline)) int owner(int n) { earlier(n); if (n > 0) abort(); return n + 1; }
		int main(int n, char **v) { return 2 + (n > 1 ? quota(n) : owner(n)); }
	EOF
	for options in -O2 '-O2 -static' -O0; do
		# shellcheck disable=SC2086
		musl-gcc -g $options app.c -o app
		wrap sh -c './app 1; ./app; :' >/dev/null
		same "$(stack | grep -oP '\w+ \S+ app.c:\d+' | sed 's/ .* / /' | xargs)" \
			'quota app.c:5 main app.c:7 owner app.c:6 main app.c:7'
	done
}

@test "aborts in an interpreter are told apart by their words" {
	abort() {
		gossip-bpf -q --backend bpf --stderr -o "$1" -- /usr/bin/python3 -c \
			"import os; os.write(2, b'$2 in %d' % os.getpid()); os.abort()" 2>/dev/null || true
	}
	abort old.csv 'no quota'
	abort same.csv 'no quota'
	abort new.csv 'no owner'
	passes same.csv --no-new-crashes old.csv
	fails 'no owner' new.csv --no-new-crashes old.csv
}
