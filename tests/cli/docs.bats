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

@test "every option is in the docs" {
	for option in $(gossip-bpf --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*'); do
		[[ $option == --help || $option == --version ]] ||
			grep -rqE -- "\`${option}[\` ]" "$ROOT/docs" || same "$option" documented
	done
}
