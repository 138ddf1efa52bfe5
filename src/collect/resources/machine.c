// SPDX-License-Identifier: MIT
/* The machine as a whole: CPU times, memory and pressure. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/resources/readers.h"
#include "procfs/counters.h"

enum machine_file {
	FILE_MEMINFO,
	FILE_PRESSURE_CPU,
	FILE_PRESSURE_MEMORY,
	FILE_PRESSURE_IO,
	MACHINE_FILES,
};

/* The files stay open. One that this kernel lacks is -1, and leaves its cells empty. */
struct machine_files {
	int fds[MACHINE_FILES];
};

struct file_text {
	char bytes[4096];
};

static void *open_machine(void)
{
	static const char *const paths[MACHINE_FILES] = {
		"/proc/meminfo",
		"/proc/pressure/cpu",
		"/proc/pressure/memory",
		"/proc/pressure/io",
	};
	struct machine_files *files = xcalloc(1, sizeof(*files));

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		files->fds[file] = open(paths[file], O_RDONLY | O_CLOEXEC);
	return files;
}

static void close_machine(void *state)
{
	struct machine_files *files = state;

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		if (files->fds[file] >= 0)
			close(files->fds[file]);
	free(files);
}

/* Empty if the read fails, as it does for /proc/pressure where that is switched off. */
static const char *read_text(int fd, struct file_text *text)
{
	ssize_t got = fd < 0 ? 0 : pread(fd, text->bytes, sizeof(text->bytes) - 1, 0);

	text->bytes[MAX(got, 0)] = '\0';
	return text->bytes;
}

static int read_machine(void *state, const struct resource_sample *sample)
{
	const int *fds = ((const struct machine_files *)state)->fds;
	struct row row = sample->blank;
	struct file_text text;
	struct meminfo memory = counters_parse_meminfo(read_text(fds[FILE_MEMINFO], &text));

	row.busy_ns = sample->stat->busy_ticks * NS_PER_TICK;
	row.iowait_ns = sample->stat->iowait_ticks * NS_PER_TICK;
	row.steal_ns = sample->stat->steal_ticks * NS_PER_TICK;
	row.forks = sample->stat->forks;
	row.mem_total = memory.total;
	row.mem_available = memory.available;
	row.swap_used = growth_of(memory.swap_free, memory.swap_total);
	row.slab_unreclaimable = memory.slab_unreclaimable;
	row.pressure_cpu_us = counters_parse_pressure(read_text(fds[FILE_PRESSURE_CPU], &text));
	row.pressure_memory_us =
		counters_parse_pressure(read_text(fds[FILE_PRESSURE_MEMORY], &text));
	row.pressure_io_us = counters_parse_pressure(read_text(fds[FILE_PRESSURE_IO], &text));
	return sample->take(sample->context, &row);
}

const struct resource_reader machine_reader = { ROW_MACHINE, open_machine, read_machine,
						close_machine };
