/* SPDX-License-Identifier: MIT */
/*
 * For memory that comes from no malloc(), such as Python's small objects: who first touches the
 * pages that stay. In malloc's heaps that is mostly innocent code, since a leak takes memory that
 * was just freed, and the next caller has to extend the heap. So faults there are left out.
 */
#pragma once

#include "collect/leaks/tracing.h"

/* Only glibc's heaps can be told from other memory. Python's objects are worth a try regardless. */
bool touches_can_tell(const struct allocator *allocator);

/*
 * `growth` is in bytes a second. The suspects' bytes are their shares of the growth in the time
 * that this returns.
 */
int64_t touches_sample(struct tracing *tracing, double growth, struct suspects *suspects);
