#!/usr/bin/env bats
# Program and Execs, with real interpreters; and findings, which go by them.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

wrap() {
	gossip-bpf -qx --backend bpf -i 0.1 -- "$@" 3>&- || true
	open_recording output.csv
}

programs() {
	query 'SELECT Program FROM exits ORDER BY Time' | paste -sd ' '
}

findings() {
	gossip-bpf report --json output.csv |
		jq -r "${1:-.crash_loops + .leaks}"' | map("\(.program) \(.exits // .count // .pid)") | sort | join(",")'
}

@test "Program is the name it was started by, uncut, with links not followed" {
	ln -s "$BUILD/workload" integration_test_network
	wrap ./integration_test_network thread name other exit 0
	same "$(query 'SELECT Comm, Program, Execs FROM exits')" 'integration_tes integration_test_network 1'
}

@test "an interpreter's Program is its script or module" {
	printf '#!/usr/bin/perl -w\n$0 = "a title";\n' | install /dev/stdin titled.pl
	printf '#!/usr/bin/env python3\n' | install /dev/stdin by-env
	touch job.py job.sh
	loader=$(ldd "$BUILD/workload" | grep -o '/.*/ld-[^ ]*')
	PATH=/usr/bin:$PATH wrap sh -c "python3 -W ignore job.py; python3 -m this >/dev/null; ./titled.pl
		./by-env; bash -eo pipefail job.sh; $loader /bin/true; :"
	same "$(programs)" 'job.py this titled.pl by-env job.sh true sh'
}

@test "no other argument reaches the file or the metrics" {
	PATH=/usr/bin:$PATH gossip-bpf -qx --backend bpf -i 0.05 --prometheus metrics -- sh -c '
		python3 -c "import time; time.sleep(0.2)" hunter2; echo | python3 - hunter2
		echo | sh -s hunter2; perl -e "\$0 = \"perl hunter2\"; sleep 1" >/dev/null
		python3 --unheard-of hunter2 2>/dev/null; workload title hunter2 sleep 200; :' hunter2
	open_recording output.csv
	same "$(query 'SELECT DISTINCT Program FROM rows WHERE PID ORDER BY 1' | xargs)" 'perl python3 sh workload'
	# Perl makes a title its Comm too, which the kernel shows to everyone.
	same "$(sed 's/perl hunter2//' output.csv metrics | grep -c hunter2)" 0
}

@test "a process that is older than the run has its Program, from either back end, and no Execs" {
	echo 'import time; open("ready", "w"); time.sleep(99)' >elder.py
	workload ready elders.pid exec /usr/bin/python3 -u elder.py 3>&- &
	elder=$!
	ln -s "$BUILD/workload" a-name-of-over-fifteen-bytes
	./a-name-of-over-fifteen-bytes ready elders.pid pause 3>&- &
	eventually has_lines elders.pid 2
	eventually test -e ready
	for backend in proc bpf; do
		gossip-bpf -qxn 1 --backend $backend -p "$(xargs <elders.pid)"
		open_recording output.csv
		same "$(query 'SELECT Program, Execs FROM live ORDER BY 1' | xargs)" \
			'a-name-of-over-fifteen-bytes - elder.py -'
	done
	start_recorder out.csv -x --comm elder.py
	end elders.pid
	wait $elder || true
	stop_recorder
	open_recording out.csv
	same "$(programs)" elder.py
}

@test "Execs counts them, and a child has its parent's Program until it takes a name" {
	echo '(exit 3); env env true; workload repeat 1 0 name worker >/dev/null; :' >parent.sh
	wrap sh parent.sh
	same "$(query 'SELECT Program, Execs, Parent_Program FROM exits ORDER BY Time LIMIT 3' | paste -sd ,)" \
		'parent.sh 0 parent.sh,true 3 parent.sh,worker 0 workload'
}

@test "a subshell's exit code is not its program's failure" {
	wrap sh -c 'for _ in $(seq 18); do found=$(command -v no-pahole); sleep 0.02; done'
	same "$(query 'SELECT count(*) FROM exits WHERE Exit_Code = 127')" 18
	same "$(findings)" ''
}

@test "tests that stop their helpers, timeouts and skips are no loops" {
	echo 'sleep 99 & sleep 0.05; kill $!; wait' >case.sh
	wrap sh -c 'for _ in $(seq 6); do
		sh case.sh; timeout 0.1 tail -f /dev/null; workload exit 77; sh -c "exit 4"; done'
	same "$(query "SELECT count(*) FROM exits WHERE Signal = 'SIGTERM'")" 12
	same "$(findings)" ''
}

