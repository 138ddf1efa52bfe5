# shellcheck shell=bash
# What every bats file loads. Recordings are read by sqlite3, a CSV reader that is not ours.
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD:$PATH
# shellcheck source=tests/lib/record.sh
source "$ROOT/tests/lib/record.sh"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Workloads leave their PIDs in *.pid.
teardown() {
	disown -a
	end "$BATS_TEST_TMPDIR"/*.pid 2>/dev/null || true
	if [ -n "${recorder:-}" ] && [ ! -e "$recording.status" ]; then
		kill -KILL "$recorder" 2>/dev/null || true
	fi
}

# open_recording FILE: makes it the tables `rows`, `live` and `exits`. Empty cells become NULL.
open_recording() {
	local column columns declared=() emptied=() is_exit='Pss IS NULL' is_live='Pss IS NOT NULL'

	IFS=, read -ra columns < <(zcat -f "$1" | head -n 1 | cut -c 3-)
	for column in "${columns[@]}"; do
		case $column in
		*Comm | Fault_Addr | Cmdline) declared+=("$column TEXT") ;;
		*) declared+=("$column NUMERIC") ;;
		esac
		emptied+=("$column = nullif($column, '')")
	done
	[ "${#columns[@]}" = 26 ] || is_exit="Event = 'exit'" is_live="Event = 'live'"
	export DATABASE
	DATABASE=$(mktemp -p "$BATS_FILE_TMPDIR")
	zcat -f "$1" >"$DATABASE.csv"
	# sqlite3 only warns of a row with too few or too many cells.
	same "$(IFS=, && sqlite3 "$DATABASE" "CREATE TABLE rows (${declared[*]})" \
		".import --csv --skip 1 $DATABASE.csv rows" "UPDATE rows SET ${emptied[*]}" \
		"CREATE VIEW exits AS SELECT * FROM rows WHERE $is_exit" \
		"CREATE VIEW live AS SELECT * FROM rows WHERE $is_live" 2>&1)" ''
}

query() {
	sqlite3 -bail -separator ' ' -nullvalue - "$DATABASE" "$1"
}

# exit_of NAME COLUMNS: those cells of that program's exit rows; '-' is an empty cell.
exit_of() {
	query "SELECT $2 FROM exits WHERE Comm = '$1'"
}

last_live() {
	query "SELECT $2 FROM live WHERE Comm = '$1' ORDER BY Total_CPU_Time DESC LIMIT 1"
}

# Exit rows without final stats that a test may accept, of so many exits. Some vendor kernels skip
# the last hook now and then, which costs under 1%; the guests' stock kernels never do.
partial_rows_allowed() {
	if [ -n "${RESULTS:-}" ]; then echo 0; else echo $(($1 / 100)); fi
}

# set_cells FILE EVENT VALUE COLUMN...: prints the file with those cells changed in such rows.
set_cells() {
	awk -F, -v OFS=, -v event="$2" -v value="$3" -v names="${*:4}" '
		NR == 1 { split(names, wanted, " "); for (i = 1; i <= NF; i++) at[$i] = i }
		$at["Event"] == event { for (i in wanted) $at[wanted[i]] = value }
		{ print }' "$1"
}

# culprits [FILE]: of `leak --json`, the function in each site that tests/leaker calls a leak; or "innocent".
culprits() {
	jq -r '[.sites[] | first((.stack[].function // "" | select(startswith("leak_"))), "innocent")] | sort | join(" ")' "$@"
}

# passes ARG..., fails EVIDENCE ARG..., unjudged REASON ARG...: the verdict of `check`.
# shellcheck disable=SC2154 # `run` sets $output
passes() {
	run -0 gossip-bpf check "$@"
	lacks "$output" 'not ok'
}

fails() {
	run -1 gossip-bpf check "${@:2}"
	holds "$output" "# *$1*not ok"
}

unjudged() {
	run -2 gossip-bpf check "${@:2}"
	holds "$output" "$1"
}

# For two outputs of commands, which must not agree by both failing.
alike() {
	[ -n "$1" ] || { echo 'got nothing' && return 1; }
	same "$1" "$2"
}

same() {
	[ "$1" = "$2" ] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" && return 1; }
}

# between VALUE LOW HIGH
between() {
	awk -v value="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(value ~ /^-?[0-9.]+$/ && value + 0 >= low && value + 0 <= high) }' ||
		{ echo "'$1' is not between $2 and $3" && return 1; }
}

# near VALUE TRUTH PERCENT
near() {
	between "$1" "$(awk "BEGIN { printf \"%f\", $2 * (1 - $3 / 100) }")" \
		"$(awk "BEGIN { printf \"%f\", $2 * (1 + $3 / 100) }")"
}

# holds TEXT GLOB, lacks TEXT GLOB
holds() {
	# shellcheck disable=SC2053
	[[ $1 == *$2* ]] || { printf 'no "%s" in:\n%s\n' "$2" "$1" && return 1; }
}

lacks() {
	# shellcheck disable=SC2053
	[[ $1 != *$2* ]] || { printf 'unwanted "%s" in:\n%s\n' "$2" "$1" && return 1; }
}

# Runs the recorder as nobody, from a folder that nobody may reach. Options for setpriv come first.
as_nobody() {
	local options=()

	while [[ $1 == --* ]]; do
		options+=("$1")
		shift
	done
	setpriv --reuid 65534 --regid 65534 --clear-groups "${options[@]}" \
		/proc/self/fd/8 "${@:2}" 8<"$BUILD/$1"
}

# make_c_project COUNT: leaves in this folder a Makefile that compiles so many small files.
make_c_project() {
	for number in $(seq "$1"); do
		printf '#include <stdio.h>\nint say%s(void) { return puts("hello"); }\n' "$number" >"say$number.c"
	done
	# shellcheck disable=SC2016 # make's own
	printf 'CFLAGS = -O2\nall.a: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\t$(AR) rc $@ $^\n' >Makefile
}

# Enters the results of a scenario in tests/kernel: a guest's if RESULTS is set, or else fresh ones.
play_scenario() {
	export SCENE=${RESULTS:-$BATS_FILE_TMPDIR}/$1
	[ -n "${RESULTS:-}" ] || (mkdir "$SCENE" && cd "$SCENE" && sh "$ROOT/tests/kernel/$1.sh" 3>&-)
	cd "$SCENE" || return
}

# limits FILE [OPTION...]: "KIND PROGRAM LIMIT NAME" for each limit that was reached.
limits() {
	gossip-bpf report --json "$@" | jq -r '.limits[] | "\(.kind) \(.program) \(.limit + 0) \(.name)"'
}
