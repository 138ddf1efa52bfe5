/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finding the mapping that holds an address. */
#pragma once

#include "namespace.bpf.h"

#define MAX_MAPLE_DEPTH 8

/*
 * One step down the maple tree of mappings. `entry` is a node's address, with its type in the low
 * bits. A node begins with its parent, then has pivots, and then one slot more than pivots. A pivot
 * is the highest address in its slot, and those after the last in use are 0.
 */
__noinline __u64 step_down_maple(__u64 entry, __u64 address)
{
	__u64 node = entry & ~MAPLE_NODE_MASK, pivots[MAPLE_PIVOTS], next = 0;
	__u64 count = MAPLE_TYPE(entry) == MAPLE_ARANGE_64 ? MAPLE_ARANGE_PIVOTS : MAPLE_PIVOTS;
	__u64 slot = 0;

	if (bpf_probe_read_kernel(pivots, sizeof(pivots), (void *)(node + 8)))
		return 0;
	while (slot < MAPLE_PIVOTS && slot < count && pivots[slot] && pivots[slot] < address)
		slot++;
	bpf_probe_read_kernel(&next, sizeof(next), (void *)(node + 8 * (1 + count + slot)));
	return next;
}

static __always_inline __u64 search_maple(struct mm_struct *mm, __u64 address)
{
	struct vm_area_struct *vma;
	__u64 entry;

	if (!bpf_core_field_exists(mm->mm_mt))
		return 0;
	entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
	for (int depth = 0; depth < MAX_MAPLE_DEPTH; depth++) {
		bool leaf = MAPLE_TYPE(entry) == MAPLE_LEAF_64;

		entry = step_down_maple(entry, address);
		if (leaf)
			break;
	}
	/* With no lock held, the tree may have changed on the way. */
	vma = (void *)entry;
	if (BPF_CORE_READ(vma, vm_mm) != mm || address < BPF_CORE_READ(vma, vm_start) ||
	    address >= BPF_CORE_READ(vma, vm_end))
		return 0;
	return entry;
}

static long note_vma(struct task_struct *task, struct vm_area_struct *vma, __u64 *found)
{
	*found = address_of(vma);
	return 0;
}

/*
 * The address of the struct vm_area_struct, or 0. The kernel's helper refuses while another thread
 * changes the mappings, and with interrupts off, as in arm64's kprobes, it works only once.
 */
static __always_inline __u64 find_vma(struct task_struct *task, __u64 address)
{
	__u64 found = 0;

	if (can_find_vma() && bpf_find_vma(task, address, note_vma, &found, 0) == -EBUSY)
		return search_maple((void *)address_of(task->mm), address);
	return found;
}
