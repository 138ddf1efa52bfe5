// SPDX-License-Identifier: MIT
/* The machine as a whole: CPU times, memory, pressure and TCP. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/resources/readers.h"
#include "procfs/counters.h"
#include "procfs/devices.h"

#define FILE_BYTES 8192

enum machine_file {
	FILE_MEMINFO,
	FILE_PRESSURE_CPU,
	FILE_PRESSURE_MEMORY,
	FILE_PRESSURE_IO,
	FILE_SNMP,
	FILE_NETSTAT,
	MACHINE_FILES,
};

struct machine {
	int fds[MACHINE_FILES]; /* a file that this kernel lacks has -1, and empty cells */
	int64_t segments_in;
	int64_t listen_overflows;
};

static void *open_machine(void)
{
	static const char *const paths[MACHINE_FILES] = {
		"/proc/meminfo",     "/proc/pressure/cpu", "/proc/pressure/memory",
		"/proc/pressure/io", "/proc/net/snmp",	   "/proc/net/netstat",
	};
	struct machine *machine = xcalloc(1, sizeof(*machine));

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		machine->fds[file] = open(paths[file], O_RDONLY | O_CLOEXEC);
	machine->segments_in = machine->listen_overflows = UNKNOWN;
	return machine;
}

static void close_machine(void *state)
{
	struct machine *machine = state;

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		if (machine->fds[file] >= 0)
			close(machine->fds[file]);
	free(machine);
}

/* Empty if the read fails, as it does for /proc/pressure when PSI is switched off. */
static const char *read_text(int fd, char text[FILE_BYTES])
{
	ssize_t got = fd < 0 ? 0 : pread(fd, text, FILE_BYTES - 1, 0);

	text[MAX(got, 0)] = '\0';
	return text;
}

/* netstat is the slowest of these files, and no queue overflows unless a segment has come. */
static void read_tcp(struct machine *machine, struct row *row)
{
	char text[FILE_BYTES];
	int64_t segments_in =
		devices_parse_snmp(read_text(machine->fds[FILE_SNMP], text), "Tcp:", "InSegs");

	row->tcp_segments = devices_parse_snmp(text, "Tcp:", "OutSegs");
	row->retransmits = devices_parse_snmp(text, "Tcp:", "RetransSegs");
	if (segments_in != machine->segments_in)
		machine->listen_overflows = devices_parse_snmp(
			read_text(machine->fds[FILE_NETSTAT], text), "TcpExt:", "ListenOverflows");
	machine->segments_in = segments_in;
	row->listen_overflows = machine->listen_overflows;
}

static int read_machine(void *state, const struct resource_sample *sample)
{
	struct machine *machine = state;
	const int *fds = machine->fds;
	struct row row = sample->blank;
	char text[FILE_BYTES];
	struct meminfo memory = counters_parse_meminfo(read_text(fds[FILE_MEMINFO], text));

	row.busy_ns = sample->stat->busy_ticks * NS_PER_TICK;
	row.iowait_ns = sample->stat->iowait_ticks * NS_PER_TICK;
	row.steal_ns = sample->stat->steal_ticks * NS_PER_TICK;
	row.forks = sample->stat->forks;
	row.mem_total = memory.total;
	row.mem_available = memory.available;
	row.swap_used = growth_of(memory.swap_free, memory.swap_total);
	row.slab_unreclaimable = memory.slab_unreclaimable;
	row.shmem = memory.shmem;
	row.vmalloc_used = memory.vmalloc_used;
	row.page_tables = memory.page_tables;
	row.pressure_cpu_us = counters_parse_pressure(read_text(fds[FILE_PRESSURE_CPU], text));
	row.pressure_memory_us =
		counters_parse_pressure(read_text(fds[FILE_PRESSURE_MEMORY], text));
	row.pressure_io_us = counters_parse_pressure(read_text(fds[FILE_PRESSURE_IO], text));
	read_tcp(machine, &row);
	return sample->take(sample->context, &row);
}

const struct resource_reader machine_reader = { ROW_MACHINE, open_machine, read_machine,
						close_machine };
