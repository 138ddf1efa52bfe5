/* SPDX-License-Identifier: MIT */
/* The Program and Parent_Program cells: from the exec that was seen, or else from the process. */
#pragma once

#include "collect/backend.h"
#include "collect/naming/program_name.h"

struct naming {
	struct images *images;
	bool may_read_memory;
	char name[PROGRAM_BYTES];
};

/* Call after the back end has dropped its capabilities. */
void naming_init(struct naming *naming, struct images *images);

/* For a live process it runs under guard_run(). */
void naming_fill_row(struct naming *naming, struct process *process);
