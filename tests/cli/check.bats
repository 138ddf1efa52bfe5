#!/usr/bin/env bats
# `check`. A real OOM kill needs a guest: see tests/vm.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gossip-bpf -qx --backend bpf -i 0.1 -o leaky.csv -- workload name app leak 30 100 &
	gossip-bpf -qx --backend bpf -i 0.1 -o steady.csv -- workload name app touch 20 sleep 2500 &
	gossip-bpf -qx --backend bpf -i 0.1 -o good.csv -- workload name app touch 20 burn 200 sleep 300
	gossip-bpf -qx --backend bpf -i 0.1 -o large.csv -- workload name app touch 40 burn 200 sleep 300
	gossip-bpf -qx --backend bpf -i 0.1 -o slow.csv -- workload name app touch 20 burn 600
	gossip-bpf -qx --backend bpf -o crashy.csv -- workload repeat 6 0 name $'a#<&"\n\xff' segv >/dev/null
	wait
}

setup() {
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.csv .
}

@test "--no-crashes, --no-oom and --no-crash-loops, and --expect-crash" {
	passes good.csv --no-crashes --no-oom --no-crash-loops
	passes crashy.csv --no-oom
	fails 'SIGSEGV at workload+0x*6 times' crashy.csv --no-crashes
	fails '6 runs' crashy.csv --no-crash-loops
	passes crashy.csv --no-crashes --no-crash-loops --expect-crash 'a#*'
	fails SIGSEGV crashy.csv --no-crashes --expect-crash other
}

@test "--no-leaks" {
	passes steady.csv --no-leaks
	fails 'workload: grows by*ps shows it as app' leaky.csv --no-leaks --expect-crash app
}

@test "--max-rss and --max-pss" {
	for rule in --max-rss --max-pss; do
		passes good.csv $rule 30M $rule 'a*=0.03G'
		fails 'app (*) peaked at 4?,??? kB, above 30,720 kB' large.csv $rule app=30M
		unjudged "no process matches 'ap'" good.csv $rule ap=1G
	done
}

@test "a peak between samples fails --max-rss, and leaves --max-pss unjudged" {
	gossip-bpf -qx --backend bpf -i 100 -- workload sleep 200 repeat 1 0 name spike touch 50
	fails spike output.csv --max-rss 30M
	unjudged 'PSS was never read' output.csv --max-pss 30M
	passes output.csv --max-pss 60M
}

@test "--max-cpu" {
	passes good.csv --max-cpu app=0.5
	fails 'used 0.6*of 0.500 s' slow.csv --max-cpu 0.5
}

@test "--baseline, with its tolerance and its floor" {
	passes good.csv --baseline large.csv --tolerance 10
	fails 'workload: peak RSS grew from 2*MB to 4*MB' large.csv --baseline good.csv --tolerance 50
	fails 'workload: CPU time grew' slow.csv --baseline good.csv
	passes slow.csv --baseline good.csv --tolerance 400%
	gossip-bpf -qx --backend bpf -o tiny.csv -- workload burn 2
	gossip-bpf -qx --backend bpf -o small.csv -- workload touch 2 burn 30
	passes small.csv --baseline tiny.csv --tolerance 1
	gossip-bpf -qx --backend bpf -o other.csv -- true
	unjudged 'no program is in both' good.csv --baseline other.csv
}

@test "a recording that might have missed a fault never passes, but can still fail" {
	gossip-bpf -q --backend bpf --csv-only -o plain.csv -- true
	gossip-bpf -qx --backend proc -o polled.csv -- sleep 0.1
	gossip-bpf -qxn 0 -o empty.csv
	sed '$d' good.csv >cut.csv
	set_cells good.csv end 3 Lost >lossy.csv
	for rule in --no-crashes --no-oom --no-crash-loops --no-leaks --max-rss=1G --max-cpu=9; do
		unjudged 'without its full recording' plain.csv $rule
		unjudged 'did not watch exits' polled.csv $rule
		unjudged 'no end row' cut.csv $rule
		unjudged 'no end row' empty.csv $rule
		unjudged 'lost exits' lossy.csv $rule
	done
	unjudged 'the baseline has no end row' good.csv --baseline cut.csv
	fails 'peaked at' cut.csv --no-crashes --max-rss 1M
}

@test "a usage or read error is status 2" {
	unjudged 'needs a FILE and a RULE' good.csv
	unjudged "'lots'" good.csv --max-rss lots
	unjudged 'needs --baseline' good.csv --no-oom --tolerance 5
	unjudged 'No such file' missing.csv --no-oom
}
