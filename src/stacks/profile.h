/* SPDX-License-Identifier: MIT */
/* From the samples of a running thread to one stack: the deepest frames that most of them share. */
#pragma once

#include "base/base.h"

struct shared_stack {
	char *stack;   /* a Stack cell, which the caller frees */
	size_t sample; /* the index of the one whose callers and lines it has */
	int64_t samples;
};

/* Takes one Stack cell or more. */
struct shared_stack profile_shared_stack(char *const *cells, size_t count);
