// SPDX-License-Identifier: MIT
#include "base/sorted.h"

#include <string.h>

static int64_t *element(const struct sorted *sorted, size_t index, size_t element_bytes)
{
	return (int64_t *)((char *)sorted->at + index * element_bytes);
}

size_t sorted_position(const struct sorted *sorted, int64_t key, size_t element_bytes)
{
	size_t low = 0, high = sorted->count;

	if (sorted->next < high && *element(sorted, sorted->next, element_bytes) == key)
		return sorted->next;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*element(sorted, middle, element_bytes) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *sorted_find(struct sorted *sorted, int64_t key, size_t element_bytes)
{
	size_t index = sorted_position(sorted, key, element_bytes);

	if (index == sorted->count || *element(sorted, index, element_bytes) != key)
		return NULL;
	sorted->next = index + 1;
	return element(sorted, index, element_bytes);
}

void *sorted_get(struct sorted *sorted, int64_t key, size_t element_bytes)
{
	int64_t *found = sorted_find(sorted, key, element_bytes);
	size_t index;

	if (found)
		return found;
	index = sorted_position(sorted, key, element_bytes);
	sorted->at = grow_array(sorted->at, sorted->count, element_bytes);
	found = element(sorted, index, element_bytes);
	memmove(element(sorted, index + 1, element_bytes), found,
		(sorted->count++ - index) * element_bytes);
	memset(found, 0, element_bytes);
	*found = key;
	return found;
}
