#!/usr/bin/env bats
# What docs/hacking.md promises of a new column and a new kind of row, tried on a copy of the source.
# shellcheck disable=SC2154 # start_recorder sets $recorder
load ../lib/common

# add_before PATTERN FILE TEXT
add_before() {
	sed -i "0,/$1/s//$3\\n&/" "copy/src/$2"
}

# set_toys LINE...
set_toys() {
	printf '%s\n' "$@" >toys.new
	mv toys.new toys
}

# bats test_tags=slow
@test "a kind of resource with a column of its own takes five files, and reaches every output" {
	mkdir copy
	cp -r "$ROOT"/{Makefile,bpf,src,vmlinux,scripts,tests} copy
	add_before '^#undef COUNT' model/columns.def 'TEXT("Toy_Name", toy_name, "Which toy")'
	add_before '^#undef BEGIN' model/measures.def 'BEGIN_MEASURES(toy_measure_id, toy_measures) \
		MEASURE(TOY_READ, COUNTER(read_bytes, BYTES), .key = "read_bytes", .title = "reads", \
		.metric = "read_bytes_total", .help = "Read.") END_MEASURES(TOY_MEASURES)'
	add_before '^#undef' model/row_kinds.def \
		'ROW_KIND(ROW_TOY, "toy", ROLE_ENTITY, MEASURES(toy_measures), NAMED_BY(toy_name), .json_key = "toys")'
	sed -i 's/^extern const struct resource_reader /&toy_reader, /; s/&machine_reader,/& \&toy_reader,/' \
		copy/src/collect/resources/readers.c
	cp "$ROOT/tests/extend/toys.c" copy/src/collect/resources
	same "$(diff -rq "$ROOT/src" copy/src | wc -l)" 5
	env -u MAKEFLAGS make -s -C copy -j2 MINIMAL=1 CFLAGS=-O0 BUILD=build
	PATH=$PWD/copy/build:$PATH

	set_toys 'busy 1000' 'idle 7' 'brief 50'
	start_recorder out.csv --rows changed --prometheus out.prom
	await_sample
	set_toys 'busy 5000' 'idle 7'
	await_sample
	stop_recorder
	open_recording out.csv
	same "$(query "SELECT Event, Toy_Name, count(*) FROM rows WHERE Toy_Name > '' GROUP BY 1, 2" | paste -sd ,)" \
		'gone brief 1,toy brief 1,toy busy 2,toy idle 1'

	same "$(gossip-bpf report --json out.csv | jq -c '[.caveats, (.toys | map([.name, .read_bytes]))]')" \
		'[[],[["busy",4000],["idle",0],["brief",0]]]'
	same "$(gossip-bpf report --json --since -0.15 out.csv | jq -c '.toys | map(.name)')" '["busy","idle"]'
	holds "$(gossip-bpf export out.csv)" 'reads of busy'
	same "$(grep ^gossip_toy out.prom | paste -sd ,)" \
		'gossip_toy_read_bytes_total{name="busy"} 5000,gossip_toy_read_bytes_total{name="idle"} 7'
	holds "$(gossip-bpf --list-columns)" 'Toy_Name *Which toy'
}
