/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Where a stack_record is put together. */
#pragma once

#include "mappings.bpf.h"
#include "threads.bpf.h"

#define LOWEST_MAPPING 0x10000

struct range {
	__u64 start;
	__u64 end;
};

struct stack_buffer {
	__u32 busy;
	__u32 lookups;
	struct range own;    /* the mapping that holds the stack */
	struct range latest; /* the mapping that was found last */
	__u64 starts[MAX_MAPPINGS];
	__u64 mm;
	__u64 position; /* of whichever walk is under way */
	bool has_python;
	bool has_java;
	__u32 python_layout;
	struct stack_record record;
	char data[STACK_BYTES + MAX_MAPPINGS * sizeof(struct mapping) + PYTHON_BYTES];
};

/* For the callbacks of bpf_loop(): before 6.8 a global function cannot be given a task. */
struct stack_reader {
	struct stack_buffer *buffer;
	struct task_struct *task;
};

/* Too large for a per-CPU map, so each hook claims one that is free. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_STACK_BUFFERS);
	__type(key, __u32);
	__type(value, struct stack_buffer);
} stack_buffers SEC(".maps");

/* Stacks have their own ring, so that no stack ever takes the place of an exit. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, STACK_RING_BYTES);
} stack_ring SEC(".maps");

static __always_inline struct stack_buffer *claim_stack_buffer(void)
{
	for (__u32 i = 0; i < MAX_STACK_BUFFERS; i++) {
		__u32 key = i;
		struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &key);

		if (!buffer || !__sync_val_compare_and_swap(&buffer->busy, false, true))
			return buffer;
	}
	return NULL;
}

static __always_inline bool is_in_range(const struct range *range, __u64 address)
{
	return address - range->start < range->end - range->start;
}

static __always_inline struct range range_of(__u64 address)
{
	struct vm_area_struct *vma = (void *)address;

	return (struct range){ BPF_CORE_READ(vma, vm_start), BPF_CORE_READ(vma, vm_end) };
}

/* The address of the struct vm_area_struct, or 0. */
static __always_inline __u64 find_mapping(const struct stack_buffer *buffer, __u64 address)
{
	return settings.reads_other_task ? search_maple((void *)buffer->mm, address)
					 : find_vma(bpf_get_current_task_btf(), address);
}

/* Whether a word of the stack may point to something outside it. */
static __always_inline bool may_be_pointer(const struct stack_buffer *buffer, __u64 word)
{
	return word >= LOWEST_MAPPING && !(word >> USER_ADDRESS_BITS) &&
	       !is_in_range(&buffer->own, word);
}

/* Counts one more mapping, and returns its place; or NULL if there is no room. */
static __always_inline struct mapping *append_mapping(struct stack_buffer *buffer, __u64 start)
{
	__u64 count = buffer->record.mapping_count, bytes = buffer->record.stack_bytes;

	barrier_var(count);
	barrier_var(bytes);
	if (count >= MAX_MAPPINGS || bytes > STACK_BYTES)
		return NULL;
	buffer->starts[count] = start;
	buffer->record.mapping_count++;
	return (void *)(buffer->data + bytes + count * sizeof(struct mapping));
}

/* Of `data` */
static __always_inline __u64 bytes_in_use(const struct stack_buffer *buffer)
{
	return buffer->record.stack_bytes + buffer->record.mapping_count * sizeof(struct mapping) +
	       buffer->record.python_bytes;
}

/* For a `prefix` that is a literal. */
#define STARTS_WITH(text, prefix) starts_with(text, prefix, sizeof(prefix) - 1)

static __always_inline bool starts_with(const char *text, const char *prefix, int length)
{
	char differences = 0;

#pragma unroll
	for (int i = 0; i < length; i++)
		differences |= text[i] ^ prefix[i];
	return !differences;
}
