// SPDX-License-Identifier: MIT
#include "collect/bpf_idle.h"

#include <string.h>

#include "collect/bpf_decode.h"

/* The texts between the records leave them unaligned. */
static __u32 kind_at(const struct buffer *records, size_t at)
{
	__u32 kind;

	memcpy(&kind, records->data + at, sizeof(kind));
	return kind;
}

/* Both listings are in the order of the kernel's PIDs, so the search goes on from *at. */
static bool carry_over(const struct buffer *before, size_t *at, __u32 tgid, struct buffer *records)
{
	struct process_record record;
	const char *text;

	while ((text = decode_next(before, at, &record))) {
		if (record.id.tgid != tgid)
			continue;
		record.flags |= RECORD_IDLE;
		buffer_append(records, &record, sizeof(record));
		buffer_append(records, text, (size_t)(before->data + *at - text));
		return true;
	}
	return false;
}

bool idle_listing_expand(struct idle_listing *listing, struct buffer *records)
{
	const struct buffer *given = &listing->given, before = *records;
	struct process_record record;
	size_t searched = 0;

	*records = listing->before;
	listing->before = before;
	records->length = 0;
	for (size_t at = 0, start = 0; at < given->length; start = at) {
		__u32 kind = kind_at(given, at);
		struct idle_record idle;

		if (kind == RECORD_IDLE_PROCESS) {
			memcpy(&idle, given->data + at, sizeof(idle));
			at += sizeof(idle);
			if (!carry_over(&before, &searched, idle.tgid, records))
				return false;
			continue;
		}
		if (kind == RECORD_ZOMBIE)
			at += sizeof(struct zombie_record);
		else
			decode_next(given, &at, &record);
		buffer_append(records, given->data + start, at - start);
	}
	return true;
}

void idle_listing_free(struct idle_listing *listing)
{
	buffer_free(&listing->given);
	buffer_free(&listing->before);
}
