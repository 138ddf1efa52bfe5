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

/* The state is a descriptor for each file. A file that this kernel lacks has -1, and empty cells.
 */
static void *open_machine(void)
{
	static const char *const paths[MACHINE_FILES] = {
		"/proc/meminfo",     "/proc/pressure/cpu", "/proc/pressure/memory",
		"/proc/pressure/io", "/proc/net/snmp",	   "/proc/net/netstat",
	};
	int *fds = xcalloc(MACHINE_FILES, sizeof(*fds));

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		fds[file] = open(paths[file], O_RDONLY | O_CLOEXEC);
	return fds;
}

static void close_machine(void *state)
{
	int *fds = state;

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		if (fds[file] >= 0)
			close(fds[file]);
	free(fds);
}

/* Empty if the read fails, as it does for /proc/pressure when PSI is switched off. */
static const char *read_text(int fd, char text[FILE_BYTES])
{
	ssize_t got = fd < 0 ? 0 : pread(fd, text, FILE_BYTES - 1, 0);

	text[MAX(got, 0)] = '\0';
	return text;
}

static int read_machine(void *state, const struct resource_sample *sample)
{
	const int *fds = state;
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
	row.tcp_segments = devices_parse_snmp(read_text(fds[FILE_SNMP], text), "Tcp:", "OutSegs");
	row.retransmits = devices_parse_snmp(text, "Tcp:", "RetransSegs");
	row.listen_overflows = devices_parse_snmp(read_text(fds[FILE_NETSTAT], text),
						  "TcpExt:", "ListenOverflows");
	return sample->take(sample->context, &row);
}

const struct resource_reader machine_reader = { ROW_MACHINE, open_machine, read_machine,
						close_machine };
