# shellcheck shell=bash
# bash completion for gossip-bpf. `make docs` writes the lists from the program's option tables.

_gossip_bpf() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} words='' options='' i
	# generated: bash-commands
	local commands=' report check diff export ps top stack leak mem maps '
	# end of generated

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	[[ $commands == *" $command "* ]] || command=
	case $command:$before in
	# generated: bash-options
	:--user) words=$(compgen -u) ;;
	:--run-as) words=$(compgen -u) ;;
	:--rows) words='all changed exits failures' ;;
	:--name) words='comm argv0' ;;
	:--backend) words='auto bpf taskstats proc' ;;
	:*) options=' --interval --num-samples --no-exits --max-age --read-budget --no-smaps --pids --follow --comm --service --user --cgroup --all --run-as --timeout --output --csv-only --append --rows --disk-limit --extended --cmdline --stderr --stdout --no-stderr --no-stacks --trace-leaks --name --prometheus --ready-fd --quiet --list-columns --snapshot --snapshot-every --snapshot-above --snapshot-limit --kthreads --backend --debug --help --version' ;;
	report:--by) words='program comm service user cgroup thread host' ;;
	report:--user) words=$(compgen -u) ;;
	report:*) options=' --by --top --json --html --redact --pids --comm --service --user --cgroup --since --until --help --version' ;;
	check:--no-leaks-of) words='all memory files processes zombies tmpfs kernel kernel kernel' ;;
	check:--format) words='ktap junit json lava' ;;
	check:--user) words=$(compgen -u) ;;
	check:*) options=' --no-crashes --no-oom --no-crash-loops --no-leaks --no-leaks-of --no-failures --no-new-crashes --no-kernel-errors --no-downtime --no-hung --no-deadlocks --no-limits-hit --no-leftovers --max-rss --max-pss --max-cpu --baseline --expect-crash --expect-leak --expect-kernel --tolerance --rules --format --comm --service --user --cgroup --since --until --help --version' ;;
	diff:--user) words=$(compgen -u) ;;
	diff:*) options=' --top --json --html --redact --comm --service --user --cgroup --since --until --at --old-since --old-until --new-since --new-until --help --version' ;;
	export:--format) words='trace tables recording' ;;
	export:--user) words=$(compgen -u) ;;
	export:*) options=' --format --output --redact --comm --service --user --cgroup --since --until --help --version' ;;
	ps:--sort) words='start duration cpu wait rss read write' ;;
	ps:--user) words=$(compgen -u) ;;
	ps:*) options=' --tree --long --sort --top --json --at --failed --pids --comm --service --user --cgroup --since --until --help --version' ;;
	top:--sort) words='cpu user system rss pss wait read write files voluntary involuntary' ;;
	top:--by) words='program comm service user cgroup thread' ;;
	top:--user) words=$(compgen -u) ;;
	top:--backend) words='auto bpf taskstats proc' ;;
	top:*) options=' --interval --num-samples --top --sort --by --pids --follow --comm --service --user --cgroup --at --since --until --kthreads --backend --debug --help --version' ;;
	stack:*) options=' --for --json --debug --help --version' ;;
	leak:*) options=' --for --json --debug --help --version' ;;
	mem:--by) words='program comm service user cgroup' ;;
	mem:--sort) words='pss uss rss vss swap count name' ;;
	mem:--user) words=$(compgen -u) ;;
	mem:*) options=' --by --per-process --sort --json --pids --follow --comm --service --user --cgroup --help --version' ;;
	maps:--by) words='mapping perms file' ;;
	maps:*) options=' --by --min --anon --diff --top --json --help --version' ;;
	# end of generated
	esac
	if [[ -n $options && $word == -* ]]; then
		words=$options
	elif ((COMP_CWORD == 1)); then
		words=$commands
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _gossip_bpf gossip-bpf
