#!/usr/bin/env bats
# Everyday work, in which there is nothing to find.
load corpus

setup_file() {
	make_tree
}

# is_healthy NAME COMMAND...: it succeeds, and the summary has no loop, failure, leak, deadlock or limit.
is_healthy() {
	gossip-bpf --rows changed --backend bpf -i 0.2 -- env -u MAKEFLAGS -u WERROR "${@:2}" >log 2>&1 3>&- ||
		{ tail -n 30 log && false; }
	keep "healthy-$1" output.csv
	summary=$(sed -n '/Recorded [0-9]* samples/,$p' log)
	holds "$summary" 'No crash loops'
	lacks "$summary" '@([Ll]eaks:|stayed down|Limits reached:|Deadlocks:)'
}

@test "this project's build and its unit tests" {
	is_healthy build make -C "$ROOT" -j2 BUILD="$PWD/build" all test-unit
}

@test "an autoconf configure, most of whose probes fail" {
	cat >configure.ac <<-'EOF'
		AC_INIT([probe], [1])
		AC_PROG_CC
		AC_USE_SYSTEM_EXTENSIONS
		AC_CHECK_HEADERS([windows.h sys/event.h libproc.h ifaddrs.h sys/filio.h port.h os2.h])
		AC_CHECK_FUNCS([kqueue pledge strlcpy getpeereid setproctitle sysctlbyname issetugid])
		AC_SEARCH_LIBS([kvm_open], [kvm socket nsl bsd sun])
		AC_CHECK_SIZEOF([long])
		AC_FUNC_FORK
		AC_OUTPUT
	EOF
	is_healthy configure sh -c 'autoconf && ./configure'
}

@test "a Linux tinyconfig build without pahole" {
	tar -xf "$LINUX_SOURCE" --strip-components 1 --one-top-level=linux
	is_healthy linux make -C linux -j2 PAHOLE=no-pahole-here tinyconfig all
}

@test "an npm build" {
	mkdir app
	cp -r "$NPM_APP/." app
	echo '<script type="module" src="/main.ts"></script>' >app/index.html
	echo 'import * as ts from "typescript"; document.title = ts.version;' >app/main.ts
	(cd app && npm pkg set scripts.build='tsc --noEmit --skipLibCheck main.ts && vite build')
	is_healthy npm npm --prefix app run build
}

@test "git gc" {
	git init -q repository
	cp -r "$TREE/usr/lib/python3.11" "$TREE/usr/include" repository
	git -C repository add .
	git -C repository -c gc.auto=0 -c user.name=test -c user.email=test@example.org commit -qm all
	is_healthy git git -C repository gc --aggressive
}

@test "dpkg -i" {
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$TREE/usr/sbin/policy-rc.d"
	is_healthy dpkg "${IN_TREE[@]}" 'cd /var/cache/apt/archives
		dpkg -i apache2*.deb ca-certificates*.deb python3*.deb systemd*.deb openjdk*.deb'
}

# shellcheck disable=SC2016
REQUESTS='until curl -so /dev/null http://127.0.0.1/; do sleep 0.1; done
	for _ in $(seq 300); do curl -fso /dev/null http://127.0.0.1/; sleep 0.02; done
	kill $!; wait'

@test "gunicorn, which recycles its workers" {
	is_healthy gunicorn "${IN_TREE[@]}" "gunicorn -b 127.0.0.1:80 -w 3 --max-requests 10 healthy & $REQUESTS"
}

# at_rest NAME: see services/rest.
at_rest() {
	is_healthy "$1" "${IN_TREE[@]}" "./rest $1"
}

@test "servers that are reloaded, and that retire idle workers" {
	at_rest reloads
}

@test "servers that fork for each client, most of whom they turn away" {
	at_rest forks
}

@test "jobs as cron runs them, with their polls and pools" {
	at_rest jobs
}

@test "Apache's prefork, which does too" {
	"${IN_TREE[@]}" 'a2dismod -q mpm_event && a2enmod -q mpm_prefork'
	is_healthy apache "${IN_TREE[@]}" "set +e; . /etc/apache2/envvars; mkdir -p \$APACHE_RUN_DIR
		setsid apache2 -DFOREGROUND -c 'MaxConnectionsPerChild 10' & $REQUESTS"
}
