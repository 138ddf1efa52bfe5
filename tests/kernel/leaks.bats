#!/usr/bin/env bats
# Judges leaks.sh, against the source of tests/leaker.
# bats file_tags=slow
load ../lib/common

setup_file() {
	play_scenario leaks
}

setup() {
	cd "$SCENE" || return
}

@test "each form of malloc is named, after an earlier trace was killed" {
	same "$(culprits forms.json)" 'leak_calloc leak_posix leak_realloc leak_wrapped'
	same "$(jq -c '[.sites[] | .bytes / .blocks] | unique' forms.json)" '[1000]'
	holds "$(<forms.state)" 'State:?[RS]'
}

@test "a process under seccomp lives, whether it is traced or refused" {
	holds "$(<sandbox.state)" 'State:?[RS]'
	if [ "$(<sandbox.status)" = 0 ]; then
		same "$(culprits sandbox.json)" leak_malloc
	else
		holds "$(<sandbox.log)" 'has a seccomp filter, and on this kernel a probe could kill it'
	fi
}

@test "a process that frees what it takes has nobody to name" {
	same "$(jq -c '[.result, .sites, .blocks_seen > 20]' healthy.json)" '["none",[],true]'
}

@test "memory that comes from no malloc is named by its page faults" {
	same "$(jq -r .method arena.json) $(culprits arena.json)" 'page-faults leak_arena'
}
