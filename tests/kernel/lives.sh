#!/bin/sh
# Lives and deaths of every kind in one recording, with the truth beside it. lives.bats judges.
set -eu
# shellcheck source=tests/lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
RUNS=${RUNS:-3000}

# dies NAME STEP...
dies() {
	workload name "$@" || true
}

# killed NAME SIGNAL: by a process named assassin.
killed() {
	workload name assassin ready "$1.killer" kill "$2" "$(cat "$1.pid")"
	eventually test ! -e "/proc/$(cat "$1.pid")"
}

exec 2>scenario.log
# shellcheck disable=SC3045 # dash and busybox both have it
ulimit -c 0
start elder touch 8
start_recorder lives.csv --cmdline

echo "$RUNS" >short.runs
${ON_ONE_CPU:-} workload repeat "$RUNS" 0 name short >short.cpu_us
workload repeat 1 0 name threaded threads 8 30 exit 5 >threaded.cpu_us
workload repeat 40 0 name stampede threads 12 0 touch 2 exit 6 >stampede.cpu_us
workload repeat 1 0 threads 2 50 thread burn 50 exec workload name usurper exit 4 >usurper.cpu_us
start negligent no-zombies fork
workload no-zombies ready unwaited.pid crowd 1 name unwaited burn 3 ready unwaited.pid &
workload name undertaker ready undertaker.pid crowd 1 name zombie burn 50 ready zombie.pid exit 9 &
echo 'exec workload exec workload name stepped' >launch.sh
ln -s "$(command -v workload)" a-name-of-over-fifteen-bytes
echo '(exit 3); ./a-name-of-over-fifteen-bytes; :' >script.sh
sh -e launch.sh
sh script.sh
dies sized touch 24 free touch 12 exit 0
dies giant touch 64 spawn "$(command -v workload)" name tiny

workload site >site.offset
dies segv segv
dies thread-segv thread segv
dies aborter abort
dies alarmed alarm
dies piped broken-pipe
dies exit137 exit 137
dies handler on-segv abort segv
dies alt-handler altstack on-segv abort segv
dies reraiser on-segv raise segv
dies jvm-like thread on-segv report segv
dies survivor survive-segv sleep 200 abort
dies alt-survivor altstack survive-segv abort
killed elder 9
start quitter && killed quitter 11
start tough catch 15 >tough.caught
workload kill 15 "$(cat tough.pid)"
eventually has_lines tough.caught 1
killed tough 10
workload name forgiving catch 15 ready forgiving.pid await forgiving.go >forgiving.caught &
eventually has_lines forgiving.pid 1
workload kill 15 "$(cat forgiving.pid)"
touch forgiving.go
start tidy pass-on 15 && killed tidy 15
workload name besieged block ready besieged.pid await besieged.go unblock &
eventually has_lines besieged.pid 1
workload name first-come kill 10 "$(cat besieged.pid)"
workload name latecomer kill 15 "$(cat besieged.pid)"
touch besieged.go
workload ready fickle.pid name doomed doomed-child pause &
taskset 1 workload name released touch 32 schedule idle ready released.pid pause &
eventually has_lines released.pid 1
taskset 1 workload kill-and-release "$(cat released.pid)" >released.outcome
ln -s "$(command -v workload)" too-big
dies limited limit exec ./too-big
env -i ROOM="$(printf %0200d 0)" "$(command -v workload)" name titled title 'titled: idle' \
	ready titled.pid await change.go &
workload name shy thread ready shy.pid await change.go hide-arguments &

workload name orphaned handoff touch 16 ready orphaned.pid await orphaned.go exit 7 &
workload name before touch 32 ready before.pid await change.go exec workload name after \
	ready after.pid pause &
workload name old-name ready old-name.pid await change.go name new-name ready new-name.pid pause &
for name in 'two words' 'a) S 1 (b' 'com,ma' '"quote' "$(printf 'new\nline')" '=1+1' \
	"$(printf 'bad\377')" 'back\slash' 'naïve'; do
	workload burn 30 name "$name" ready odd.pid pause &
done
start vforked-owner share-memory vfork name vforked
start cloned-owner share-memory clone name cloned
start steady threads 2 20 touch 10
eventually has_lines odd.pid 9
for file in orphaned before old-name zombie titled shy; do eventually has_lines $file.pid 1; done
eventually is_in_state "$(cat orphaned.pid)" Z
await_sample
tr -d '\0' <"/proc/$(cat titled.pid)/cmdline" >titled.cmdline
touch orphaned.go change.go
eventually has_lines after.pid 1
eventually has_lines new-name.pid 1
await_sample
end odd.pid vforked-owner.pid cloned-owner.pid
await_sample
stop_recorder

# One interval, in which a PID is used twice while everything else stands still.
start first touch 20 burn 100
steady=$(cat steady.pid)
kill -STOP "$steady"
eventually is_in_state "$steady" T
INTERVAL=1000 start_recorder reuse.csv -x
killed first 9
workload as-pid "$(cat first.pid)" name second ready second.pid pause &
eventually has_lines second.pid 1
stop_recorder

for backend in bpf proc; do
	gossip-bpf -q --backend $backend --cmdline -n 1 -p "$steady" -o steady-$backend.csv
done
for file in smaps_rollup stat status cgroup; do cat "/proc/$steady/$file" >steady.$file; done
cat "/proc/$steady"/task/*/schedstat >steady.schedstat
readlink "/proc/$steady/exe" >steady.exe
end steady.pid second.pid after.pid new-name.pid undertaker.pid negligent.pid fickle.pid
head -n 1 unwaited.pid | end
