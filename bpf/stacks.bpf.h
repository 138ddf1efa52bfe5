/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A thread's stack. Nothing is unwound here: the registers and the raw bytes are sent, with every
 * piece of code that one of their words points into.
 */
#pragma once

#include "python.bpf.h"

#define CHUNK_BYTES 4096 /* no page is smaller */
#define GROUP_WORDS 32
#define MAX_LOOKUPS 4096

__noinline int add_mapping(struct stack_buffer *buffer, __u64 vma)
{
	struct mapping *mapping;

	if (!buffer)
		return 0;
	for (__u32 i = 0; i < MAX_MAPPINGS && i < buffer->record.mapping_count; i++)
		if (buffer->starts[i] == buffer->latest.start)
			return 0;
	mapping = append_mapping(buffer, buffer->latest.start);
	if (!mapping)
		return 0;
	describe_mapping(mapping, vma);
	if (STARTS_WITH(mapping->path, "python") || STARTS_WITH(mapping->path, "libpython"))
		buffer->has_python = true;
	if (STARTS_WITH(mapping->path, "libjvm.so"))
		buffer->has_java = true;
	return 0;
}

__noinline int look_up_word(struct stack_buffer *buffer, __u64 word)
{
	__u64 address = code_address(word), vma;

	if (!buffer || !may_be_pointer(buffer, address) || is_in_range(&buffer->latest, address) ||
	    buffer->lookups++ > MAX_LOOKUPS)
		return 0;
	vma = find_mapping(buffer, address);
	if (!vma)
		return 0;
	buffer->latest = range_of(vma);
	if (BPF_CORE_READ((struct vm_area_struct *)vma, vm_flags) & VM_EXEC)
		add_mapping(buffer, vma);
	return 0;
}

/*
 * Each loop is a function of its own, so that the verifier checks it only once. From the hook down
 * to append_mapping_name() the calls are eight deep, the most that the verifier allows.
 */
__noinline int scan_group(struct stack_buffer *buffer, __u64 offset)
{
	if (!buffer || offset > STACK_BYTES - 8 * GROUP_WORDS)
		return 0;
	for (__u64 i = 0; i < GROUP_WORDS; i++)
		look_up_word(buffer, *(__u64 *)(buffer->data + offset + 8 * i));
	return 0;
}

__noinline int scan_chunk(struct stack_buffer *buffer, __u64 offset)
{
	if (!buffer)
		return 0;
	for (__u64 at = 0; at < CHUNK_BYTES && offset + at < buffer->record.stack_bytes;
	     at += 8 * GROUP_WORDS)
		scan_group(buffer, offset + at);
	return 0;
}

__noinline int find_code(struct stack_buffer *buffer)
{
	if (!buffer)
		return 0;
	look_up_word(buffer, instruction_pointer(buffer->record.registers));
	look_up_word(buffer, link_register(buffer->record.registers));
	for (__u64 offset = 0; offset < STACK_BYTES; offset += CHUNK_BYTES)
		scan_chunk(buffer, offset);
	return 0;
}

/* Chunk by chunk: after an overflow the first pages are not there, nor those of an unused array. */
static long copy_chunk(__u64 index, struct stack_reader *reader)
{
	struct stack_buffer *buffer = reader->buffer;
	__u64 offset = buffer->position, from = buffer->record.start + offset;
	__u64 bytes = CHUNK_BYTES - from % CHUNK_BYTES;

	if (offset >= buffer->record.stack_bytes || offset > STACK_BYTES)
		return true;
	read_user(reader->task, buffer->data + offset, bytes, from);
	buffer->position += bytes;
	return false;
}

/* The main thread's frames end where its arguments begin, and those are left out. */
__noinline int place_stack(struct stack_buffer *buffer)
{
	__u64 sp, start, end, vma;
	struct mm_struct *mm;

	if (!buffer)
		return 0;
	sp = stack_pointer(buffer->record.registers);
	start = (sp - RED_ZONE_BYTES) & ~(8ULL * GROUP_WORDS - 1);
	mm = (void *)buffer->mm;
	end = BPF_CORE_READ(mm, start_stack);
	vma = find_mapping(buffer, sp);
	buffer->own = range_of(vma);
	if (end - start > STACK_BYTES) {
		bool overflowed =
			!(BPF_CORE_READ((struct vm_area_struct *)vma, vm_flags) & VM_WRITE);

		end = start + STACK_BYTES;
		if (!overflowed && buffer->own.end < end)
			end = buffer->own.end;
	}
	buffer->record.start = start;
	buffer->record.stack_bytes = (end - start + 8 * GROUP_WORDS - 1) & ~(8 * GROUP_WORDS - 1);
	return 0;
}

/* Begins a record, with the registers of the task's latest entry into the kernel. */
static __always_inline void describe_thread(struct stack_buffer *buffer, struct task_struct *task)
{
	struct stack_record *record = &buffer->record;

	read_thread_facts(&record->thread, task);
	read_all_user_registers(record->registers, task);
	record->request = (struct stack_request){ id_of(task), .reason = STACK_OF_LIVING };
	record->uid = task->real_cred->uid.val;
	record->euid = task->real_cred->euid.val;
	record->pid = visible_pid(task);
	record->own_pid = own_tid(task->group_leader);
	record->mapping_count = record->python_bytes = buffer->lookups = 0;
	record->python_minor = record->python_is_whole = 0;
	buffer->mm = address_of(task->mm);
	buffer->latest = (struct range){ 0 };
	buffer->position = 0;
	buffer->has_python = buffer->has_java = false;
}

static __always_inline void copy_stack(struct stack_reader *reader)
{
	place_stack(reader->buffer);
	bpf_loop(STACK_BYTES / CHUNK_BYTES + 1, copy_chunk, reader, 0);
	find_code(reader->buffer);
}

/* Adds the Python frames, and gives the buffer back. Returns 0 if the ring had room. */
static __always_inline int send_stack(struct stack_reader *reader)
{
	struct stack_buffer *buffer = reader->buffer;
	__u64 bytes;
	long err = 1;

	if (buffer->has_python)
		add_python_frames(reader);
	bytes = sizeof(buffer->record) + bytes_in_use(buffer);
	if (bytes <= sizeof(buffer->record) + sizeof(buffer->data))
		err = bpf_ringbuf_output(&stack_ring, &buffer->record, bytes, BPF_RB_FORCE_WAKEUP);
	__sync_lock_test_and_set(&buffer->busy, false);
	return err != 0;
}
