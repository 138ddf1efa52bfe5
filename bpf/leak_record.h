/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What leaks.bpf.c learns of a process's calls to its allocator. */
#pragma once

#include "stack_record.h"

#define MAX_BLOCKS (1 << 18)
#define MAX_CALL_SITES (1 << 15)
#define MAX_NEW_CALLERS 1024
#define MAX_LINKS 256
#define LEAK_RING_BYTES (8 << 20)

/* Sizes in bytes and times in microseconds are counted in classes: by their power of two. */
#define CLASSES 32
#define UNKNOWN_SIZE 0 /* no block is of this class */

/* What a probed function does, and so what its arguments mean. */
enum allocator_call {
	CALLS_NOTHING,
	CALLS_MALLOC,
	CALLS_CALLOC,
	CALLS_MEMALIGN,
	CALLS_POSIX_MEMALIGN,
	CALLS_MMAP,
	CALLS_NEW,     /* it can throw, so its returns are probed in its callers */
	CALLS_REALLOC, /* from here on, they give memory back */
	CALLS_MREMAP,
	CALLS_FREE, /* from here on, they take none */
	CALLS_MUNMAP,
};

/* An address that operator new returns to. */
enum caller_state {
	CALLER_SEEN,
	CALLER_PROBED,
	CALLER_FAILED,
};

/* Tells a program which probe has run it. */
union probe_cookie {
	__u64 word;
	struct {
		__u8 call;     /* enum allocator_call */
		__u8 link;     /* an index in link_ns */
		__u8 is_glibc; /* a block's size stands in the word before it */
		__u32 trap_ns; /* what the probe costs the process besides the program's own time */
	};
};

/* Calls that most likely have one stack. Only some of them have their stack taken. */
struct call_site {
	__u64 caller;
	__u32 depth; /* of the stack */
	__u16 size_class;
	__u16 is_mmap;
};

struct site_counts {
	__u64 in_use_since_ns; /* since then it has always had a block */
	__s32 blocks;
	__s32 blocks_with_stack;
	__u32 stacks_taken;
	__s32 calls_until_stack;
	__u32 freed[CLASSES]; /* by their age */
};

/* A block that has not been freed yet. Times are CLOCK_MONOTONIC. */
struct block {
	struct call_site site;
	__u64 bytes;
	__u64 taken_ns; /* its low half is the number of its stack's request */
	__u64 has_stack;
};

/* Frees of blocks that were taken before the counting began. */
struct old_frees {
	__u32 count[CLASSES][CLASSES]; /* by size, and then by the time since that beginning */
};

static inline __u32 class_of(__u64 number)
{
	__u32 class = 0;

	for (__u32 bits = CLASSES / 2; bits; bits /= 2)
		class += number >> (class + bits) ? bits : 0;
	return class;
}
