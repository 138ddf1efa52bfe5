/* SPDX-License-Identifier: MIT */
/* From an address to functions and source lines. */
#pragma once

#include "stacks/helper/modules.h"

struct named_address {
	bool has_function;
	size_t count;	    /* more than one where functions were inlined */
	const char *frames; /* innermost first, each as frame_write() has it and with a NUL */
	size_t bytes;
};

/* Valid until the next call. `module` may be NULL. */
struct named_address names_find(const struct module *module, uint64_t address);
