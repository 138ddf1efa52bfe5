/* SPDX-License-Identifier: MIT */
/* The scheduler counts runtime exactly, but tells user from system only at timer ticks. */
#pragma once

#include "base/base.h"

struct cpu_split {
	int64_t user_ns;
	int64_t system_ns;
};

struct cputime {
	int64_t runtime_ns;
	struct cpu_split ticked;
	struct cpu_split shown; /* the last split that anyone saw */
};

/* Divides the runtime as the kernel does: by the ticks, with neither part ever falling. */
struct cpu_split cputime_split(const struct cputime *time);

static inline int64_t cpu_split_total(struct cpu_split split)
{
	return split.user_ns + split.system_ns;
}
