// SPDX-License-Identifier: MIT
#include "fuzz.h"

#include "procfs/cgroup.h"
#include "procfs/counters.h"
#include "procfs/devices.h"
#include "procfs/kmsg.h"
#include "procfs/mounts.h"
#include "procfs/rollup.h"
#include "procfs/stat.h"

static void check_report(void *context, const struct kernel_report *report)
{
	assert(report->kind < REPORT_KINDS && !strchr(report->function, ' '));
}

/* The parser is kept, since it is slow to make. */
static void parse_log(char *text)
{
	static struct kmsg_parser parser;
	struct kmsg_record record;

	for (char *line; (line = strsep(&text, "\n"));)
		if (!kmsg_parse_record(line, &record))
			kmsg_parser_add(&parser, &record, check_report, NULL);
	kmsg_parser_flush(&parser, check_report, NULL);
}

static void parse_devices(const uint8_t *data, size_t size)
{
	char *disks = fuzz_text(data, size), *interfaces = fuzz_text(data, size);
	struct interface_stats interface;
	struct disk_stats disk;

	for (char *rest = disks; devices_next_disk(&rest, &disk);)
		assert(disk.name && disk.read_bytes >= 0);
	for (char *rest = interfaces; devices_next_interface(&rest, &interface);)
		assert(interface.name && interface.sent_bytes >= 0);
	free(disks);
	free(interfaces);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct process_status status;
	struct machine_stat machine;
	struct process_stat process;
	struct rollup rollup;

	rollup_parse(text, &rollup);
	assert(!known(rollup.private_dirty) || rollup.private_dirty >= 0);
	assert(stat_parse_machine(text, &machine) || machine.total_ticks >= 0);
	assert(stat_parse_process(text, &process) || process.start_ticks >= 0);
	stat_parse_status(text, &status);
	cgroup_parse_limit(text);
	cgroup_parse_of_device(text, "8:0", "wbps=");
	counters_parse_line(text, "max");
	devices_parse_snmp(text, "Tcp:", "OutSegs");
	parse_devices(data, size);
	cgroup_parse_path(text, NULL);
	counters_parse_io(text);
	counters_parse_schedstat(text);
	counters_parse_meminfo(text);
	counters_parse_pressure(text);
	mounts_parse(text);
	parse_log(text);
	free(text);
	return 0;
}
