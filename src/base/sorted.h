/* SPDX-License-Identifier: MIT */
/*
 * An array in the order of the int64_t with which each element begins. For tables with an entry for
 * every process, where a hash table's links would outweigh the entries, and keys mostly rise.
 */
#pragma once

#include "base/base.h"

/* All zeroes is empty. Free `at`. To remove elements, move the others up and lower `count`. */
struct sorted {
	void *at;
	size_t count;
	size_t next; /* the element after the one last found, which is tried first */
};

/* NULL if there is none. */
void *sorted_find(struct sorted *sorted, int64_t key, size_t element_bytes);

/* Adds the element if need be, zeroed but for its key. That moves the others. */
void *sorted_get(struct sorted *sorted, int64_t key, size_t element_bytes);
