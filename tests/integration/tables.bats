#!/usr/bin/env bats
# `export --format tables`, in the programs that it is for, against report's totals.
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	# Its first exit comes late, after the rows from which DuckDB would guess the types.
	# shellcheck disable=SC2016 # the inner shell's
	gossip-bpf -qx --backend bpf --rows changed -i 0.05 -o run.csv -- sh -c '
		i=0; while [ $((i += 1)) -le 400 ]; do sleep 3 & done; wait
		workload name "a,\"b" touch 30 burn 200 segv; workload repeat 20 5 exit 3' 2>/dev/null
	gossip-bpf export --format tables run.csv -o tables
	gossip-bpf report --json run.csv >report.json
	cd tables || return
	"$DUCKDB" ../run.duckdb <load-duckdb.sql
	sqlite3 -bail ../run.sqlite <load-sqlite.sql
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

ask() {
	if [ "$1" = duckdb ]; then "$DUCKDB" -list -noheader -nullvalue '' run.duckdb "$2"; else sqlite3 -bail run.sqlite "$2"; fi
}

# snippets LANGUAGE PAGE
snippets() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`/!p}" "$ROOT/docs/$2"
}

@test "DuckDB and sqlite have report's totals, as numbers" {
	for database in duckdb sqlite; do
		same "$(ask $database 'SELECT count(*) FROM exits')" "$(jq .exits report.json)"
		same "$(ask $database 'SELECT sum(Interval_CPU_ns) FROM (SELECT Interval_CPU_ns FROM live UNION ALL SELECT Interval_CPU_ns FROM exits)')" \
			"$(jq '.cpu_seconds * 1e9 | round' report.json)"
		same "$(ask $database 'SELECT Comm, Peak_Rss FROM exits ORDER BY Peak_Rss DESC LIMIT 1')" \
			"$(jq -r '.programs[] | select(.crashes > 0) | "\(.comm)|\(.peak_rss_kb)"' report.json)"
		same "$(ask $database 'SELECT max(total) FROM (SELECT sum(Pss) AS total FROM live GROUP BY Sample)')" "$(jq .peak_pss_kb report.json)"
		same "$(ask $database 'SELECT count(*) FROM exits WHERE Exit_Code > 2')" 20
	done
}

@test "each query of the manual gives the same lines in both" {
	snippets sql compare.md | sed 's/--.*//' | tr '\n;' ' \n' | grep SELECT >queries
	same "$(wc -l <queries)" 5
	while read -r statement; do
		alike "$(ask duckdb "$statement" | cut -d'|' -f1,2 | sort)" "$(ask sqlite "$statement" | cut -d'|' -f1,2 | sort)"
	done <queries
}

@test "the manual's pandas counts the exits that report does" {
	snippets python compare.md >snippet.py
	echo 'print(len(exits), round(used.Interval_CPU_ns.sum()))' >>snippet.py
	same "$(/usr/bin/python3 snippet.py | tail -n 1)" "$(jq -r '"\(.exits) \(.cpu_seconds * 1e9 | round)"' report.json)"
}
