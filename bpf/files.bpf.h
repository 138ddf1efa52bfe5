/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How many files a process has open, by the bitmap of its descriptor table; and may have. */
#pragma once

#include "describe.bpf.h"

#define FDS_PER_CHUNK (FD_CHUNK_WORDS * 64)
#define CHUNKS_PER_BATCH 32
#define MAX_FD_BATCHES 32 /* a million descriptors, which is the default of fs.nr_open */

/* BPF has no popcount instruction. This adds up bits in pairs, then in fours, then in bytes. */
static __always_inline __u64 count_bits(__u64 word)
{
	word -= word >> 1 & 0x5555555555555555;
	word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
	word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
	return word * 0x0101010101010101 >> 56;
}

/* Returns whether any descriptors remain, as count_fd_batch() does. */
__noinline int count_fd_chunk(struct scratch *scratch)
{
	__u64 fds;

	if (!scratch)
		return false;
	fds = scratch->fds.left < FDS_PER_CHUNK ? scratch->fds.left : FDS_PER_CHUNK;
	if (bpf_probe_read_kernel(scratch->fds.words, fds / 8, (void *)scratch->fds.next))
		return false;
	for (__u64 i = 0; i < FD_CHUNK_WORDS && i < fds / 64; i++)
		scratch->record.open_files += count_bits(scratch->fds.words[i]);
	scratch->fds.next += FDS_PER_CHUNK / 8;
	scratch->fds.left -= fds;
	return scratch->fds.left != 0;
}

__noinline int count_fd_batch(struct scratch *scratch)
{
	for (int i = 0; i < CHUNKS_PER_BATCH; i++)
		if (!count_fd_chunk(scratch))
			return false;
	return true;
}

static __always_inline void describe_files(struct scratch *scratch, struct task_struct *task)
{
	struct fdtable *table = task->files->fdt;

	/* The size is a multiple of 64. It reads as 0 once the task has closed its files. */
	scratch->fds.left = table->max_fds;
	if (!scratch->fds.left || (scratch->record.flags & RECORD_KTHREAD))
		return;
	scratch->record.max_open_files = task->signal->rlim[RLIMIT_NOFILE].rlim_cur;
	scratch->fds.next = (__u64)table->open_fds;
	for (int i = 0; i < MAX_FD_BATCHES && count_fd_batch(scratch); i++)
		;
	if (!scratch->fds.left)
		scratch->record.flags |= RECORD_HAS_FILES;
}
