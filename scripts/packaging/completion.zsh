#compdef gossip-bpf
# `make docs` writes the lists from the program's option tables.

local -a specs commands=(
	# generated: zsh-commands
	'report:explain a recording'
	'check:pass or fail a recording, for CI'
	'diff:say what changed between two recordings'
	'export:write a timeline, tables for SQL, or a part of a recording'
	'ps:list a recording'\''s processes, one line each'
	'top:rank processes, short-lived ones included\: live, or replayed'
	'stack:where each thread of a running process is'
	'leak:which calls take the memory that it does not give back'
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
		'*--no-exits[do not watch exits; write only rows of live processes]'
		'*--max-age[reuse memory readings for up to S seconds; above 0, implies -x]:S:'
		'*--read-budget[limit reading memory to PERCENT of one CPU; implies -x]:PERCENT:'
		'*--no-smaps[read RSS but not PSS, which is slow for huge processes; implies -x]'
		'*'{-p,--pids}'[only processes with these PIDs]:LIST:_pids'
		'*'{-f,--follow}'[include the descendants of the processes that -p names]'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*'{-a,--all}'[record the whole machine, not only COMMAND and its descendants]'
		'*--run-as[run COMMAND as USER]:USER:_users'
		'*--timeout[after S seconds, take a sample and kill COMMAND and descendants]:S:'
		'*'{-o,--output}'[where to write (output.csv); '\''-'\'' is stdout, and .gz compresses]:FILE:_files'
		'*--csv-only[write only the 26-column CSV, without the full recording]'
		'*--append[append to the output file]'
		'*--rows[which rows to write; any choice but '\''all'\'' implies -x]:value:(all changed exits failures)'
		'*--disk-limit[rotate the output, deleting the oldest parts to stay within SIZE]:SIZE:'
		'*'{-x,--extended}'[write one file, with parent, cause of death, peak memory and more]'
		'*--cmdline[record each process'\''s arguments; implies -x]'
		'*--stderr[keep the last stderr of every bad exit, unmasked; implies -x]'
		'*--stdout[like --stderr, but keep standard output too; implies -x]'
		'*--no-stderr[keep no standard error, even of a crash loop]'
		'*--no-stacks[take no stack traces of crashes]'
		'*--trace-leaks[find the call behind each leak; costs that process up to 0.5 s of CPU]'
		'*--name[what the Comm column holds]:value:(comm argv0)'
		'*--prometheus[also keep metrics in FILE, for node_exporter]:FILE:_files'
		'*--ready-fd[write a newline to descriptor N once recording has begun]:N:'
		'*'{-q,--quiet}'[print no progress line or summary]'
		'*--list-columns[explain the CSV'\''s columns]'
		'*--snapshot[keep copies of each process'\''s smaps, maps and status in DIR]:DIR:_files -/'
		'*--snapshot-every[seconds between snapshots (60)]:S:'
		'*--snapshot-above[also snapshot when RSS passes SIZE, and at each quarter more]:SIZE:'
		'*--snapshot-limit[disk space for all snapshots (256M)]:SIZE:'
		'*--kthreads[include kernel threads; when recording, implies -x]'
		'*--backend[how to collect; auto tries bpf, then taskstats, then proc]:value:(auto bpf taskstats proc)'
		'*--debug[show libbpf'\''s and the verifier'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'report')
	specs=(
		'*--by[what to group the table'\''s processes by (program)]:value:(program comm service user cgroup thread host)'
		'*--top[list N lines, and N findings of each kind]:N:'
		'*--json[print JSON]'
		'*--html[write an HTML page with charts to FILE]:FILE:_files'
		'*--redact[leave out arguments, last words, users'\'' names, folders and the host'\''s name]'
		'*'{-p,--pids}'[only processes with these PIDs]:LIST:_pids'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'check')
	specs=(
		'*--no-crashes[no process crashed]'
		'*--no-oom[no process was OOM-killed]'
		'*--no-crash-loops[no program was in a crash loop]'
		'*--no-leaks[no process leaked memory]'
		'*--no-leaks-of[no leak of KINDS\: files,processes,zombies,tmpfs,kernel; or all]:value:(all memory files processes zombies tmpfs kernel kernel kernel)'
		'*--no-failures[no process that matches GLOB crashed or exited with an error]:GLOB:'
		'*--no-new-crashes[no crash or kernel error that the recording OLD does not have]:OLD:_files'
		'*--no-kernel-errors[the kernel logged no oops, WARN, stall or the like]'
		'*--no-downtime[the recorder never stopped, and the machine never rebooted]'
		'*--no-hung[no thread was in uninterruptible sleep for SECONDS]:SECONDS:'
		'*--no-deadlocks[no threads waited for each other'\''s mutexes]'
		'*--no-limits-hit[no cgroup'\''s limit, limit of open files or full disk held anything back]'
		'*--no-leftovers[no process of the wrapped command outlived it]'
		'*--max-rss[no process'\''s RSS peaked above SIZE]:\[GLOB=\]SIZE:'
		'*--max-pss[no process'\''s PSS peaked above SIZE]:\[GLOB=\]SIZE:'
		'*--max-cpu[the processes together used at most SECONDS of CPU time]:\[GLOB=\]SECONDS:'
		'*--baseline[no program'\''s CPU time or peak RSS grew since the recording FILE]:FILE:_files'
		'*--expect-crash[excuse a program'\''s crashes, or only its crashes by signal SIG]:GLOB\[\:SIG\]:'
		'*--expect-leak[excuse a program'\''s leaks]:GLOB:'
		'*--expect-kernel[excuse kernel reports, such as '\''WARNING in foo'\'']:GLOB:'
		'*--tolerance[percentage of growth that --baseline allows (10)]:PERCENT:'
		'*--rules[read rules and other options from FILE, one a line]:FILE:_files'
		'*--format[how to print the result]:value:(ktap junit json lava)'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'diff')
	specs=(
		'*--top[list N changes, and N programs that came or went (20)]:N:'
		'*--json[print JSON]'
		'*--html[write an HTML page with both drawn together to FILE]:FILE:_files'
		'*--redact[leave out arguments, last words, users'\'' names, folders and the host'\''s name]'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*--at[OLD up to TIME, and NEW from TIME on]:TIME:'
		'*--old-since[--since for OLD alone]:TIME:'
		'*--old-until[--until for OLD alone]:TIME:'
		'*--new-since[--since for NEW alone]:TIME:'
		'*--new-until[--until for NEW alone]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'export')
	specs=(
		'*--format[what to write (trace)]:value:(trace tables recording)'
		'*'{-o,--output}'[where to write (standard output); for tables, a folder]:FILE:_files'
		'*--redact[leave out arguments, last words, users'\'' names, folders and the host'\''s name]'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'ps')
	specs=(
		'*--tree[show each process under its parent]'
		'*--long[add each process'\''s arguments, stack and last standard error]'
		'*--sort[what to sort the lines by (start)]:value:(start duration cpu wait rss read write)'
		'*--top[only the first N lines (inf)]:N:'
		'*--json[print JSON]'
		'*--at[only processes that were alive at TIME]:TIME:'
		'*--failed[only processes that ended badly]'
		'*'{-p,--pids}'[only processes with these PIDs]:LIST:_pids'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'top')
	specs=(
		'*'{-i,--interval}'[seconds between screens (1)]:S:'
		'*'{-n,--num-samples}'[screens to show (inf)]:N:'
		'*--top[lines in each list (what fits, or 20)]:N:'
		'*--sort[what to rank the lines by (cpu)]:value:(cpu user system rss pss wait read write files voluntary involuntary)'
		'*--by[what to group the processes by]:value:(program comm service user cgroup thread)'
		'*'{-p,--pids}'[only processes with these PIDs]:LIST:_pids'
		'*'{-f,--follow}'[include the descendants of the processes that -p names]'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*--at[begin the replay at TIME]:TIME:'
		'*--since[only the part of the recording from TIME on]:TIME:'
		'*--until[only the part of the recording up to TIME]:TIME:'
		'*--kthreads[include kernel threads; when recording, implies -x]'
		'*--backend[how to collect; auto tries bpf, then taskstats, then proc]:value:(auto bpf taskstats proc)'
		'*--debug[show libbpf'\''s and the verifier'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
'stack')
	specs=(
		'*--for[how long to sample running threads (0.3)]:SECONDS:'
		'*--json[print JSON]'
		'*--debug[print libbpf'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'leak')
	specs=(
		'*--for[how long to watch the allocator (10)]:SECONDS:'
		'*--json[print JSON]'
		'*--debug[print libbpf'\''s messages]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'mem')
	specs=(
		'*--by[what to group the processes by (comm)]:value:(program comm service user cgroup)'
		'*--per-process[print a line for each process]'
		'*--sort[what to sort the lines by (pss)]:value:(pss uss rss vss swap count name)'
		'*--json[print JSON]'
		'*'{-p,--pids}'[only processes with these PIDs]:LIST:_pids'
		'*'{-f,--follow}'[include the descendants of the processes that -p names]'
		'*--comm[only processes whose Comm or Program matches GLOB]:GLOB:'
		'*--service[only processes of a unit or container that matches GLOB]:GLOB:'
		'*--user[only processes of USER]:USER:_users'
		'*--cgroup[only processes in or below the cgroup PATH]:PATH:_files -/ -W /sys/fs/cgroup'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
	) ;;
'maps')
	specs=(
		'*--by[sum the mappings by permissions or by file, or list each]:value:(mapping perms file)'
		'*--min[only mappings at least this large]:SIZE:'
		'*--anon[only anonymous mappings, which belong to no file]'
		'*--diff[show what grew from OLD to NEW]'
		'*--top[lines in each list (40), or '\''inf'\'']:N:'
		'*--json[print JSON]'
		'*'{-h,--help}'[print this help]'
		'*'{-v,--version}'[print the version]'
		'*:file:_files'
	) ;;
# end of generated
esac
_arguments -s $specs
