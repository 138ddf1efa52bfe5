#!/usr/bin/env bats
# Who failed and how it ended, from the plain command.
# shellcheck disable=SC2016,SC2086,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

PATH=/usr/bin:$PATH

wrap() {
	gossip-bpf --backend bpf -i 0.2 -- "$@" 2>summary 3>&- || true
	open_recording output.full.csv.gz
}

json() {
	gossip-bpf report --json output.csv | jq -r "$1"
}

@test "two scripts of one name are two programs, in every view" {
	mkdir orders mail
	echo 'raise SystemExit("no database")' >orders/main.py
	touch mail/main.py
	wrap sh -c 'for _ in 1 2 3 4 5 6; do python3 orders/main.py; (cd mail && exec python3 main.py); done'
	holds "$(<summary)" ' orders/main.py: 6 runs'
	same "$(json '.crash_loops[] | "\(.program) \(.program_folder)"')" "main.py $PWD/orders"
	same "$(json '[.groups[] | select(.exits == 6).name] | sort | join(" ")')" 'mail/main.py orders/main.py'
	holds "$(gossip-bpf ps output.csv)" 'orders/main.py*mail/main.py'
	holds "$(gossip-bpf report output.csv --html -)" 'data-program="orders/main.py"*<td>mail/main.py'
	same "$(gossip-bpf ps output.csv --json --comm mail/main.py | jq '.processes | length')" 6
	passes output.csv --no-crash-loops --expect-crash main.py
	fails orders/main.py output.csv --no-crash-loops --expect-crash mail/main.py
}

@test "a program that runs itself again through /proc stays one program" {
	wrap workload repeat 1 0 exec /proc/self/exe exit 0 >/dev/null
	same "$(query 'SELECT Program, Program_Folder FROM exits' | uniq)" "workload $BUILD"
}

@test "a program that is caught in its exec has no namesake" {
	gossip-bpf -qx --backend bpf -i 0.01 -- sh -c 'for _ in $(seq 2000); do workload exit 0; done' 2>log
	same "$(json '.groups[].name | select(endswith("workload"))')" workload
}

@test "a service that handles a probe's signal was stopped by the probe, whatever its code" {
	printf '%s\n' 'until [ -s up ]; do sleep 0.02; done' 'pid=$(cat up); rm up; /bin/kill "$pid"; :' >probe.sh
	echo 'import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(os.getpid(), file=open("up", "w"), flush=True)
signal.sigwait([signal.SIGTERM])' >waits.py
	echo 'trap "exit 143" TERM; echo $$ >up; while :; do sleep 0.02; done' >traps.sh
	wrap sh -c 'for service in "python3 waits.py" "sh traps.sh"; do
		for _ in 1 2 3 4 5; do sh probe.sh & $service; wait; done; done'
	holds "$(<summary)" 'waits.py: 5 runs in *, stopped by probe.sh (SIGTERM), '
	holds "$(<summary)" 'traps.sh: 5 runs in *, stopped by probe.sh (SIGTERM) with exit code 143'
	same "$(json '[.crash_loops[] | "\(.handled_signal) \(.killer_comm) \(.killer_program)"] | unique[]')" \
		'SIGTERM kill probe.sh'
	passes output.csv --no-crashes
}

@test "a reload that a process outlives is not why it ends" {
	wrap sh -c 'workload name app catch 1 ready app.pid sleep 100 sleep 900 sleep 900 exit 3 >caught &
		until [ -s app.pid ]; do sleep 0.01; done; kill -HUP $!; wait'
	same "$(tail -c 2 caught) $(exit_of app 'Exit_Code, Handled_Signal, Killer_PID')" '1 3 - -'
}

@test "forked workers that fail are a loop, and children forked for each client are none" {
	cat >server.py <<-'EOF'
		import os, socket, sys
		family, address = (socket.AF_UNIX, "\0server%d" % os.getpid()) if sys.argv[2] == "unix" else (socket.AF_INET, ("127.0.0.1", 0))
		listener = socket.socket(family)
		listener.bind(address)
		listener.listen()
		for _ in range(6):
		    client = socket.socket(family)
		    client.connect(listener.getsockname())
		    accepted = listener.accept() if sys.argv[1] == "master" else None
		    if not os.fork():
		        accepted = accepted or sys.argv[1] == "worker" and listener.accept()
		        os._exit(1)
		    os.wait()
		    accepted = client.close()
	EOF
	for case in 'master inherited 0' 'worker serving 1' 'nobody listening 1'; do
		for family in unix tcp; do
			wrap python3 server.py "${case%% *}" $family
			same "${case%% *} $(query 'SELECT DISTINCT Socket FROM exits WHERE Execs = 0') $(json '.crash_loops | length')" "$case"
		done
	done
}

