#!/usr/bin/env bats
# Installing, the manual, the completions, the service and the packages.
load ../lib/common

PACKAGING=$ROOT/scripts/packaging

in_source() {
	env -u MAKEFLAGS make -s -C "$ROOT" -j2 BUILD="$BUILD" "$@"
}

options_of() {
	gossip-bpf ${1:+"$1"} --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*' | sort
}

# does_the_main_job COMMAND...
does_the_main_job() {
	run -0 "$@" --backend bpf -i 0.1 -- workload repeat 20 0 name worker segv
	holds "$output" 'worker: 20 runs*SIGSEGV at workload'
}

@test "every option is in the manual, the docs and both completions" {
	# shellcheck source=scripts/packaging/completion.bash
	source "$PACKAGING/completion.bash"
	mandoc -Tascii "$PACKAGING/gossip-bpf.1" | sed 's/.\x08//g' >manual.txt
	for command in '' report check export ps top mem maps; do
		read -ra COMP_WORDS <<<"gossip-bpf $command --"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_gossip_bpf || true
		same "$(printf '%s\n' "${COMPREPLY[@]}" | sort)" "$(options_of "$command")"

		# The completion function, with zsh's own parser replaced by one that lists what it is given.
		same "$(zsh -fc '_arguments() { print -l -- "$@"; }; complete() { source $1; }
			words=(gossip-bpf $2 --x); CURRENT=$#words; complete $1' zsh "$PACKAGING/completion.zsh" "$command" |
			grep -oE -- '--[a-z-]+\[' | tr -d '[' | sort)" "$(options_of "$command")"

		for option in $(options_of "$command"); do
			grep -qE -- "$option( |$)" manual.txt || same "$option" 'in the manual page'
			grep -rqE -- "${option}[\` ]" "$ROOT/docs" || same "$option" 'in the docs'
		done
	done
	mandoc -Tlint -Wwarning "$PACKAGING/gossip-bpf.1"
}

@test "install and uninstall honour PREFIX and DESTDIR, and enable nothing" {
	in_source install DESTDIR="$PWD/stage" PREFIX=/opt/g
	same "$(find stage ! -type d | wc -l) $(find stage ! -type d ! -path 'stage/opt/g/*')" '9 '
	grep -q '^ExecStart=/opt/g/bin/gossip-bpf ' stage/opt/g/lib/systemd/system/gossip-bpf.service
	in_source uninstall DESTDIR="$PWD/stage" PREFIX=/opt/g
	same "$(find stage ! -type d)" ''
}

@test "the unit verifies; its command records with its capabilities, and logrotate rotates it" {
	in_source install PREFIX="$PWD/prefix"
	unit=$PWD/prefix/lib/systemd/system/gossip-bpf.service
	same "$(systemd-analyze verify --man=no "$unit" 2>&1)" ''

	mkdir -m 750 logs
	sed -i "s|/var/log/gossip-bpf|$PWD/logs|" "$unit" prefix/etc/logrotate.d/gossip-bpf
	capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' "$unit" | sed 's/ *CAP_/,+/g' | tr '[:upper:]' '[:lower:]')
	workload name other user 4321 0 ready /dev/null pause 3>&- &
	echo $! >other.pid
	OPTIONS='--interval 0.1' setpriv --no-new-privs --bounding-set "-all$capabilities" \
		sh -c "exec $(sed -n 's/^ExecStart=//p' "$unit")" 3>&- &
	service=$!
	eventually zgrep -qs ,other, logs/recording.csv.gz
	workload repeat 3 0 name worker segv

	sed -i "s|systemctl .*|kill -USR1 $service|" prefix/etc/logrotate.d/gossip-bpf
	logrotate --force --state state prefix/etc/logrotate.d/gossip-bpf
	eventually test -s logs/recording.csv.gz
	workload repeat 3 0 name worker segv
	kill -TERM $service
	wait $service
	same "$(gossip-bpf report --json logs/* | jq -c '[.crash_loops[0].exits, .lost, .whole_kernel_log,
		(.programs[] | select(.comm == "other") | .peak_pss_kb > 0)]')" '[6,0,true,true]'
}

@test "one command turns the always-on setting on; it verifies, and records a crash with its stack" {
	in_source install PREFIX="$PWD/prefix"
	mkdir -p units bin logs
	cp prefix/lib/systemd/system/gossip-bpf.service units
	printf '#!/bin/sh\necho "$*" >>calls\n' >bin/systemctl
	chmod +x bin/systemctl
	always_on() {
		PATH=$PWD/bin:$PATH unshare --mount sh -c \
			"mount --bind units /etc/systemd/system && prefix/share/gossip-bpf/always-on $1"
	}
	always_on on
	same "$(xargs <calls)" 'daemon-reload enable gossip-bpf restart gossip-bpf'
	same "$(systemd-analyze verify --man=no "$PWD/units/gossip-bpf.service" 2>&1)" ''

	command=$(sed -n 's|/var/log/gossip-bpf-always-on|logs|; s/^ExecStart=\(.\)/\1/p' units/*.d/always-on.conf)
	OPTIONS='--interval 0.1' sh -c "exec $command" 3>&- &
	service=$!
	eventually zgrep -qs ,machine, logs/recording.csv.gz
	workload repeat 6 0 name worker segv
	kill -TERM $service
	wait $service
	holds "$(gossip-bpf report logs/*)" 'worker: 6 runs*SIGSEGV at workload'

	always_on off
	same "$(find units -name always-on.conf)" ''
}

@test "the .deb passes lintian, and once installed does the main job" {
	in_source deb
	deb=$(echo "$BUILD"/gossip-bpf_*.deb)
	lintian --allow-root --fail-on error "$deb"

	# Into overlays, which vanish with the namespace.
	cat >installed <<-EOF
		mkdir -p layers && mount -t tmpfs none layers
		for top in usr etc var; do
			mkdir layers/\$top layers/\$top.work
			mount -t overlay -o lowerdir=/\$top,upperdir=layers/\$top,workdir=layers/\$top.work none /\$top
		done
		dpkg --no-triggers -i $deb
		test -z "\$(find /etc/systemd -name 'gossip*')"
		/usr/bin/gossip-bpf "\$@"
	EOF
	does_the_main_job unshare --mount sh -e installed
}

@test "the archives have checksums, notices and static binaries" {
	in_source dist
	(cd "$BUILD/dist" && sha256sum --quiet -c SHA256SUMS)
	for arch in x86_64 aarch64; do
		tar -xf "$BUILD"/dist/*-$arch.tar.gz
		ls ./*-$arch/{LICENSE,NOTICE,source.tar.gz,licenses/{glibc,libelf,libbpf,zlib1g,uthash,LGPL-2.1}}
		lacks "$(readelf -l ./*-$arch/gossip-bpf)" INTERP
	done
	does_the_main_job ./*-"$(uname -m)"/gossip-bpf
}

# bats test_tags=full
@test "a clone, built with the README's command, does the main job" {
	git -c safe.directory='*' clone -q "file://$ROOT" clone
	(cd clone && env -u MAKEFLAGS -u BUILD sh -c "$(grep -m 1 '^scripts/setup && make' README.md) -n 1")
	[ -s clone/output.csv ]
	does_the_main_job clone/build/gossip-bpf
}
