// SPDX-License-Identifier: MIT
#include "collect/machine.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "procfs/counters.h"

#define INITIAL_PID_NAMESPACE_INODE 0xeffffffc

struct text {
	char bytes[4096];
};

void machine_open(struct machine_files *files)
{
	static const char *const paths[MACHINE_FILES] = {
		"/proc/meminfo",
		"/proc/pressure/cpu",
		"/proc/pressure/memory",
		"/proc/pressure/io",
	};

	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		files->fds[file] = open(paths[file], O_RDONLY | O_CLOEXEC);
}

void machine_close(struct machine_files *files)
{
	for (enum machine_file file = 0; file < MACHINE_FILES; file++)
		if (files->fds[file] >= 0)
			close(files->fds[file]);
}

/*
 * Empty if it cannot be read, as /proc/pressure cannot on some kernels that have it switched off.
 */
static const char *read_text(int fd, struct text *text)
{
	ssize_t got = fd < 0 ? 0 : pread(fd, text->bytes, sizeof(text->bytes) - 1, 0);

	text->bytes[MAX(got, 0)] = '\0';
	return text->bytes;
}

static int64_t read_pressure(int fd)
{
	struct text text;

	return counters_parse_pressure(read_text(fd, &text));
}

struct machine_cells machine_read(const struct machine_files *files,
				  const struct machine_stat *stat)
{
	struct text text;
	struct meminfo memory = counters_parse_meminfo(read_text(files->fds[FILE_MEMINFO], &text));

	return (struct machine_cells){
		.busy_ns = stat->busy_ticks * NS_PER_TICK,
		.iowait_ns = stat->iowait_ticks * NS_PER_TICK,
		.steal_ns = stat->steal_ticks * NS_PER_TICK,
		.forks = stat->forks,
		.mem_total = memory.total,
		.mem_available = memory.available,
		.swap_used = growth_of(memory.swap_free, memory.swap_total),
		.slab_unreclaimable = memory.slab_unreclaimable,
		.pressure_cpu_us = read_pressure(files->fds[FILE_PRESSURE_CPU]),
		.pressure_memory_us = read_pressure(files->fds[FILE_PRESSURE_MEMORY]),
		.pressure_io_us = read_pressure(files->fds[FILE_PRESSURE_IO]),
	};
}

bool machine_is_beyond_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino != INITIAL_PID_NAMESPACE_INODE;
}