@test "five quick crashes in a for loop are one" {
	wrap sh -c 'for _ in 1 2 3 4 5; do workload segv; done 2>/dev/null; :'
	same "$(findings)" 'workload 5'
}

@test "programs with the same first 15 bytes stay apart, also when one is excused" {
	for i in 1 2 3 4 5; do ln -s "$BUILD/workload" "integration_test_$i"; done
	wrap sh -c 'for test in ./integration_test_*; do $test abort; done 2>/dev/null; :'
	same "$(findings)" ''
	fails 'integration_test_2: SIGABRT' output.csv --no-crashes --expect-crash integration_test_1
	passes output.csv --no-crashes --expect-crash 'integration_test_?'
}

@test "a wrapper that copies its child's signal is no second crash" {
	wrap timeout 5 workload segv
	same "$(query "SELECT count(*) FROM exits WHERE Signal = 'SIGSEGV'") $(findings .crashes)" '2 workload 1'
	passes output.csv --no-crashes --expect-crash workload
}

@test "reading a mapped file, or a child's copying of its parent's pages, is no leak" {
	cat >reader.py <<-'EOF'
		import mmap, time
		with open("data", "rb") as file:
		    data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
		for at in range(0, len(data), 4096):
		    time.sleep(0.0002 * (data[at] + 1))
	EOF
	cat >copier.py <<-'EOF'
		import os, time
		kept = bytearray(b"x" * 40_000_000)
		if os.fork():
		    os.wait()
		else:
		    for at in range(0, len(kept), 4096):
		        kept[at] = 0
		        time.sleep(0.0002)
	EOF
	head -c 40M /dev/zero >data
	wrap sh -c '/usr/bin/python3 reader.py & /usr/bin/python3 copier.py; wait'
	for program in reader.py copier.py; do
		between "$(query "SELECT max(Private_Clean + Private_Dirty) FROM live WHERE Program = '$program'")" 30000 99000
	done
	passes output.csv --no-leaks
}

@test "with --csv-only the summary names programs too, and it and the report say what the file lacks" {
	echo 'raise SystemExit(2)' >billing.py
	run -0 gossip-bpf --backend bpf --csv-only -- sh -c 'for _ in 1 2 3 4 5; do /usr/bin/python3 billing.py; done; :'
	holds "$output" '5 failed runs*billing.py*: 5 runs in *, exit code 2*no full recording'
	holds "$(gossip-bpf report output.csv)" 'cannot show crashes*without its full recording'
	run -1 gossip-bpf report output.csv --by service
	holds "$output" 'full recording'
	lacks "$(gossip-bpf --backend bpf --csv-only -- true 2>&1)" 'full recording'
}

@test "--by and the filters, on a recording of format 1 that has services" {
	set_cells "$ROOT/tests/data/format-1-extended.csv" exit /system.slice/billing.service Cgroup >old.csv
	exits=$(grep -c ',exit,.*,billing.service,' <(tr / , <old.csv))
	groups() {
		gossip-bpf report --json old.csv "$@" | jq -r '[.groups[] | select(.exits > 0) | "\(.name) \(.exits)"] | join(",")'
	}
	same "$(groups --by service)" "billing.service $exits"
	same "$(groups --by cgroup --service 'bill*')" "/system.slice/billing.service $exits"
	same "$(groups --by user --cgroup /system.slice --user 0)" "root $exits"
	same "$(groups --service other)$(groups --user 1234)$(groups --cgroup /system)" ''
	alike "$(groups --by program)" "$(groups --by comm)"
	holds "$(gossip-bpf report old.csv --by service)" 'worker (billing.service): *SERVICE *PROCS'
	holds "$(gossip-bpf export old.csv --service billing)" '"service":"billing.service"'
}

@test "top and mem take --by" {
	echo 'import time; print(file=open("ready", "a"), flush=True); time.sleep(99)' >twin.py
	for _ in 1 2; do workload ready twins.pid exec /usr/bin/python3 twin.py 3>&- & done
	eventually has_lines ready 2
	same "$(gossip-bpf mem --json --by program --comm twin.py | jq -c '.groups[] | [.name, .processes]')" '["twin.py",2]'
	holds "$(gossip-bpf mem --by user)" 'USER*root'
	holds "$(gossip-bpf top -n 1 -i 0.1 --by program --comm 'twin*')" 'PROCS* 2 *twin.py'
}
