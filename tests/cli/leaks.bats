#!/usr/bin/env bats
# gossip-bpf leak and --trace-leaks, on real allocators and runtimes.
# bats file_tags=slow
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

SOURCES=$ROOT/tests/leaker
JEMALLOC=(env LD_PRELOAD=libjemalloc.so.2)
BUSY=(use_buffer use_cache use_twin)

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	read -ra python < <(/usr/bin/python3 -c 'import sysconfig; print("-DPYTHON -I" + sysconfig.get_path("include"))')
	cc -O2 -g -shared -fPIC "$SOURCES/native.c" -o libnative.so
	cc -O2 -g -shared -fPIC "${python[@]}" "$SOURCES/native.c" -o native.so
	c++ -O2 -g "$SOURCES/objects.cc" -o objects
	mkdir headers
	ln -s /usr/include/{linux,asm-generic} "/usr/include/$(cc -dumpmachine)/asm" headers
	musl-gcc -O2 -g -D_GNU_SOURCE -I"$ROOT/src" -Iheaders "$SOURCES/leaker.c" -o leaker-musl
	javac -d . "$SOURCES/Service.java"
	export PYTHONPATH=$PWD CLASSPATH=$PWD PATH=$PWD:$PATH
}

# trace NAME COMMAND...: in the background, into NAME.json. A test's traces run side by side.
trace() {
	start_leaker "$@"
	gossip-bpf leak --json --for "${FOR:-4}" "$(<"$1.pid")" >"$1.json" 2>"$1.log" 3>&- &
	tracers+=($!)
}

await_traces() {
	for tracer in "${tracers[@]}"; do wait "$tracer"; done
}

# first_frame NAME: of the largest site.
first_frame() {
	jq -r '.sites[0].stack[0] | "\(.function) \(.source):\(.line)"' "$1.json"
}

# line_of FILE TEXT
line_of() {
	echo "$1:$(grep -nF "$2" "$SOURCES/$1" | cut -d : -f 1)"
}

