#!/usr/bin/env bats
# A real JVM: its Java frames at a crash, and its threads' names.
# bats file_tags=slow
# shellcheck disable=SC2154 # `run` sets $output
load ../lib/common

setup_file() {
	local home

	cd "$BATS_FILE_TMPDIR" || return
	home=$(dirname "$(dirname "$(realpath "$(command -v javac)")")")
	cat >Shop.java <<-'EOF'
		public class Shop {
			static native int decode();
			static volatile long total;
			static int checkout() { return decode() + 1; }
			public static void main(String[] arguments) {
				if (arguments.length == 0) {
					new Thread(() -> { for (;;) total++; }, "price-cache").start();
					System.out.println(ProcessHandle.current().pid());
					return;
				}
				System.load(arguments[0]);
				checkout();
			}
		}
	EOF
	echo '#include <jni.h>
		jint Java_Shop_decode(JNIEnv *env, jclass shop) { return *(volatile jint *)0; }' >shop.c
	javac Shop.java
	gcc -O1 -g -shared -fPIC -I"$home/include" -I"$home/include/linux" shop.c -o libshop.so
}

# crash [JVM-OPTION...]
crash() {
	SECRET=hunter2 gossip-bpf -x --backend bpf -- java "$@" -cp "$BATS_FILE_TMPDIR" Shop "$BATS_FILE_TMPDIR/libshop.so" \
		>/dev/null 2>summary || true
}

@test "a fault in JNI code has the Java frames, wherever the report went, and nothing else of it" {
	mkdir logs
	for option in -Dnone -XX:ErrorFile=logs/jvm-%p.txt "-XX:ErrorFile=$PWD/logs/jvm.txt" -XX:-CreateCoredumpOnCrash; do
		crash "$option"
		holds "$(<summary)" 'in Java_Shop_decode (shop.c:2) < Shop.decode < Shop.checkout < Shop.main'
	done
	grep -q Shop.checkout logs/jvm-*.txt
	lacks "$(<output.csv)" hunter2
	same "$(gossip-bpf report --json output.csv | jq -c '[.crashes[0].stack[:3][].kind]')" '["native","java","java"]'
}

@test "a report that an earlier life has left is not taken" {
	crash -XX:ErrorFile=old.log
	mkdir again && cd again
	# The same PID as before, and a JVM that writes no report of its own.
	pid=$(sed -n 's/.* pid=\([0-9]*\),.*/\1/p' ../old.log | head -n 1)
	sed "s/ pid=$pid,/ pid=1,/" ../old.log >hs_err_pid1.log
	sleep 0.1
	gossip-bpf -x --backend bpf -- unshare --pid --fork --mount-proc java -XX:+ErrorFileToStdout -cp "$BATS_FILE_TMPDIR" \
		Shop "$BATS_FILE_TMPDIR/libshop.so" >/dev/null 2>summary || true
	holds "$(<summary)" Java_Shop_decode
	lacks "$(<summary)" Shop.checkout
}

@test "a JVM's spinning thread is named, and its idle pools are no deadlock" {
	java -cp "$BATS_FILE_TMPDIR" Shop >java.pid 3>&- &
	eventually has_lines java.pid 1
	gossip-bpf stack --json "$(<java.pid)" >seen
	same "$(jq -c '[(.threads | max_by(.cpu_percent).name), .deadlocks]' seen)" '["price-cache",[]]'
	holds "$(gossip-bpf top --by thread --backend bpf -p "$(<java.pid)" -i 0.3 -n 1)" 'price-cache  Shop'
}
