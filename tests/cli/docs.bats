#!/usr/bin/env bats
# The documentation against the program.
load ../lib/common

@test "the column table in the docs is the program's" {
	gossip-bpf --list-columns >columns
	same "$(wc -l <columns)" 59
	# shellcheck disable=SC2016 # Markdown's backquotes
	same "$(sed -n '/^## Columns/,/^## Causes/s/^| `\(.*\)` |\(.*\)|\(.*\) |$/\1\2\3/p' \
		"$ROOT/docs/format.md" | tr -s ' ')" "$(tr -s ' ' <columns)"
}