# probed_bytes PID: how many bytes of its libc's code differ from the file's.
probed_bytes() {
	read -r range _ offset _ < <(grep 'r-xp.*/libc\.so' "/proc/$1/maps")
	code() { dd if="$1" iflag=skip_bytes,count_bytes bs=1M skip=$((0x$2)) count=$((0x${range#*-} - 0x${range%-*})) status=none 2>/dev/null; }
	cmp -l <(code "/proc/$1/mem" "${range%-*}") <(code "/proc/$1/map_files/$range" "$offset") | wc -l
}

is_probed() {
	[ "$(probed_bytes "$1")" -gt 0 ]
}

is_whole() {
	! is_probed "$1"
}

@test "the leaking line is named beside a buffer, a cache and a twin, under each allocator" {
	trace glibc leaker 1000 "${BUSY[@]}" leak_malloc
	trace musl leaker-musl 1000 "${BUSY[@]}" leak_malloc
	trace jemalloc "${JEMALLOC[@]}" leaker 1000 "${BUSY[@]}" leak_malloc
	await_traces
	for name in glibc musl jemalloc; do
		same "$(culprits $name.json)" leak_malloc
		same "$(first_frame $name)" "leak_malloc $(line_of leaker.c '	fill(malloc(BLOCK_BYTES), BLOCK_BYTES);')"
		same "$(jq '.sites[0] | .bytes / .blocks' $name.json)" 1000
		between "$(jq .explained_percent $name.json)" 50 100
	done
}

@test "a leak of 10 kB a second is named, even where an innocent call has its size and its caller" {
	trace glibc leaker 1000 "${BUSY[@]}" leak_wrapped/100
	trace jemalloc "${JEMALLOC[@]}" leaker 1000 "${BUSY[@]}" leak_malloc/100
	await_traces
	same "$(culprits glibc.json) $(culprits jemalloc.json)" 'leak_wrapped leak_malloc'
}

@test "a cache is no leak, even if its entries outlive the look, and it hides none" {
	trace fast leaker 1000 "${BUSY[@]}" use_mapping/50
	trace slow leaker 1000 use_slow_cache
	trace slow_jemalloc "${JEMALLOC[@]}" leaker 1000 use_slow_cache
	trace both leaker 1000 use_slow_cache leak_malloc
	await_traces
	same "$(jq -c .sites fast.json slow.json slow_jemalloc.json | xargs)" '[] [] []'
	same "$(jq -r .result slow.json) $(culprits both.json)" 'turnover leak_malloc'
}

@test "aligned blocks, large ones, mappings and threads' stacks are followed, and counted once" {
	trace blocks leaker 100 leak_aligned leak_large/20 leak_mmap/10 leak_shared/10
	trace threads leaker 20 leak_thread
	await_traces
	same "$(culprits blocks.json)" 'leak_aligned leak_large leak_mmap leak_shared'
	same "$(jq -c '[.sites[] | .bytes / .blocks]' blocks.json)" '[262144,65536,65536,1000]'
	same "$(culprits threads.json)" leak_thread
}

@test "operator new is followed, and can still throw, also where the allocator has its own" {
	trace glibc objects
	trace jemalloc "${JEMALLOC[@]}" objects
	await_traces
	for name in glibc jemalloc; do
		same "$(first_frame $name) $(jq '.sites | length' $name.json)" "leak_session $(line_of objects.cc 'new Session') 1"
		kill -0 "$(<$name.pid)"
	done
}

@test "in Python: a C extension beside JSON work, large strings, and small objects" {
	for way in extension strings objects nothing; do trace $way /usr/bin/python3 "$SOURCES/service.py" $way; done
	await_traces
	same "$(culprits extension.json)" leak_session
	same "$(jq -r 'first(.sites[0].stack[] | select(.kind == "python")) | "\(.source):\(.line)"' extension.json)" \
		"$(line_of service.py 'native.open_session')"
	same "$(first_frame strings)" "strings $(line_of service.py 'request:2000')"
	same "$(jq -r .method objects.json) $(first_frame objects | cut -d ' ' -f 2)" "page-faults $(line_of service.py 'str(i)')"
	same "$(jq -c .sites nothing.json)" '[]'
}

@test "in Java: Deflaters that never end, a JNI leak beside a buffer, and the heap's own growth" {
	trace deflaters java Service deflaters
	trace jni java Service "$BATS_FILE_TMPDIR/libnative.so"
	trace heap java Service heap
	await_traces
	same "$(jq -c '[.sites[].stack[1].function]' deflaters.json)" '["Java_java_util_zip_Deflater_init"]'
	same "$(culprits jni.json)" leak_session
	holds "$(jq -c '[.result, .sites, .message]' heap.json)" "java-heap\",[],*jcmd $(<heap.pid) GC.class_histogram"
}

@test "page faults in malloc's heap blame nobody, though its symbols are gone" {
	cc -O2 -static -s -D_GNU_SOURCE -I"$ROOT/src" "$SOURCES/leaker.c" -o stripped
	trace stripped ./stripped 1000 "${BUSY[@]}" leak_malloc
	await_traces
	same "$(jq -c '[.result, .method, .sites]' stripped.json)" '["unexplained","counters",[]]'
}

@test "a process with its own root and PIDs is traced, though its files have been deleted" {
	mkdir root
	ldd "$BUILD/leaker" | grep -o '/[^ ]*' | xargs cp --parents --dereference -t root
	cp "$BUILD/leaker" root/app
	start_leaker inner unshare --pid --fork --kill-child --root root /app 1000 leak_malloc
	echo $! >inner.pid
	rm -r root
	run -0 gossip-bpf leak --for 2 "$(pgrep -P $!)"
	holds "$output" 'app (*) grew by *B/s in *blocks, taken in *% of the growth*leak_malloc (app+0x*) leaker.c:*lost about'
}

@test "the budget takes the probes out of a process that allocates flat out, even if the tracer is stopped" {
	start_leaker hot leaker 0 use_twin
	gossip-bpf leak --json --for 100 "$(<hot.pid)" >hot.json 3>&- &
	echo $! >tracer.pid
	until grep -q uprobes "/proc/$(<hot.pid)/maps"; do :; done
	kill -STOP $!
	eventually is_whole "$(<hot.pid)"
	kill -CONT $!
	sleep 1
	kill -TERM $!
	wait $!
	same "$(jq -c '[.sites, .seconds < 90, .blocks_seen > 100]' hot.json)" '[[],true,true]'
}

@test "Ctrl-C and Ctrl-Z give what there is, and a kill leaves the code whole" {
	start_leaker app leaker 1000 leak_malloc
	for signal in INT TSTP KILL; do
		env --default-signal gossip-bpf leak --json --for 600 "$(<app.pid)" >$signal.json 3>&- &
		eventually is_probed "$(<app.pid)"
		sleep 1.5
		[ $signal != INT ] || holds "$(gossip-bpf leak "$(<app.pid)" 2>&1)" 'changed in memory; end the debugger or the other tracer'
		kill -$signal $!
		wait $! || [ $signal = KILL ]
		eventually is_whole "$(<app.pid)"
	done
	same "$(culprits INT.json) $(culprits TSTP.json)" 'leak_malloc leak_malloc'
	kill -0 "$(<app.pid)"
}

@test "a child that is forked meanwhile loses the probes" {
	start_leaker parent bash -c 'echo $$; until [ -e go ]; do sleep 0.1; done; (echo $BASHPID >child.pid; while :; do :; done) & wait'
	gossip-bpf leak --for 600 "$(<parent.pid)" >/dev/null 2>&1 3>&- &
	echo $! >tracer.pid
	eventually is_probed "$(<parent.pid)"
	touch go
	eventually has_lines child.pid 1
	eventually is_whole "$(<child.pid)"
	is_probed "$(<parent.pid)"
}

@test "a process that ends, or calls exec, ends its trace" {
	start_leaker ends timeout 3 leaker 1000 leak_malloc
	run -0 gossip-bpf leak --for 600 "$(<ends.pid)"
	holds "$output" 'and then ended*leak_malloc'
	start_leaker execs bash -c 'echo $$; sleep 2; exec leaker 1000 leak_malloc'
	run -0 gossip-bpf leak --for 600 "$(<execs.pid)"
	holds "$output" 'or called exec*Nobody to name'
}

@test "--trace-leaks traces each leak once, and its stack is in every view" {
	start_leaker private leaker 1000 "${BUSY[@]}" leak_malloc
	start_leaker shared leaker-musl 10 leak_shared
	start_leaker healthy leaker 1000 "${BUSY[@]}"
	INTERVAL=0.5 start_recorder out.csv -x --trace-leaks -p "$(cat ./*.pid | xargs | tr ' ' ,)"
	eventually grep -q leak_malloc out.csv
	eventually grep -q leak_shared out.csv
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT TGID, Leak_Result, Leak_Bytes / Leak_Blocks FROM rows WHERE Event = 'stack'" | xargs)" \
		"$(<private.pid) kept 1000 $(<shared.pid) kept 65536"
	same "$(gossip-bpf report --json out.csv | jq -r '.leaks[] | .memory, .stack[0].function' | xargs)" \
		'anonymous leak_malloc shared map'
	where='taken in leak_malloc (leaker.c:*% of the growth*the machine*s memory runs out in'
	holds "$(<out.csv.log)" "$where"
	holds "$(gossip-bpf report out.csv)" "$where"
	fails "$where" out.csv --no-leaks
	gossip-bpf report --html page.html out.csv
	holds "$(<page.html)" "$where*Stack*leak_malloc (leaker+0x"
	lacks "$(<out.csv.log)" 'gossip-bpf leak'
}

@test "a trace that the end of the recording cuts short gives what it has" {
	run -0 gossip-bpf -i 0.5 --trace-leaks -- sh -c 'leaker 1000 leak_malloc & until grep -q uprobes /proc/$!/maps; do sleep 0.1; done; sleep 2; kill $!'
	holds "$output" 'Leaks:*taken in leak_malloc'
	holds "$(gossip-bpf report output.csv)" 'taken in leak_malloc'
}

@test "without that option no probe is set, and each view has the command" {
	start_leaker app leaker 2000 leak_malloc
	run -0 gossip-bpf -i 0.25 -n 28 -p "$(<app.pid)"
	command="sudo gossip-bpf leak $(<app.pid)"
	holds "$output" "$command"
	holds "$(gossip-bpf report output.csv)" "$command"
	fails "$command" output.csv --no-leaks
	gossip-bpf report --html page.html output.csv
	holds "$(<page.html)" "$command"
	lacks "$(<"/proc/$(<app.pid)/maps")" uprobes
}

@test "leak says what is wrong with its PID, its options or its privileges" {
	run -1 gossip-bpf leak
	holds "$output" 'needs one PID'
	run -1 gossip-bpf leak 4194304
	holds "$output" 'there is no process'
	run -1 gossip-bpf leak --for 2h $$
	holds "$output" 'an hour at most'
	run -1 as_nobody gossip-bpf leak $$
	holds "$output" 'cannot trace process*not root'
	run -1 gossip-bpf --trace-leaks --no-stacks
	holds "$output" 'cannot go with --no-stacks'
}