@test "a master that keeps ending its worker has a loop, unless it was told to each time" {
	cat >master.py <<-'EOF'
		import os, signal, subprocess, sys, time
		signal.signal(signal.SIGHUP, lambda *_: None)
		for _ in range(6):
		    worker = os.fork() or time.sleep(9)
		    if sys.argv[1] == "told":
		        subprocess.run(["sh", "-c", f"/bin/kill -HUP {os.getpid()}; :"])
		    os.kill(worker, signal.SIGTERM)
		    os.wait()
	EOF
	wrap python3 master.py unasked
	holds "$(<summary)" 'master.py: 6 runs in *, SIGTERM from master.py'
	wrap python3 master.py told
	same "$(query 'SELECT sum(Relayed) FROM exits') $(json .crash_loops)" '6 []'
}

@test "a pool that is closed again and again is no loop" {
	printf '%s\n' 'import multiprocessing, time' 'for _ in range(8):' \
		'    with multiprocessing.Pool(3) as pool:' '        pool.map_async(time.sleep, [9] * 3).wait(0.1)' >batch.py
	wrap python3 batch.py
	between "$(query "SELECT count(*) FROM exits WHERE Signal = 'SIGTERM'")" 16 24
	passes output.csv --no-crash-loops
}

@test "a service that exits like a skipped test, or is named like a command, is found" {
	ln -s "$BUILD/workload" stat
	ln -s "$BUILD/workload" app
	wrap sh -c 'for service in "./app exit 77" "./stat exit 1" "grep -q absent /dev/null"; do
		for _ in 1 2 3 4 5; do $service; sleep 0.01; done; done'
	same "$(json '[.crash_loops[].program] | sort | join(" ")')" 'app stat'
}

@test "a service that stays down is the first finding, and its hint shows it" {
	echo 'import socket, time; socket.create_server(("127.0.0.1", 0)).detach(); time.sleep(2.1); {}["disk"]' >db.py
	gossip-bpf --backend bpf --stderr -- sh -c 'python3 db.py; for _ in 1 2 3 4 5 6; do workload exit 2; sleep 0.2; done' 2>summary
	holds "$(<summary)" 'Failed and stayed down:*db.py: exit code 1*KeyError*Crash loops:*workload'
	same "$(json '.failures[] | "\(.program) \(.exit_code) \(.failed_restarts)"')" 'db.py 1 0'
	holds "$(gossip-bpf report output.csv | grep -m 1 '^    gossip-bpf ' | sh)" 'db.py*Traceback*KeyError'
	holds "$(gossip-bpf report output.csv --html -)" 'Failed and stayed down*db.py'
}

@test "each of fifteen loops has a line, and the crashes come first" {
	for i in $(seq 15); do ln -s "$BUILD/workload" "app$i"; done
	wrap sh -c 'for i in $(seq 15); do for _ in $(seq $((i > 13 ? 5 : 9))); do
		if [ $i -gt 13 ]; then ./app$i segv; else ./app$i exit 1; fi; done; done; :'
	run -0 gossip-bpf report output.csv
	same "$(grep -c ' runs in ' <<<"$output")" 15
	same "$(grep ' runs in ' <<<"$output" | head -n 2 | grep -c SIGSEGV)" 2
}

@test "a chain names the parent as it was at the fork" {
	wrap sh -c 'workload sleep 300 segv & exec sleep 0.6'
	same "$(json '.crashes[0].chain | join(" ")')" 'sh workload'
}

@test "a character that would reorder the line is escaped" {
	ln -s "$BUILD/workload" $'a\xe2\x80\xaeb'
	wrap ./a*b segv
	holds "$(<summary)" 'a\\xe2\\x80\\xaeb: SIGSEGV'
	lacks "$(for reader in report 'report --json' ps top; do gossip-bpf $reader output.csv; done)" $'\xe2\x80\xae'
}
