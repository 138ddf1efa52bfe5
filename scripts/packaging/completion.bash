# shellcheck shell=bash
# bash completion for gossip-bpf

_gossip_bpf() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words i
	local filters='--comm --service --user --cgroup' stretch='--since --until'
	local selection="--pids --follow $filters" source='--kthreads --backend --debug'

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	case ${COMP_WORDS[1]}:$before in
	*:--backend) words='auto bpf taskstats proc' ;;
	*:--rows) words='all changed exits failures' ;;
	*:--name) words='comm argv0' ;;
	*:--format) words='ktap junit json lava' ;;
	maps:--by) words='mapping perms file' ;;
	*:--by) words='program comm service user cgroup' ;;
	top:--sort) words='cpu user system rss pss wait read write files voluntary involuntary' ;;
	ps:--sort) words='start duration cpu wait rss read write' ;;
	check:--no-leaks-of) words='all files processes zombies kernel' ;;
	mem:--sort) words='pss uss rss vss swap count name' ;;
	*:--user | *:--run-as) words=$(compgen -u) ;;
	report:*) words="--by --pids --top --json --html $filters $stretch" ;;
	ps:*) words="--at --failed --tree --long --sort --top --json --pids $filters $stretch" ;;
	export:*) words="--output $filters $stretch" ;;
	top:*) words="--interval --num-samples --top --sort --by --at $stretch $selection $source" ;;
	mem:*) words="--by --per-process --sort --json $selection" ;;
	maps:*) words='--by --min --anon --diff --top --json' ;;
	check:*)
		words="--no-crashes --no-oom --no-crash-loops --no-leaks --no-leaks-of --max-rss --max-pss
			--max-cpu --baseline --no-failures --no-new-crashes --no-kernel-errors --no-hung --no-leftovers
			--no-downtime --tolerance --expect-crash --expect-leak --expect-kernel --rules --format $filters $stretch"
		;;
	*)
		words="--interval --num-samples --no-exits --max-age --read-budget --no-smaps $selection --all --run-as --timeout
			--output --append --rows --disk-limit --extended --cmdline --stderr --no-stacks --name --prometheus --ready-fd --quiet
			--csv-only --stdout --no-stderr --list-columns --snapshot --snapshot-every --snapshot-above --snapshot-limit $source"
		;;
	esac
	if [[ $words == --* && $word == -* ]]; then
		words+=' --help --version'
	elif ((COMP_CWORD == 1)); then
		words='report check export ps top mem maps'
	elif [[ $words == --* ]]; then
		return
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _gossip_bpf gossip-bpf
