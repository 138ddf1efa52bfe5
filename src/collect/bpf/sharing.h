/* SPDX-License-Identifier: MIT */
/* Which processes of a listing share an address space, as after vfork() or clone(CLONE_VM). */
#pragma once

#include "base/buffer.h"
#include "collect/bpf/decode.h"

struct mm_owner;

/* The oldest user of each shared address space. NULL if none is shared, as is usual. */
struct mm_owner *mm_owners_find(const struct buffer *records);
void mm_owners_free(struct mm_owner *owners);

/* The PID whose address space this live process shares; UNKNOWN if it has its own. */
int64_t mm_owner_of(struct mm_owner *owners, const struct process_record *record);
