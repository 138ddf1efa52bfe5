// SPDX-License-Identifier: MIT
#include "collect/bpf/sharing.h"

#include "base/hash.h"

struct mm_owner {
	UT_hash_handle hh;
	__u64 mm_id;
	__u64 start_ns;
	__u32 pid;
};

static struct mm_owner *find(struct mm_owner *owners, const struct process_record *record)
{
	struct mm_owner *owner = NULL;

	if (record->flags & RECORD_HAS_MM)
		HASH_FIND(hh, owners, &record->mm_id, sizeof(owner->mm_id), owner);
	return owner;
}

/* Two passes: a parent listed just before its vfork() lacks RECORD_MM_HAS_OTHER_USERS. */
struct mm_owner *mm_owners_find(const struct buffer *records)
{
	struct mm_owner *owners = NULL, *owner;
	struct process_record record;

	for (size_t at = 0; decode_next(records, &at, &record);) {
		if (!(record.flags & RECORD_MM_HAS_OTHER_USERS) || find(owners, &record))
			continue;
		owner = xcalloc(1, sizeof(*owner));
		owner->mm_id = record.mm_id;
		owner->start_ns = UINT64_MAX;
		HASH_ADD(hh, owners, mm_id, sizeof(owner->mm_id), owner);
	}
	for (size_t at = 0; owners && decode_next(records, &at, &record);) {
		owner = find(owners, &record);
		if (owner && record.id.start_ns < owner->start_ns) {
			owner->start_ns = record.id.start_ns;
			owner->pid = record.pid;
		}
	}
	return owners;
}

void mm_owners_free(struct mm_owner *owners)
{
	HASH_RELEASE(owners, free);
}

int64_t mm_owner_of(struct mm_owner *owners, const struct process_record *record)
{
	const struct mm_owner *owner = find(owners, record);

	return owner && owner->pid != record->pid ? (int64_t)owner->pid : UNKNOWN;
}
