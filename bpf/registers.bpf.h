/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A task's user registers, on x86-64 and arm64. One program serves both. */
#pragma once

#include "kernel.bpf.h"
#include "stack_record.h"

#define RED_ZONE_BYTES 128 /* below the stack pointer, and still the function's own on x86-64 */

#define X86_WRITE 1
#define X86_WRITEV 20
#define X86_FUTEX 202
#define ARM64_FUTEX 98
#define ARM64_SVC 0xd4000001
#define ARM64_WRITE 64
#define ARM64_WRITEV 66

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(struct pt_regs___x86, ip);
}

static __always_inline void *user_registers(void)
{
	return (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

/* Where the current task left user space. False on an architecture not listed here. */
static __always_inline bool read_user_registers(__u64 *ip, __u64 *sp)
{
	void *regs = user_registers();
	struct pt_regs___arm64 *arm64 = regs;
	struct pt_regs___x86 *x86 = regs;

	if (bpf_core_field_exists(x86->ip)) {
		*ip = BPF_CORE_READ(x86, ip);
		*sp = BPF_CORE_READ(x86, sp);
		return true;
	}
	if (bpf_core_field_exists(arm64->pc)) {
		*ip = BPF_CORE_READ(arm64, pc);
		if (BPF_CORE_READ(arm64, pstate) & PSR_MODE32_BIT)
			*sp = (__u32)BPF_CORE_READ(arm64, regs[ARM32_SP]);
		else
			*sp = BPF_CORE_READ(arm64, sp);
		return true;
	}
	return false;
}

static __always_inline void read_all_user_registers(__u64 words[REGISTER_WORDS],
						    struct task_struct *task)
{
	bpf_probe_read_kernel(words, 8 * (is_x86() ? X86_WORDS : REGISTER_WORDS),
			      (void *)bpf_task_pt_regs(task));
}

/* One of the current task's user registers, by its member on each architecture. */
#define USER_REGISTER(on_x86, on_arm64)                                \
	(is_x86() ? ((struct pt_regs___x86 *)user_registers())->on_x86 \
		  : ((struct pt_regs___arm64 *)user_registers())->on_arm64)

/* The register through which a thread finds its own variables. */
static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	struct task_struct___arm64 *arm64 = (void *)task;
	struct task_struct___x86 *x86 = (void *)task;

	if (is_x86())
		return BPF_CORE_READ(x86, thread.fsbase);
	return bpf_core_field_exists(arm64->thread.uw.tp_value)
		       ? BPF_CORE_READ(arm64, thread.uw.tp_value)
		       : 0;
}

static __always_inline __u64 instruction_pointer(const __u64 words[REGISTER_WORDS])
{
	return words[is_x86() ? X86_IP : ARM64_PC];
}

static __always_inline __u64 stack_pointer(const __u64 words[REGISTER_WORDS])
{
	return words[is_x86() ? X86_SP : ARM64_SP];
}

/* 0 on x86-64, where every return address is on the stack. */
static __always_inline __u64 link_register(const __u64 words[REGISTER_WORDS])
{
	return is_x86() ? 0 : words[ARM64_LR];
}

/* arm64's pointer authentication signs a return address in its upper bits. */
static __always_inline __u64 code_address(__u64 word)
{
	return is_x86() ? word : word & ((1ULL << USER_ADDRESS_BITS) - 1);
}

/* Also true on any other architecture, whose registers are just as unknown. */
static __always_inline bool is_32_bit_program(struct task_struct *task)
{
	struct pt_regs___arm64 *arm64 = (void *)bpf_task_pt_regs(task);
	struct pt_regs___x86 *x86 = (void *)arm64;

	if (is_x86())
		return (__u16)BPF_CORE_READ_BITFIELD_PROBED(x86, cs) == X86_USER32_CS;
	return !bpf_core_field_exists(arm64->pc) || (BPF_CORE_READ(arm64, pstate) & PSR_MODE32_BIT);
}

/*
 * Whether the current thread, which a signal is ending, was in a system call. arm64 has forgotten
 * the call by then, and has moved back to its instruction if the call can be restarted.
 */
static __always_inline bool was_in_system_call(void)
{
	struct pt_regs___arm64 *arm64 = user_registers();
	struct pt_regs___x86 *x86 = user_registers();
	__u32 code[2] = {};

	if (is_x86())
		return (long)x86->orig_ax >= 0;
	if (bpf_core_field_exists(arm64->pc))
		bpf_probe_read_user(code, sizeof(code), (void *)(arm64->pc - sizeof(*code)));
	return code[0] == ARM64_SVC || code[1] == ARM64_SVC;
}

struct futex_call {
	__u64 address;
	__u32 operation;
	__u32 value;
	__u64 timeout;
};

/* Of a task that is in a system call. Returns whether that is futex(). */
static __always_inline bool read_futex_call(struct task_struct *task, struct futex_call *call)
{
	struct pt_regs___arm64 *arm64 = (void *)bpf_task_pt_regs(task);
	struct pt_regs___x86 *x86 = (void *)arm64;

	if (is_x86()) {
		*call = (struct futex_call){ x86->di, x86->si, x86->dx, x86->r10 };
		return x86->orig_ax == X86_FUTEX;
	}
	if (!bpf_core_field_exists(arm64->pc))
		return false;
	*call = (struct futex_call){ arm64->orig_x0, arm64->regs[1], arm64->regs[2],
				     arm64->regs[3] };
	return (__u32)arm64->regs[8] == ARM64_FUTEX;
}

struct write_call {
	bool is_vector;
	__u32 fd;
	__u64 address;
	__u64 count;
};

/* At the end of a system call. Returns whether it was write() or writev(). */
static __always_inline bool read_write_call(void *regs, struct write_call *call)
{
	struct pt_regs___arm64 *arm64 = regs;
	struct pt_regs___x86 *x86 = regs;

	if (is_x86()) {
		*call = (struct write_call){ x86->orig_ax == X86_WRITEV, x86->di, x86->si,
					     x86->dx };
		return call->is_vector || x86->orig_ax == X86_WRITE;
	}
	if (!bpf_core_field_exists(arm64->pc))
		return false;
	*call = (struct write_call){ arm64->syscallno == ARM64_WRITEV, arm64->orig_x0,
				     arm64->regs[1], arm64->regs[2] };
	return call->is_vector || arm64->syscallno == ARM64_WRITE;
}
