/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Faults that went to a handler, and whether a thread is still in that handler. */
#pragma once

#include "namespace.bpf.h"
#include "registers.bpf.h"

#define MAX_FAULTING_THREADS 2048
#define WATCHED_BYTES 384 /* of the stack at a fault, from the red zone up */
#define SCAN_WORDS 16	  /* at a time: all frames of a program share 512 bytes of stack */
#define SCAN_OVERLAP_WORDS 2
#define MAX_FRAME_BYTES 16384 /* a signal frame with the largest vector registers fits */

/* A thread's latest fault that went to a handler. Or, with no `flags`, a crash signal it raised. */
struct fault {
	__u64 ip;
	__u64 sp;
	__u64 addr;
	__u64 stack_top; /* the handler's frame lies just below */
	__u64 stack_bottom;
	__u64 flags; /* enum signal_flag */
	__u64 stack_hash;
	__u64 signal;
	__u64 blocking_handler; /* the handler's address, if it runs with the signal blocked */
	__u64 registers[REGISTER_WORDS];
};

static const struct fault no_fault;

/* By task_struct address. LRU: a runtime that faults on purpose must not crowd out a crash. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_FAULTING_THREADS);
	__type(key, __u64);
	__type(value, struct fault);
} faults SEC(".maps");

static bool any_fault_handled;

static __always_inline void forget_fault(struct task_struct *task)
{
	__u64 key = (__u64)task;

	/* This runs for every task. A lookup takes no lock, and nearly always finds nothing. */
	if (any_fault_handled && bpf_map_lookup_elem(&faults, &key))
		bpf_map_delete_elem(&faults, &key);
}

/* In a 32-bit signal frame, sp is three words after ip on x86; on Arm, ip is two after sp. */
__noinline int holds_saved_registers_32(__u64 from, __u32 sp, __u32 ip)
{
	__u32 words[2 * (SCAN_WORDS + SCAN_OVERLAP_WORDS)];
	__u64 matched = 0;

	if (bpf_probe_read_user(words, sizeof(words), (void *)from))
		return false;
	/* With no branch in the loop, the verifier has one path to follow. */
	for (int i = 0; i < 2 * SCAN_WORDS; i++) {
		__u64 x86 = (words[i] ^ ip) | (words[i + 3] ^ sp);
		__u64 arm = (words[i] ^ sp) | (words[i + 2] ^ ip);

		barrier_var(x86);
		barrier_var(arm);
		matched |= (x86 - 1) | (arm - 1); /* only 0 - 1 has the top bit set */
	}
	return (int)(matched >> 63);
}

/* A signal frame holds the interrupted sp and ip side by side, on x86-64 and arm64 alike. */
__noinline int holds_saved_registers_64(__u64 from, __u64 sp, __u64 ip)
{
	__u64 words[SCAN_WORDS + 1];

	if (bpf_probe_read_user(words, sizeof(words), (void *)from))
		return false;
	for (int i = 0; i < SCAN_WORDS; i++)
		if (words[i] == sp && words[i + 1] == ip)
			return true;
	return false;
}

/* A function of its own, so that the verifier checks it once and not in each round of a loop. */
__noinline int holds_saved_registers(__u64 from, __u64 sp, __u64 ip)
{
	return holds_saved_registers_64(from, sp, ip) ||
	       (!(sp >> 32) && holds_saved_registers_32(from, sp, ip));
}

__noinline __u64 hash_words(__u64 hash, __u64 from)
{
	__u64 words[SCAN_WORDS];

	bpf_probe_read_user(words, sizeof(words), (void *)from);
	for (int i = 0; i < SCAN_WORDS; i++)
		hash = hash * 0x9e3779b97f4a7c15 + words[i];
	return hash;
}

static __always_inline __u64 hash_stack(__u64 sp)
{
	__u64 from = sp - (is_x86() && !is_32_bit_program(bpf_get_current_task_btf())
				   ? RED_ZONE_BYTES
				   : 0),
	      hash = 0;

	for (__u64 at = 0; at < WATCHED_BYTES; at += 8 * SCAN_WORDS)
		hash = hash_words(hash, from + at);
	return hash;
}

/*
 * The handler still runs if its frame is in the live part of the stack. Neither the signal mask
 * nor the time tells: a JVM unblocks the signal, and may write its report for a minute.
 *
 * An old frame can survive in an array that is never filled. But a program that went on has made
 * other calls, which have changed the stack around the place of the fault.
 */
