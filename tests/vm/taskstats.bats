#!/usr/bin/env bats
# Judges taskstats.sh, from the results that a guest sent back.
load ../lib/common

setup() {
	cd "${RESULTS:?run this through make test-vm}/taskstats" || return
}

# has_exits FILE 'NAME COUNT...': it leaves the file open.
has_exits() {
	open_recording "$1"
	same "$(query 'SELECT Comm, count(*) FROM exits GROUP BY 1' | xargs)" "$2"
}

@test "200 crashes of 5 ms are 200 rows and one crash loop" {
	has_exits loop.csv 'supervisor 1 worker 200'
	same "$(exit_of worker 'DISTINCT Signal, Parent_Comm, Lost')" 'SIGSEGV supervisor 0'
	same "$(gossip-bpf report --json loop.csv | jq -c '[.crash_loops[] | [.comm, .exits, .restarter_comm]]')" \
		'[["worker",200,"supervisor"]]'
}

@test "on a kernel that is too old for it, stack says so" {
	if [ "$BACKENDS" = taskstats ]; then
		holds "$(<stack.out)" 'cannot take stacks: *@(takes Linux 6.1|no BTF)*status 1'
	else
		holds "$(<stack.out)" 'init (1): 1 thread'
	fi
}

@test "an exit is not moved to a whole second" {
	open_recording lives.csv
	same "$(exit_of napper 'count(*)')" 6
	# Each begins when the one before has been reaped, which a guest can take a while to do.
	between "$(query "SELECT min(gap) FROM (SELECT Start_Time - lag(Time) OVER (ORDER BY PID) AS gap
		FROM exits WHERE Comm = 'napper')")" -0.05 0.3
}

@test "its CPU time is called approximate, is never too high, and passes no rule" {
	open_recording loop.csv
	holds "$(query "SELECT Measured FROM rows WHERE Event = 'start'")" approximate-cpu
	between "$(exit_of worker 'sum(Runtime_ns) / 1000')" 200000 "$(<loop.csv.out)"
	unjudged approximate loop.csv --max-cpu 1000
	unjudged approximate loop.csv --baseline loop.csv
	fails worker loop.csv --max-cpu 0.1
}

@test "without BPF it is the default, and one line says why and what is missing" {
	if [ "$BACKENDS" = taskstats ]; then
		holds "$(grep warning auto.log)" 'cannot use BPF: *. Using taskstats instead, whose exits have no stack'
		same "$(grep -c warning auto.log)" 1
		holds "$(<auto.log)" '10 exits, 9 crashes, 0 lost'
	else
		[ ! -e auto.log ]
	fi
}

@test "a process has one exit row, however its threads end" {
	open_recording lives.csv
	same "$(exit_of stampede 'count(*), count(DISTINCT PID), min(Exit_Code), max(Exit_Code)')" '20 20 6 6'
	same "$(exit_of usurper Exit_Code) $(exit_of orphaned Exit_Code) $(exit_of side-fault Signal)" '4 7 SIGSEGV'
	same "$(exit_of second 'count(*)') $(exit_of elder 'count(*), Signal')" '0 1 SIGKILL'
	same "$(query 'SELECT count(*) - count(DISTINCT PID) FROM exits')" 0
	between "$(exit_of threaded 'Runtime_ns / 1000')" 360000 "$(<threaded.cpu_us)"
}

@test "an exit row has its status, parent and peak, and nothing that was not measured" {
	open_recording lives.csv
	same "$(exit_of child 'Exit_Code, Cause, PPID, Parent_Comm, UID, Execs')" "9 exit $(<shell.pid) shell 0 0"
	between "$(exit_of heavy Peak_Rss)" 20000 24000
	same "$(exit_of heavy 'Rss, Vss, Cgroup, Exe, Killer_PID, Stack')" '- - - - - -'
}

@test "live and exit rows are of one process" {
	open_recording lives.csv
	same "$(query "SELECT count(DISTINCT Start_Time), count(DISTINCT Event) FROM rows WHERE Comm = 'steady'")" '1 2'
	between "$(exit_of steady 'Time - Start_Time')" 1 30
}

@test "a wrapped tree is whole, with its orphans, though children report before their parents" {
	has_exits tree.csv 'middle 3 orphan 9 parent 9 top 1'
	same "$(exit_of parent 'DISTINCT Parent_Comm')" middle
}

@test "-p, -f, --comm and --user choose the exits" {
	has_exits follow.csv 'grandson 4 root 1 son 2'
	has_exits alone.csv 'root 1'
	has_exits comm.csv 'grandson 4'
	has_exits user.csv 'guest 1'
}

@test "where it would hear nothing, or could not filter, it says so" {
	holds "$(<network.log)" 'network namespace*status 1'
	holds "$(<pid.log)" 'PID namespace*status 1'
	same "$(grep -c 'does not know the cgroup' cgroup.log) $(grep -c 'status 1' cgroup.log)" '2 2'
	unjudged 'no cgroup' lives.csv --no-crashes --cgroup /
}

@test "an OOM kill is told from another SIGKILL by the kernel's log" {
	open_recording oom.csv
	same "$(exit_of hog 'Cause, Signal') $(exit_of killed 'Cause, Signal')" 'oom SIGKILL signal SIGKILL'
	same "$(query "SELECT Message FROM rows WHERE Event = 'kernel' AND Comm = 'hog'")" 'OOM kill'
	fails 'killed by the OOM killer' oom.csv --no-oom
	passes oom.csv --no-kernel-errors
}
