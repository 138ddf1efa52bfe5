#!/usr/bin/env bats
# --stderr.
# shellcheck disable=SC2016,SC2154 # scripts for other shells; `run` sets $output
load ../lib/common

# dies_saying CODE: Python, with say() for one write to descriptor 2, which then exits with 1.
dies_saying() {
	gossip-bpf -q --backend bpf --stderr -- /usr/bin/python3 -c "
import os, time
def say(text): os.write(2, text.encode())
$1
os._exit(1)" 2>truth || true
	gossip-bpf export output.csv | jq -j '.traceEvents[].args.stderr // empty' >said
}

@test "it is the last 2,048 bytes, of descriptor 2 alone" {
	dies_saying 'print("not this", flush=True)
for i in range(400): say(f"line {i}\n")
time.sleep(0.5)
os.writev(2, [b"the ", b"", b"end\n"])'
	cmp said <(tail -c 2048 truth)
}

@test "of a longer final burst it is the beginning and the end" {
	for burst in 'for i in range(900): say(f"{i} ")' 'say("".join(f"{i} " for i in range(900)))'; do
		dies_saying "say('long ago')
time.sleep(0.5)
$burst"
		holds "^$(<said)$" '^0 1 2 3 *[[]...]* 898 899 $'
		same "$(wc -c <said)" 2048
	done
}

@test "wherever the descriptor leads, and only for those that end badly" {
	gossip-bpf -q --backend bpf --stderr -- sh -c 'ls no-file 2>/dev/null; ls no-file 2>&1 | cat >log
		ls no-file 2>/dev/full; /usr/bin/python3 -c "import os; os.write(2, b\"well\")"' 2>/dev/null
	open_recording output.csv
	same "$(query "SELECT count(Stderr), sum(Stderr LIKE 'ls: %no-file%') FROM exits")" '3 3'
}

@test "--no-stderr keeps none, which the summary says of a loop; and what holds it is private" {
	loop='for _ in 1 2 3 4 5; do /usr/bin/python3 -c "{}[\"hunter2\"]" 2>/dev/null; done; :'
	run -0 gossip-bpf -x --no-stderr --backend bpf -- sh -c "$loop"
	holds "$output" '5 runs*--stderr'
	run ! grep hunter2 output.csv
	run -0 gossip-bpf --stderr --backend bpf --prometheus metrics -- sh -c "$loop"
	holds "$output" "5 runs*last words: KeyError: 'hunter2'"
	lacks "$output" --stderr
	run -1 grep hunter2 metrics
	gossip-bpf report output.csv --html page --json >json
	gossip-bpf export output.csv -o trace
	same "$(stat -c %a output.csv page json trace | uniq)" 600
	same "$(jq -r '.crash_loops[0].message' json)" "KeyError: 'hunter2'"$'\n''File "<string>", line 1, in <module>'
}

@test "last words and names stay text in every output" {
	printf 'void f(void) __asm__("\\"<b>,f\\""); void f(void) { __builtin_trap(); } int main(void) { f(); }' |
		gcc -xc - -o $'=a\e[2J | b'
	run -0 gossip-bpf --stderr --backend bpf -- sh -c './=a*; /usr/bin/python3 -c "
import os
os.write(2, b\"=1+1 \xff\x07<script>, \\\"x\\\"\nok 1 forged error <i>\"); os.abort()" 2>/dev/null; :'
	lacks "$output" $'\e'
	open_recording output.csv
	holds "$(query 'SELECT Stderr FROM exits')" '\\x3d1+1 \\xff\\x07<script>, "x"\\x0a'
	lacks "$(gossip-bpf report output.csv --html - | sed '/^<script>/,$d')" '@(<script>|<b>,|<i>)'
	run -1 gossip-bpf check output.csv --no-crashes
	same "$(grep -cv '^#' <<<"$output")" 3
	same "$(gossip-bpf report --json output.csv | jq -c '.crashes[] | select(.comm != "python3").stack[0] | [.function, .module]')" \
		'["<b>,f","=a\u001b[2J ? b"]'
}