__noinline int is_in_handler(const struct fault *fault, __u64 sp)
{
	__u64 from;

	if (!fault || sp < fault->stack_bottom)
		return false;
	if (!fault->stack_bottom && hash_stack(fault->sp) != fault->stack_hash)
		return false;
	from = (fault->stack_top & ~7ULL) - 8;
	for (int i = 0; i < MAX_FRAME_BYTES / (SCAN_WORDS * 8); i++) {
		if (from <= sp)
			return false;
		from = from - sp > SCAN_WORDS * 8ULL ? from - SCAN_WORDS * 8ULL : sp;
		if (holds_saved_registers(from, fault->sp, fault->ip))
			return true;
	}
	return false;
}

static __always_inline struct fault *latest_fault(void)
{
	__u64 key = bpf_get_current_task();

	return bpf_map_lookup_elem(&faults, &key);
}

/* The fault whose handler the current thread is in, if any. */
static __always_inline const struct fault *fault_being_handled(void)
{
	const struct fault *fault = latest_fault();
	__u64 ip, sp;

	return fault && fault->flags && read_user_registers(&ip, &sp) && is_in_handler(fault, sp)
		       ? fault
		       : NULL;
}

/*
 * Where the current thread raised `signal`, if it is now in a handler for that on a stack of its
 * own, as Python's faulthandler is after an abort(). Or NULL.
 */
static __always_inline const struct fault *raise_being_handled(__u32 signal)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct fault *raise = any_fault_handled ? latest_fault() : NULL;
	__u64 ip, sp;

	return raise && !raise->flags && raise->signal == signal && read_user_registers(&ip, &sp) &&
			       sp - task->sas_ss_sp < task->sas_ss_size
		       ? raise
		       : NULL;
}

static __always_inline struct k_sigaction *action_for(struct task_struct *task, __u64 signal)
{
	return (void *)BPF_CORE_READ(task, sighand) +
	       bpf_core_field_offset(struct sighand_struct, action) +
	       (signal - 1) * bpf_core_type_size(struct k_sigaction);
}

/*
 * On arm64 a call pushes nothing, so a program can go on and leave the stack at the fault as it
 * was. The signal mask then shows that the handler has returned: a handler that unblocks its
 * signal, as a JVM's does, also sets another.
 */
static __always_inline bool has_restored_mask(const struct fault *fault)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct k_sigaction *action = action_for(task, fault->signal);

	return !is_x86() && !fault->stack_bottom &&
	       !(task->blocked.sig[0] >> (fault->signal - 1) & 1) && fault->blocking_handler &&
	       fault->blocking_handler == (__u64)BPF_CORE_READ(action, sa.sa_handler);
}

/* For a fault, `fatal` must have fault_ip and fault_addr set. */
static __always_inline void remember_fault(const struct fatal_signal *fatal,
					   struct k_sigaction *action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 key = bpf_get_current_task();
	__u64 bottom = task->sas_ss_sp;
	__u64 size = task->sas_ss_size;
	struct fault *fault;

	/* Crash handlers probe memory and fault again. The first fault is the one to blame. */
	if (fault_being_handled())
		return;
	any_fault_handled = true;
	/* Filled in within the map, since a struct fault is too large for the BPF stack. */
	bpf_map_update_elem(&faults, &key, &no_fault, BPF_ANY);
	fault = latest_fault();
	if (!fault)
		return;
	read_user_registers(&fault->ip, &fault->sp);
	read_all_user_registers(fault->registers, bpf_get_current_task_btf());
	fault->addr = fatal->fault_addr;
	fault->flags = fatal->flags & (SIGNAL_HAS_IP | SIGNAL_HAS_ADDR | SIGNAL_OVERFLOW);
	fault->signal = fatal->signal;
	if (!(BPF_CORE_READ(action, sa.sa_flags) & SA_NODEFER))
		fault->blocking_handler = (__u64)BPF_CORE_READ(action, sa.sa_handler);
	fault->stack_top = fault->sp;
	if (size && (BPF_CORE_READ(action, sa.sa_flags) & SA_ONSTACK)) {
		fault->stack_bottom = bottom;
		if (fault->sp - bottom >= size)
			fault->stack_top = bottom + size;
	} else {
		fault->stack_hash = hash_stack(fault->sp);
	}
}

static __always_inline void set_fault(struct fatal_signal *fatal_signal, const struct fault *fault)
{
	fatal_signal->fault_ip = fault->ip;
	fatal_signal->fault_addr = fault->addr;
	fatal_signal->flags |= fault->flags | SIGNAL_IN_HANDLER;
}
