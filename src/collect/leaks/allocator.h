/* SPDX-License-Identifier: MIT */
/* Finding the functions through which a process takes memory, and the runtime that it runs on. */
#pragma once

#include "collect/backend.h"
#include "collect/leaks/target.h"
#include "collect/leaks/uprobes.h"

enum runtime {
	RUNTIME_NONE,
	RUNTIME_PYTHON,
	RUNTIME_GO,
	RUNTIME_V8,
	RUNTIME_JAVA,
};

/* A file that defines malloc() and free(). Beside a preloaded allocator, libc is one too. */
struct allocator_file {
	int fd;
	struct probe_point *points;
	size_t count;
};

/* All zeroes is empty. */
struct allocator {
	struct allocator_file *files;
	size_t count;
	enum runtime runtime;
	char *runtime_module; /* the base name of its file, as frames have it */
};

/* Fails if any of the functions cannot be probed safely. Free it either way. */
int allocator_find(struct allocator *allocator, const struct target *target,
		   struct refusal *refusal);
void allocator_free(struct allocator *allocator);

/* For a probe at an address that a call returns to. Returns its file's descriptor, or an error. */
int allocator_find_return(struct probe_point *point, const struct target *target, uint64_t address);
