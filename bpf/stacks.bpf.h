/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The stack of a thread that is about to die. Nothing is unwound here: the registers and the raw
 * bytes are sent, with every piece of code that one of their words points into.
 */
#pragma once

#include "faults.bpf.h"
#include "mappings.bpf.h"
#include "procs.bpf.h"

#define CHUNK_BYTES 4096 /* no page is smaller */
#define GROUP_WORDS 32
#define MAX_LOOKUPS 4096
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
	struct stack_record record;
	char data[STACK_BYTES + MAX_MAPPINGS * sizeof(struct mapping)];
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

__noinline int add_mapping(struct stack_buffer *buffer, __u64 vma)
{
	__u64 count, bytes;

	if (!buffer)
		return 0;
	for (__u32 i = 0; i < MAX_MAPPINGS && i < buffer->record.mapping_count; i++)
		if (buffer->starts[i] == buffer->latest.start)
			return 0;
	count = buffer->record.mapping_count;
	bytes = buffer->record.stack_bytes;
	barrier_var(count);
	barrier_var(bytes);
	if (count >= MAX_MAPPINGS || bytes > STACK_BYTES)
		return 0;
	buffer->starts[count] = buffer->latest.start;
	buffer->record.mapping_count++;
	describe_mapping((void *)(buffer->data + bytes + count * sizeof(struct mapping)), vma);
	return 0;
}

__noinline int look_up_word(struct stack_buffer *buffer, __u64 word)
{
	__u64 address = code_address(word), vma;

	if (!buffer || address < LOWEST_MAPPING || address >> USER_ADDRESS_BITS ||
	    is_in_range(&buffer->own, address) || is_in_range(&buffer->latest, address) ||
	    buffer->lookups++ > MAX_LOOKUPS)
		return 0;
	vma = find_vma(bpf_get_current_task_btf(), address);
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

/* Chunk by chunk: after an overflow the first pages are not there, nor those of an unused array. */
__noinline __u64 copy_chunk(struct stack_buffer *buffer, __u64 offset)
{
	__u64 from, bytes;

	if (!buffer || offset >= buffer->record.stack_bytes || offset > STACK_BYTES)
		return 0;
	from = buffer->record.start + offset;
	bytes = CHUNK_BYTES - from % CHUNK_BYTES;
	bpf_probe_read_user(buffer->data + offset, bytes, (void *)from);
	return bytes;
}

/* The main thread's frames end where its arguments begin, and those are left out. */
static __always_inline void place_stack(struct stack_buffer *buffer, struct task_struct *task)
{
	__u64 sp = stack_pointer(buffer->record.registers), end = task->mm->start_stack;
	__u64 start = (sp - RED_ZONE_BYTES) & ~(8ULL * GROUP_WORDS - 1);
	__u64 vma = find_vma(task, sp);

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
}

__noinline int fill_stack_buffer(struct stack_buffer *buffer)
{
	__u64 offset = 0;

	if (!buffer)
		return 0;
	place_stack(buffer, bpf_get_current_task_btf());
	for (int i = 0; i <= STACK_BYTES / CHUNK_BYTES; i++)
		offset += copy_chunk(buffer, offset);
	look_up_word(buffer, instruction_pointer(buffer->record.registers));
	look_up_word(buffer, link_register(buffer->record.registers));
	for (offset = 0; offset < STACK_BYTES; offset += CHUNK_BYTES)
		scan_chunk(buffer, offset);
	return 0;
}

/* Sends the current thread's stack: in a fault's handler, the stack as it was at `fault`. */
static __always_inline int send_stack(const struct fault *fault)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct stack_buffer *buffer = claim_stack_buffer();
	__u64 bytes;

	if (!buffer)
		return 0;
	if (fault)
		bpf_probe_read_kernel(buffer->record.registers, sizeof(fault->registers),
				      fault->registers);
	else
		read_all_user_registers(buffer->record.registers);
	buffer->record.request = stack_at_death(id_of(task));
	buffer->record.uid = task->real_cred->uid.val;
	buffer->record.euid = task->real_cred->euid.val;
	buffer->record.mapping_count = buffer->lookups = 0;
	buffer->latest = (struct range){ 0 };
	fill_stack_buffer(buffer);
	bytes = sizeof(buffer->record) + buffer->record.stack_bytes +
		buffer->record.mapping_count * sizeof(struct mapping);
	if (bytes <= MAX_STACK_RECORD_BYTES)
		bpf_ringbuf_output(&stack_ring, &buffer->record, bytes, BPF_RB_FORCE_WAKEUP);
	__sync_lock_test_and_set(&buffer->busy, false);
	return 0;
}

/* A signal that another process sent has no thread at fault, so the main thread stands for all. */
static __always_inline bool is_thread_to_show(struct task_struct *task, __u32 culprit_tid)
{
	struct task_struct *leader = task->group_leader;
	bool leader_left_early = (leader->flags & (PF_EXITING | PF_SIGNALED)) == PF_EXITING;

	if (culprit_tid)
		return (__u32)task->pid == culprit_tid;
	return task == leader || leader_left_early;
}

/* An exit from the handler of a fault is a crash. Returns that fault. */
static __always_inline const struct fault *note_exit_from_handler(struct task_struct *task)
{
	bool ends_process =
		(task->signal->flags & SIGNAL_GROUP_EXIT) || !task->signal->live.counter;
	const struct fault *fault =
		any_fault_handled && ends_process ? fault_being_handled() : NULL;
	struct proc *proc = fault ? find_proc(task) : NULL;

	if (!proc || has_restored_mask(fault))
		return NULL;
	proc->fatal_signal = (struct fatal_signal){ .flags = SIGNAL_HANDLER_EXITED };
	set_fault(&proc->fatal_signal, fault);
	return fault;
}

/* Set by user space when --timeout ends the command, to see where that SIGTERM finds it. */
bool timed_out;

/* Called by every exiting thread, while it still has its memory. */
__noinline int examine_dying_thread(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 signal = task->signal->group_exit_code & 0x7f;
	const struct fault *fault = NULL;
	struct proc *proc;

	if (!signal && ((task->flags & PF_SIGNALED) || !(fault = note_exit_from_handler(task))))
		return 0;
	if (!settings.stacks ||
	    (signal && !signal_has_stack(signal) && !(timed_out && signal == SIGTERM)))
		return 0;
	proc = find_proc(task);
	if (!proc || proc->stack_taken || proc->is_helper || is_32_bit_program() ||
	    mm_was_reaped(task->mm))
		return 0;
	if (signal) {
		bool known = proc->fatal_signal.signal == signal;

		if (!is_thread_to_show(task, known ? proc->fatal_signal.culprit_tid : 0))
			return 0;
		if (known && (proc->fatal_signal.flags & SIGNAL_IN_HANDLER))
			fault = latest_fault();
	}
	/* Two threads can both get here. User space keeps the first stack. */
	proc->stack_taken = true;
	return send_stack(fault);
}
