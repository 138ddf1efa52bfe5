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

@test "every link in the docs leads to a file, and to a heading in it" {
	cd "$ROOT"
	grep -oHP '\]\(\K(?!https:)[^)]+' README.md docs/*.md >"$BATS_TEST_TMPDIR/links"
	while IFS=':#' read -r page target heading; do
		[ -z "$target" ] || page=$(dirname "$page")/$target
		ls "$page" >/dev/null
		[ -z "$heading" ] || holds "$(sed -n 's/^#* /#/p' "$page" | tr 'A-Z ' 'a-z-' | tr -cd '#a-z0-9\n-')" "#$heading"
	done <"$BATS_TEST_TMPDIR/links"
}
