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

/* NULL if no element has that key. */
void *sorted_find(struct sorted *sorted, int64_t key, size_t element_bytes);

/* Finds the element, or adds it, zeroed but for its key. Adding moves the other elements. */
void *sorted_get(struct sorted *sorted, int64_t key, size_t element_bytes);

/* The index of the first element whose key is at least `key`. */
size_t sorted_position(const struct sorted *sorted, int64_t key, size_t element_bytes);
