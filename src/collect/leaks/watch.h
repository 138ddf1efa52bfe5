/* SPDX-License-Identifier: MIT */
/* Watching the allocator within the budget: first every call is counted, and then only frees. */
#pragma once

#include "collect/leaks/census.h"
#include "collect/leaks/tracing.h"

/*
 * Sets the census's times and old frees, and *slowdown as in struct circumstances. Afterwards no
 * probe is left, and tracing->stacks has the stacks of blocks that were not freed.
 */
int watch_allocator(struct tracing *tracing, struct census *census, double *slowdown);
