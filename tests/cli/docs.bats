#!/usr/bin/env bats
# The documentation against the program.
load ../lib/common

@test "the column table in the docs is the program's" {
	gossip-bpf --list-columns >columns
	same "$(wc -l <columns)" "$(gossip-bpf -qxn 0 -o - | tr , '\n' | wc -l)"
	# shellcheck disable=SC2016 # Markdown's backquotes
	same "$(sed -n '/^## Columns/,/^## What a run/s/^| `\(.*\)` |\(.*\)|\(.*\) |$/\1\2\3/p' \
		"$ROOT/docs/format.md" | tr -s ' ')" "$(tr -s ' ' <columns)"
}

@test "the docs explain every word of Measured" {
	words=$(sed -n 's/^\t{ [A-Z_]*, "\(.*\)" },$/\1/p' "$ROOT/src/model/measured.c")
	holds "$words" 'live*only-comm'
	for word in $words; do
		holds "$(sed -n '/^## What a run measured/,/^## Causes/p' "$ROOT/docs/format.md")" "\`$word\`"
	done
}

@test "an include that goes against the flow fails the lint" {
	cp -r "$ROOT/src" .
	"$ROOT/scripts/check-includes" src
	echo '#include "analysis/feed.h"' >>src/collect/live.c
	run -1 "$ROOT/scripts/check-includes" src
	holds "$output" 'collect/live.c*against the flow'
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
