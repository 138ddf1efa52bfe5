/* SPDX-License-Identifier: MIT */
/* The cells that name a program: from the exec that was seen, or else from the process. */
#pragma once

#include "collect/backend.h"
#include "collect/naming/program_name.h"

struct naming {
	struct images *images;
	bool may_read_memory;
	bool with_folders;
	struct program_name program;
	struct program_name of_exe;
};

/* Call after the back end has dropped its capabilities. */
void naming_init(struct naming *naming, struct images *images, uint64_t provides);

/* For a live process it runs under guard_run(). */
void naming_fill_row(struct naming *naming, struct process *process);
