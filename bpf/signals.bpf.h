/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Who sent the signal that will kill a process, or which instruction raised it. */
#pragma once

#include "cgroups.bpf.h"
#include "faults.bpf.h"
#include "senders.bpf.h"

#define PROBED_STACK_BYTES (128 << 10) /* a JVM touches this far ahead of its stack pointer */
#define MAX_LOCALS_BYTES (64 << 20)
#define RELAY_MS 5000

static __always_inline bool is_harmless(__u64 signal)
{
	/* From SIGCHLD to SIGURG, the default is to ignore, stop or continue. */
	return (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
}

static __always_inline bool is_fault_signal(__u64 signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGTRAP;
}

/* A signal that the kernel raises, as from a timer, has nothing to do with the task that runs. */
static __always_inline bool is_sent_by_current(__u64 signal, __u64 info, int code,
					       struct task_struct *target, bool to_itself)
{
	struct task_struct *current = bpf_get_current_task_btf();

	/*
	 * No siginfo comes with a write to cgroup.kill, nor on some kernels with kill(), nor with
	 * the signal that a child has asked for at its parent's exit. None comes with a failed
	 * write's signal either.
	 */
	if (info == SEND_SIG_NOINFO && (current->flags & PF_EXITING))
		return (__u64)BPF_CORE_READ(target, pdeath_signal) == signal;
	if (info == SEND_SIG_NOINFO)
		return !(current->flags & PF_KTHREAD) &&
		       !(to_itself && (signal == SIGPIPE || signal == SIGXFSZ));
	return code == SI_USER || code == SI_QUEUE || code == SI_TKILL;
}

static __always_inline struct process_id id_of_target(struct task_struct *target)
{
	return (struct process_id){
		.start_ns = BPF_CORE_READ(target, group_leader, start_boottime),
		.tgid = BPF_CORE_READ(target, tgid),
	};
}

/* A process that raises a signal which it was sent is only passing it on. Blame the sender. */
static __always_inline void find_first_sender(struct fatal_signal *fatal, const struct proc *proc,
					      struct process_id id)
{
	const struct fatal_signal *earlier = &proc->fatal_signal;

	if (earlier->signal != fatal->signal)
		earlier = find_earlier_signal(id, fatal->signal);
	if (earlier && !(fatal->flags & SIGNAL_HAS_IP))
		*fatal = *earlier;
}

/* If the process takes the signal and then exits, the signal may be why. */
static __always_inline void note_received(struct proc *proc, struct process_id id,
					  const struct fatal_signal *signal)
{
	struct task_struct *current = bpf_get_current_task_btf();
	bool from_terminal = !signal->flags && signal->signal <= SIGQUIT;

	if (((signal->flags & SIGNAL_SENT) || from_terminal) &&
	    (signal_asks_to_stop(signal->signal) || !signal_asks_to_stop(proc->received_signal)))
		proc->received_signal = signal->signal;
	if ((signal->flags & SIGNAL_SENT) &&
	    (__u32)current->group_leader->real_parent->tgid != id.tgid)
		proc->told_ms = signal->time_ms;
}

static __always_inline void save_fatal_signal(struct task_struct *target,
					      struct fatal_signal *fatal, bool raised)
{
	struct signal_struct *signal = BPF_CORE_READ(target, signal);
	struct process_id id = id_of_target(target);
	struct proc *proc = find_proc_by_id(&id);

	if (!proc)
		return;
	/* A SIGKILL that ends a core dump becomes the exit status, but the crash came first. */
	if (is_dumping_core(signal, false)) {
		proc->fatal_signal.flags |= SIGNAL_DUMPED;
		return;
	}
	/* The process is dying of another signal already. */
	if ((BPF_CORE_READ(signal, flags) & SIGNAL_GROUP_EXIT) &&
	    (BPF_CORE_READ(signal, group_exit_code) & 0x7f) != fatal->signal)
		return;
	if (raised)
		find_first_sender(fatal, proc, id);
	else /* it has no handler, but sigwait() or a signalfd may take it */
		note_received(proc, id, fatal);
	if (proc->fatal_signal.signal && proc->fatal_signal.signal != fatal->signal)
		keep_earlier_signal(id, &proc->fatal_signal);
	proc->fatal_signal = *fatal;
}

/* Of the kernel's own signals only the terminal's are kept: a timer's would come too often. */
static __always_inline void save_handled_signal(struct task_struct *target,
						const struct fatal_signal *signal)
{
	struct process_id id = id_of_target(target);
	struct proc *proc;

	if (!(signal->flags & SIGNAL_SENT) && signal->signal > SIGQUIT)
		return;
	proc = find_proc_by_id(&id);
	if (!proc)
		return;
	keep_earlier_signal(id, signal);
	note_received(proc, id, signal);
}

/* An exec that fails after the old program is gone ends in a SIGSEGV, though nothing faulted. */
static __always_inline bool is_own_fault(__u64 signal, __u64 info, int code,
					 struct task_struct *target)
{
	return is_fault_signal(signal) && info > SEND_SIG_PRIV && code > 0 &&
	       (__u64)target == bpf_get_current_task() &&
	       !BPF_CORE_READ_BITFIELD_PROBED(target, in_execve);
}

/* The access was just below the stack pointer, or that has itself left the stack. */
static __always_inline bool is_overflow(__u64 address, __u64 sp)
{
	char byte;

	return sp - address <= PROBED_STACK_BYTES ||
	       (address - sp <= MAX_LOCALS_BYTES && bpf_probe_read_user(&byte, 1, (void *)sp));
}

static __always_inline void read_fault(struct fatal_signal *fatal, struct kernel_siginfo *info,
				       int code)
{
	__u64 sp = 0;

	fatal->flags = SIGNAL_FAULT;
	if (read_user_registers(&fatal->fault_ip, &sp))
		fatal->flags |= SIGNAL_HAS_IP;
	if (code != SI_KERNEL) {
		fatal->fault_addr = (__u64)BPF_CORE_READ(info, _sifields._sigfault._addr);
		fatal->flags |= SIGNAL_HAS_ADDR;
		if (sp && fatal->signal == SIGSEGV && is_overflow(fatal->fault_addr, sp))
			fatal->flags |= SIGNAL_OVERFLOW;
	}
}

static __always_inline bool is_named(const char comm[COMM_BYTES], const char name[8])
{
	return *(const __u64 *)comm == *(const __u64 *)name;
}

/* A script sends its signals through kill, pkill or killall, so those stand for their parent. */
static __always_inline __u64 sender_image(struct task_struct *sender, const char comm[COMM_BYTES])
{
	if (is_named(comm, "kill\0\0\0") || is_named(comm, "pkill\0\0") ||
	    is_named(comm, "killall"))
		sender = sender->group_leader->real_parent;
	return naming_image(sender, find_proc(sender));
}

static __always_inline void set_sender(struct fatal_signal *fatal_signal, bool to_itself)
{
	struct task_struct *current = bpf_get_current_task_btf();
	const struct proc *sender = find_proc(current);
	const struct fault *handled;

	fatal_signal->flags = SIGNAL_SENT;
	if (sender && sender->told_ms && fatal_signal->time_ms - sender->told_ms <= RELAY_MS)
		fatal_signal->flags |= SIGNAL_RELAYED;
	fatal_signal->sender_pid = visible_pid(current);
	__builtin_memcpy(fatal_signal->sender_comm, current->group_leader->comm, COMM_BYTES);
	fatal_signal->sender_image = sender_image(current, fatal_signal->sender_comm);
	handled = to_itself ? fault_being_handled() : NULL;
	if (handled)
		set_fault(fatal_signal, handled);
}

/* So that the recorder does not pass on a signal that its command has had already. */
__u64 command_signalled_ns[STANDARD_SIGNALS];

static __always_inline void note_for_command(__u64 signal, struct task_struct *target)
{
	if (settings.command_pid && signal < STANDARD_SIGNALS &&
	    (__u32)BPF_CORE_READ(target, tgid) == command_tgid &&
	    (__u64)bpf_get_current_task_btf()->signal != recorder_ns.signal)
		command_signalled_ns[signal] = bpf_ktime_get_boot_ns();
}

/* A raw tracepoint, since `info` can be SEND_SIG_NOINFO or SEND_SIG_PRIV and not a pointer. */
SEC("raw_tp/signal_generate")
int on_signal(const __u64 *args)
{
	__u64 signal = args[0], info = args[1], result = args[4];
	struct task_struct *target = (void *)args[2];
	struct fatal_signal fatal_signal = { .signal = signal };
	struct k_sigaction *action;
	int code = SI_KERNEL;
	bool handled, raised = false;

	if (is_harmless(signal))
		return 0;
	note_for_command(signal, target);
	if (result != TRACE_SIGNAL_DELIVERED && result != TRACE_SIGNAL_LOSE_INFO)
		return 0;
	fatal_signal.time_ms = boot_ms();
	action = action_for(target, signal);
	handled = (__u64)BPF_CORE_READ(action, sa.sa_handler) != SIG_DFL;
	if (info > SEND_SIG_PRIV)
		code = BPF_CORE_READ((struct kernel_siginfo *)info, si_code);

	if (is_own_fault(signal, info, code, target)) {
		const struct fault *outer;

		read_fault(&fatal_signal, (void *)info, code);
		if (handled) {
			remember_fault(&fatal_signal, action);
			return 0;
		}
		/* Some handlers queue the fault's own siginfo again, from wherever they are. */
		outer = fault_being_handled();
		if (outer && outer->addr == fatal_signal.fault_addr)
			set_fault(&fatal_signal, outer);
	} else {
		bool to_itself = BPF_CORE_READ(target, tgid) == bpf_get_current_task_btf()->tgid;
		bool sent = is_sent_by_current(signal, info, code, target, to_itself);

		raised = sent && to_itself;
		if (handled && raised) {
			if (signal_has_stack(signal))
				remember_fault(&fatal_signal, action);
			return 0;
		}
		if (sent)
			set_sender(&fatal_signal, to_itself);
		else if (signal == SIGKILL && info == SEND_SIG_PRIV)
			find_memory_limit(&fatal_signal, (__u64)target);
		if (handled) {
			save_handled_signal(target, &fatal_signal);
			return 0;
		}
	}
	if (raised || (fatal_signal.flags & SIGNAL_FAULT) || (signal == SIGSYS && code > 0))
		fatal_signal.culprit_tid = bpf_get_current_task_btf()->pid;
	save_fatal_signal(target, &fatal_signal, raised);
	return 0;
}
