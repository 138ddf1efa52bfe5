/* SPDX-License-Identifier: MIT */
/* The machine as a whole: the cells of a machine row. */
#pragma once

#include "model/row.h"
#include "procfs/stat.h"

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

void machine_open(struct machine_files *files);
void machine_close(struct machine_files *files);

/* `stat` is the sample's own reading of /proc/stat. */
struct machine_cells machine_read(const struct machine_files *files,
				  const struct machine_stat *stat);

/* Whether this process is in a PID namespace other than the machine's own. */
bool machine_is_beyond_namespace(void);
