#compdef gossip-bpf

local -a common=('(- *)'{-h,--help}'[print help]' '(- *)'{-v,--version}'[print the version]')
local -a pace=({-i,--interval}'[seconds between samples]:seconds' {-n,--num-samples}'[samples to take]:count')
local -a filters=('*--comm[only this name]:glob' '*--service[only this unit or container]:glob'
	'*--user[only this user]:user:_users' '*--cgroup[only this cgroup]:path:_files -/ -W /sys/fs/cgroup')
local -a stretch=('--since[only from then on]:time' '--until[only up to then]:time')
local -a pids=('*'{-p,--pids}'[only these processes]:PID:_pids')
local -a selection=($filters $pids {-f,--follow}'[descendants too]')
local by='--by[what a line is]:grouping:(program comm service user cgroup)'
local -a source=('--kthreads[kernel threads too]' '--backend[where from]:back end:(auto bpf taskstats proc)'
	'--debug[show libbpf messages]')
local -a commands=('report:explain a recording' 'check:pass or fail a recording'
	'export:write a timeline' 'ps:list the processes of a recording'
	'top:rank processes, live or replayed' 'mem:memory by program' 'maps:memory by mapping')
local command=$words[2] dashes=$words[(i)--]

if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
elif ((CURRENT == 2)) && [[ $command != -* ]]; then
	_describe command commands
	return
elif [[ $command != -* ]]; then
	shift words
	((CURRENT--))
fi

case $command in
report)
	_arguments $common $filters $pids $stretch $by '--top[entries to list]:count' '--json[print JSON]' \
		'--html[write a page]:file:_files' '*:recording:_files' ;;
check)
	_arguments $common $filters $stretch '--no-crashes[no process crashed]' '--no-oom[none was OOM-killed]' \
		'--no-crash-loops[no crash loop]' '--no-leaks[no leak of memory]' \
		'*--no-leaks-of[no leak of these]:kinds:_values -s , kind all files processes zombies kernel' \
		'*--max-rss[limit on peak RSS]:size' \
		'*--max-pss[limit on peak PSS]:size' '*--max-cpu[limit on CPU time]:seconds' \
		'*--no-failures[none of these failed]:glob' '--no-new-crashes[no crash that it lacks]:recording:_files' \
		'--no-kernel-errors[no oops or warning]' '--no-hung[no thread hung this long]:seconds' \
		'--no-downtime[no hole in the recording]' \
		'--no-leftovers[nothing outlived the command]' '*--rules[options from a file]:file:_files' \
		'*--expect-leak[excuse leaks]:glob' '*--expect-kernel[excuse kernel reports]:glob' \
		'--baseline[nothing grew]:recording:_files' '--tolerance[growth allowed]:percent' \
		'*--expect-crash[excuse a program]:glob' '--format[how to print]:format:(ktap junit json lava)' \
		'*:recording:_files' ;;
export)
	_arguments $common $filters $stretch {-o,--output}'[where to write]:file:_files' '*:recording:_files' ;;
ps)
	_arguments $common $filters $pids $stretch '--at[those alive then]:time' '--failed[those that ended badly]' \
		'--tree[who started whom]' '--long[arguments, stack and last words]' '--top[lines to show]:count' \
		'--sort[the order]:key:(start duration cpu wait rss read write)' '--json[print JSON]' '*:recording:_files' ;;
top)
	_arguments $common $pace $selection $source $stretch $by '--at[begin then]:time' '*:recording:_files' \
		'--top[lines to show]:count' \
		'--sort[what to rank by]:key:(cpu user system rss pss wait read write files voluntary involuntary)' ;;
mem)
	_arguments $common $selection $by '--per-process[a line for each process]' '--json[print JSON]' \
		'--sort[the order]:key:(pss uss rss vss swap count name)' ;;
maps)
	_arguments $common '--by[what to sum by]:key:(mapping perms file)' '--min[smallest mapping]:size' \
		'--anon[only those of no file]' '--diff[what grew]' '--top[lines to show]:count' \
		'--json[print JSON]' '*:smaps file or PID:_files' ;;
*)
	_arguments -s $common $pace $selection $source '--no-exits[live rows only]' \
		'--max-age[reuse readings this long]:seconds' '--no-smaps[RSS without PSS]' \
		'--read-budget[CPU for reading costly processes]:percent' \
		'--rows[which rows to write]:rows:(all changed exits failures)' \
		'--disk-limit[rotate, and keep at most]:size' \
		{-a,--all}'[the whole machine]' '--run-as[run the command as]:user:_users' \
		'--timeout[end the command after]:seconds' \
		{-o,--output}'[where to write]:file:_files' '--append[continue the file]' \
		{-x,--extended}'[extended columns]' '--cmdline[record arguments]' \
		'--stderr[record all last words]' '--stdout[from standard output too]' \
		'--no-stderr[record no last words]' '--no-stacks[take no stacks]' '--csv-only[no full recording]' \
		'--name[what Comm holds]:source:(comm argv0)' '--prometheus[metrics file]:file:_files' \
		'--ready-fd[descriptor to notify]:descriptor' {-q,--quiet}'[no progress or summary]' \
		'--list-columns[explain the columns]' '--snapshot[keep memory files]:folder:_files -/' \
		'--snapshot-every[seconds between snapshots]:seconds' '--snapshot-above[RSS threshold]:size' \
		'--snapshot-limit[disk space]:size' ;;
esac
