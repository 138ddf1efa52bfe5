/* SPDX-License-Identifier: MIT */
/* The scheduler counts runtime exactly, but tells user from system only at timer ticks. */
#pragma once

#include "model/row.h"

struct cpu_split {
	int64_t user_ns;
	int64_t system_ns;
};

struct cputime {
	int64_t runtime_ns;
	struct cpu_split ticked;
	struct cpu_split shown; /* the last split that /proc, getrusage() or a row gave */
	bool partial;		/* only the runtime is known, and it lacks the last time slice */
};

/* Divides the runtime as the kernel does: by the ticks, with neither part ever falling. */
struct cpu_split cputime_split(const struct cputime *time);

/* Sets the CPU cells. *written is the split in the process's previous row, and is updated. */
void cputime_fill_row(struct cputime time, struct cpu_split *written, struct row *row);

static inline int64_t cpu_split_total(struct cpu_split split)
{
	return split.user_ns + split.system_ns;
}
