#!/usr/bin/env bats
# The recorder's command line.
load ../lib/common

# refused TEXT ARG...
refused() {
	echo precious >output.csv
	run -1 --separate-stderr gossip-bpf "${@:2}"
	# shellcheck disable=SC2154 # `run` sets it
	holds "$stderr" "$1"
	same "$output" ''
	same "$(cat output.csv)" precious
}

@test "-h and -v print to standard output" {
	holds "$(gossip-bpf -h)" 'Usage: gossip-bpf*--num-samples'
	holds "$(gossip-bpf --version)" 'gossip-bpf [0-9]'
	run -1 bash -c 'gossip-bpf -h >/dev/full'
}

@test "a bad value is named, and no file is touched" {
	refused "'junk'" -p junk
	refused "'12abc'" -p 12abc
	refused "'0'" -p 0
	refused "''" -p ''
	refused "'99999999999'" -p 99999999999
	refused "'-1'" -n -1
	refused "'1.5'" -n 1.5
	refused "'-1'" -i -1
	refused "'nan'" -i nan
	refused "'1e400'" -i 1e400
	refused "'ebpf'*auto|bpf|taskstats|proc" --backend ebpf
	refused '-n needs a value' -n
	refused "'--bogus'" --bogus
	refused '--ready-fd 77' --ready-fd 77
}

@test "stray words get a hint to quote" {
	refused "'2'*quote*pidof" -p 1 2
}

@test "a value in a message cannot drive the terminal" {
	refused '\\x1b' -p $'\e[2J'
}

@test "every spelling of a PID list works, on both back ends" {
	start one
	start two
	start three
	for list in '%s,%s' '%s, %s' '%s %s' '%s,%s,'; do
		for backend in bpf proc; do
			# shellcheck disable=SC2059
			gossip-bpf -qn 1 --backend $backend -p "$(printf "$list" "$(<one.pid)" "$(<two.pid)")"
			open_recording output.csv
			same "$(query 'SELECT Comm FROM rows ORDER BY Comm')" $'one\ntwo'
		done
	done
}

@test "a PID that does not exist, or cannot be read, is named in a warning" {
	run -0 gossip-bpf -qn 1 -p "4194303,$$"
	holds "$output" 'warning: PID 4194303'
	start secret
	run -0 as_nobody gossip-bpf -qn 1 --backend proc -o - -p "$(<secret.pid)"
	holds "$output" "warning: cannot read the memory of PID $(<secret.pid)"
}
