#!/usr/bin/env bats
# The documentation against the program.
# shellcheck disable=SC2016,SC2030,SC2031,SC2094,SC2154 # quoted scripts; `run` sets $output; files are only read
load ../lib/common

@test "the generated parts of the manual and the completions are up to date: make docs" {
	for file in $(env -u MAKEFLAGS make -s -C "$ROOT" print-GENERATED_DOCS); do
		generate <"$ROOT/$file" | diff "$ROOT/$file" -
		sed '/generated: /,/end of generated/{//!d}' "$ROOT/$file" | generate | diff "$ROOT/$file" -
		holds "$(<"$ROOT/$file")" 'generated: *end of generated'
	done
}

@test "the manual lists every column of the header" {
	for column in $(gossip-bpf -qxn 0 -o - | tr -d '# ' | tr , ' '); do
		grep -q "^| \`$column\` |" "$ROOT/docs/reference.md" || same "$column" 'in the manual'
	done
}

# breaks_tree MESSAGE SCRIPT: in a fresh copy of the source, that script makes the lint fail.
breaks_tree() {
	rm -rf src && cp -r "$ROOT/src" . && (cd src && sh -c "$2")
	run -1 "$ROOT/scripts/check-tree" src
	holds "$output" "$1"
}

@test "the lint keeps the source in shape" {
	"$ROOT/scripts/check-tree" "$ROOT/src"
	breaks_tree 'collect/live.c*against the flow' "echo '#include \"pipeline/feed.h\"' >>collect/live.c"
	breaks_tree 'ps/main.c*another command' "echo '#include \"commands/top/top.h\"' >>commands/ps/main.c"
	breaks_tree 'base has 2? modules' 'for name in a b c d e f; do touch base/$name.c; done'
	breaks_tree 'files name ROW_MACHINE' 'echo ROW_KERNEL | tee -a text/*.c >/dev/null'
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
