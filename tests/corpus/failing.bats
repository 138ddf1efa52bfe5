#!/usr/bin/env bats
# Services in four languages that keep failing, beside a healthy script of the same interpreter.
load corpus

declare -gA COMMANDS=([thumbd]=/srv/thumbd [billing]='python3 -u /srv/billing.py'
	[queue]='node /srv/queue.js' [ledger]='java -Xmx64m -jar /srv/ledger.jar'
	[healthy]='python3 /srv/healthy.py')
declare -gA RUNS=([thumbd]=8 [billing]=7 [queue]=6 [ledger]=5 [healthy]=9)

setup_file() {
	make_tree
}

# record_failures NAME SCRIPT: the summary must have every loop, and no other.
record_failures() {
	gossip-bpf -x --backend bpf -- "${IN_TREE[@]}" "{ $2; } >/dev/null 2>&1" 2>summary 3>&-
	keep "failing-$1" output.csv
	holds "$(<summary)" 'thumbd: 8 runs*billing.py: 7 runs*queue.js: 6 runs*ledger.jar: 5 runs'
	same "$(grep -c ' runs in ' summary)" 4
}

@test "under shell loops" {
	for name in "${!RUNS[@]}"; do
		script+="sh -c 'for _ in \$(seq ${RUNS[$name]}); do ${COMMANDS[$name]}; done' & "
	done
	record_failures sh "$script wait"
}

@test "under runit" {
	for name in "${!RUNS[@]}"; do
		printf '#!/bin/sh\nexec /srv/at-most %s %s\n' "${RUNS[$name]}" "${COMMANDS[$name]}" |
			install -D /dev/stdin "$TREE/srv/runit/$name/run"
	done
	# shellcheck disable=SC2016
	record_failures runsv 'runsvdir runit &
		for name in runit/*; do until [ -e $name/done ]; do sleep 0.2; done; done
		kill -HUP $!; wait'
}

@test "two of runit's run scripts" {
	for name in first second; do
		printf '#!/bin/sh\necho >>starts\nexit 3\n' | install -D /dev/stdin "$TREE/srv/broken/$name/run"
	done
	# shellcheck disable=SC2016
	gossip-bpf -x --backend bpf -- "${IN_TREE[@]}" 'runsvdir broken &
		until [ "$(cat broken/*/starts 2>/dev/null | wc -l)" -ge 14 ]; do sleep 0.2; done
		sv force-shutdown ./broken/*; kill $!' 2>summary 3>&-
	keep run-scripts output.csv
	holds "$(<summary)" 'first/run: '
}

@test "under supervisord" {
	{
		printf '[supervisord]\nnodaemon=true\nlogfile=/srv/supervisord.log\n'
		for name in "${!RUNS[@]}"; do
			mkdir -p "$TREE/srv/supervised/$name"
			printf '[program:%s]\ndirectory=/srv/supervised/%s\n' "$name" "$name"
			printf 'command=/srv/at-most %s %s\nstartsecs=0\nautorestart=true\n' \
				"${RUNS[$name]}" "${COMMANDS[$name]}"
		done
	} >"$TREE/srv/supervisord.conf"
	# shellcheck disable=SC2016
	record_failures supervisord 'supervisord -c supervisord.conf &
		for name in supervised/*; do until [ -e $name/done ]; do sleep 0.2; done; done
		kill $!; wait'
}
