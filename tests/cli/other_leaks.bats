#!/usr/bin/env bats
# Leaks of what is not a process's memory. The kernel's own is in tests/vm.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gossip-bpf -x --backend bpf -i 0.2 -o leaks.csv -- sh -c "
		ln -s $BUILD/workload opener; ln -s $BUILD/workload breeder; ln -s $BUILD/workload nanny
		ln -s $BUILD/workload steady; ln -s $BUILD/workload stray
		./opener open 70 50 &
		./breeder pile 35 100 name idler sleep 4000 &
		./nanny pile 35 100 exit 0 &
		./steady open 500 0 pile 3 0 sleep 3500 &
		./steady repeat 70 50 exit 0 &
		./stray repeat 35 100 daemon sleep 4000 &
		wait" >/dev/null 2>log 3>&-
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# The host's kernel memory and tmpfs are not this test's.
leaks() {
	gossip-bpf report --json leaks.csv "$@" |
		jq -c '[.other_leaks[] | select(.kind != "kernel" and .kind != "tmpfs") | [.kind, .program, .pid != null]] | sort'
}

@test "each leak is found once, with the process to blame" {
	same "$(leaks)" '[["files","opener",true],["processes","breeder",true],["processes","stray",false],["zombies","nanny",true]]'
	near "$(gossip-bpf report --json leaks.csv | jq '.other_leaks[] | select(.kind == "files") | .per_second')" 20 25
	same "$(gossip-bpf report --json leaks.csv | jq -c .leaks)" '[]'
}

@test "the summary, the report and the page tell of them" {
	gossip-bpf report leaks.csv --html page.html
	for text in "$(<log)" "$(gossip-bpf report leaks.csv)" "$(<page.html)"; do
		holds "$text" 'Other leaks*opener: its open files grow by*nanny: its zombies pile up by'
		holds "$text" 'breeder: its children pile up by'
		holds "$text" 'stray: its processes pile up under init by'
	done
	holds "$(gossip-bpf report leaks.csv)" 'live children in*the youngest is idler'
}

@test "a filter keeps a pile if it matches the parent or the children" {
	same "$(leaks --comm breeder)" '[["processes","breeder",true]]'
	same "$(leaks --comm idler)" '[["processes","breeder",true]]'
	same "$(leaks --comm steady)" '[]'
}

@test "--no-leaks-of gates on the kinds that it is given, and --no-leaks on none of them" {
	passes leaks.csv --no-leaks
	fails 'opener: its open files' leaks.csv --no-leaks-of files
	lacks "$output" nanny
	fails 'breeder*nanny' leaks.csv --no-leaks-of Zombies,processes
	fails 'opener*nanny' leaks.csv --no-leaks-of all
	passes leaks.csv --comm steady --no-leaks-of files,processes,zombies
	for kinds in '' memory 'files,' fils; do
		unjudged 'files,processes,zombies,tmpfs,kernel' leaks.csv --no-leaks-of "$kinds"
	done
}

@test "it cannot judge a kind whose cells the recording lacks" {
	set_cells leaks.csv live '' Open_Files Zombies >blank.csv
	unjudged 'lacks Open_Files' blank.csv --no-leaks-of files
	unjudged 'lacks Zombies' blank.csv --no-leaks-of zombies
	grep -v ,machine, leaks.csv >blank.csv
	unjudged 'lacks machine rows' blank.csv --no-leaks-of kernel
	unjudged 'lacks Open_Files' "$ROOT/tests/data/format-3.csv" --no-leaks-of all
}

@test "a recording without Shmem cannot judge a leak in a tmpfs, but all its other kinds" {
	set_cells leaks.csv machine '' Shmem >"$BATS_TEST_TMPDIR/old.csv"
	unjudged 'lacks Shmem' "$BATS_TEST_TMPDIR/old.csv" --no-leaks-of tmpfs
	lacks "$(gossip-bpf check "$BATS_TEST_TMPDIR/old.csv" --comm steady --no-leaks-of all 2>&1)" 'lacks Shmem'
}
