#compdef gossip-bpf
# `make docs` writes the lists from the program's option tables.

local -a specs commands=(
	# generated: zsh-commands
	'report:explain a recording'
	'check:pass or fail a recording, for CI'
	'export:write a recording as a timeline for Perfetto'
	'ps:list a recording'\''s processes, one line each'
	'top:rank processes, short-lived ones included\: live, or replayed'
	'mem:private, shared and proportional memory by program'
	'maps:one process'\''s memory by mapping'
	# end of generated
)
local command=$words[2] dashes=$words[(i)--]

if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
elif [[ $command == -* ]]; then
	command=
elif ((CURRENT == 2)); then
	_describe command commands
	return
else
	shift words
	((CURRENT--))
fi

case $command in
# generated: zsh-options
'')
	specs=(
		'*'{-i,--interval}'[seconds between samples (1); 0 is back to back]:S:'
		'*'{-n,--num-samples}'[samples to take (10), or '\''inf'\'']:N:'
		'*--no-exits[live rows only]'
		'*--max-age[reuse a reading of memory this long; implies -x. 0 reuses none]:S:'
		'*--read-budget[read costly processes less often, within this much CPU; implies -x]:PERCENT:'
		'*--no-smaps[RSS without PSS, for huge processes; implies -x]'
		'*'{-p,--pids}'[only these processes]:LIST:_pids'
		'*'{-f,--follow}'[with -p\: their descendants too]'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*'{-a,--all}'[record the whole machine, not only its tree]'
		'*--run-as[run it as this user]:USER:_users'
		'*--timeout[then sample where everyone is, and end its tree]:S:'
		'*'{-o,--output}'[output.csv; '\''-'\'' is stdout, and .gz compresses]:FILE:_files'
		'*--csv-only[write no full recording beside it]'
		'*--append[continue FILE]'
		'*--rows[which rows to write; all but the first imply -x]:value:(all changed exits failures)'
		'*--disk-limit[rotate FILE, and delete its oldest parts to stay within SIZE]:SIZE:'
		'*'{-x,--extended}'[one file, with parent, cause of death, peak memory and more]'
		'*--cmdline[add arguments; implies -x]'
		'*--stderr[keep all last words of all that end badly, unmasked; implies -x]'
		'*--stdout[as --stderr, with standard output too]'
		'*--no-stderr[keep no last words, even of a crash loop]'
		'*--no-stacks[take no stack of a crash]'
		'*--name[what Comm holds]:value:(comm argv0)'
		'*--prometheus[also keep metrics for node_exporter]:FILE:_files'
		'*--ready-fd[write a newline to N once recording has begun]:N:'
		'*'{-q,--quiet}'[no progress line or summary]'
		'*--list-columns[explain the CSV'\''s columns]'
		'*--snapshot[keep copies of smaps and its kin]:DIR:_files -/'
		'*--snapshot-every[seconds between them (60)]:S:'
		'*--snapshot-above[also as RSS passes SIZE, and each further quarter]:SIZE:'
		'*--snapshot-limit[disk space for them all (256M)]:SIZE:'
		'*--kthreads[kernel threads too]'
		'*--backend[auto takes the first of the others that works]:value:(auto bpf taskstats proc)'
		'*--debug[show libbpf'\''s and the verifier'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'report')
	specs=(
		'*--by[what a line of the table is (program)]:value:(program comm service user cgroup)'
		'*--top[list N lines, and N findings of each kind]:N:'
		'*--json[print JSON]'
		'*--html[write a page with charts]:FILE:_files'
		'*'{-p,--pids}'[only these processes]:LIST:_pids'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only from then on]:TIME:'
		'*--until[only up to then]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'check')
	specs=(
		'*--no-crashes[no process crashed]'
		'*--no-oom[none was OOM-killed]'
		'*--no-crash-loops[report finds no crash loop]'
		'*--no-leaks[report finds no leak of memory]'
		'*--no-leaks-of[nor of these\: files,processes,zombies,kernel; or all]:value:(all files processes zombies kernel)'
		'*--no-failures[none of these crashed, or exited with an error]:GLOB:'
		'*--no-new-crashes[no crash or kernel error that OLD does not have]:OLD:_files'
		'*--no-kernel-errors[the kernel logged no oops, WARN, stall or the like]'
		'*--no-downtime[the recorder never stopped, and the machine never rebooted]'
		'*--no-hung[no thread was in uninterruptible sleep that long]:SECONDS:'
		'*--no-leftovers[no process of the wrapped command outlived it]'
		'*--max-rss[no process peaked above SIZE]:\[GLOB=\]SIZE:'
		'*--max-pss[likewise, in PSS]:\[GLOB=\]SIZE:'
		'*--max-cpu[together they used no more]:\[GLOB=\]SECONDS:'
		'*--baseline[no program'\''s CPU time or peak RSS grew]:FILE:_files'
		'*--expect-crash[excuse a program'\''s crashes, or those by that signal]:GLOB\[\:SIG\]:'
		'*--expect-leak[excuse a program'\''s leaks]:GLOB:'
		'*--expect-kernel[excuse kernel reports, such as '\''WARNING in foo'\'']:GLOB:'
		'*--tolerance[growth that --baseline allows (10)]:PERCENT:'
		'*--rules[read more of all these options, one a line]:FILE:_files'
		'*--format[how to print the result]:value:(ktap junit json lava)'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only from then on]:TIME:'
		'*--until[only up to then]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'export')
	specs=(
		'*'{-o,--output}'[where to write it (standard output)]:FILE:_files'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only from then on]:TIME:'
		'*--until[only up to then]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'ps')
	specs=(
		'*--tree[show who started whom]'
		'*--long[add the arguments, stack and last words]'
		'*--sort[the order of the lines (start)]:value:(start duration cpu wait rss read write)'
		'*--top[only the first N lines (inf)]:N:'
		'*--json[print JSON]'
		'*--at[only those alive at that moment]:TIME:'
		'*--failed[only those that ended badly]'
		'*'{-p,--pids}'[only these processes]:LIST:_pids'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only from then on]:TIME:'
		'*--until[only up to then]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'top')
	specs=(
		'*'{-i,--interval}'[seconds between screens (1)]:S:'
		'*'{-n,--num-samples}'[screens to show (inf)]:N:'
		'*--top[lines in each list (what fits, or 20)]:N:'
		'*--sort[what to rank by (cpu)]:value:(cpu user system rss pss wait read write files voluntary involuntary)'
		'*--by[a line for each of these]:value:(program comm service user cgroup)'
		'*'{-p,--pids}'[only these processes]:LIST:_pids'
		'*'{-f,--follow}'[with -p\: their descendants too]'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--at[begin at that moment]:TIME:'
		'*--since[only from then on]:TIME:'
		'*--until[only up to then]:TIME:'
		'*--kthreads[kernel threads too]'
		'*--backend[auto takes the first of the others that works]:value:(auto bpf taskstats proc)'
		'*--debug[show libbpf'\''s and the verifier'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'mem')
	specs=(
		'*--by[a line for each of these (comm)]:value:(program comm service user cgroup)'
		'*--per-process[a line for each process]'
		'*--sort[the order (pss)]:value:(pss uss rss vss swap count name)'
		'*--json[print JSON]'
		'*'{-p,--pids}'[only these processes]:LIST:_pids'
		'*'{-f,--follow}'[with -p\: their descendants too]'
		'*--comm[only those with this Comm or Program]:GLOB:'
		'*--service[only those of this unit or container]:GLOB:'
		'*--user[only this user'\''s]:USER:_users'
		'*--cgroup[only those in or below this cgroup]:PATH:_files -/ -W /sys/fs/cgroup'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'maps')
	specs=(
		'*--by[what to sum by]:value:(mapping perms file)'
		'*--min[only mappings at least this large]:SIZE:'
		'*--anon[only those that belong to no file]'
		'*--diff[what grew from OLD to NEW]'
		'*--top[lines in each list (40), or '\''inf'\'']:N:'
		'*--json[print JSON]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
# end of generated
esac
_arguments -s $specs
