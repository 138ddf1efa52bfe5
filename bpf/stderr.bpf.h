/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which writes may be a process's last words, and the sending of them when it fails. */
#pragma once

#include "describe.bpf.h"
#include "registers.bpf.h"
#include "ring.bpf.h"
#include "writers.bpf.h"

#define MAX_WRITE_PARTS 32 /* of one writev() */
#define BULK_BYTES 32768   /* so much in one write to standard output is data */
#define WAKE_GAP_NS 2000000ULL
#define STDOUT_FD 1
#define STDERR_FD 2
#define NO_STREAM STREAMS

static __u64 woken_for_failure_ns;

/* Whether user space should be woken now, to attach the hook before the program restarts. */
static __always_inline bool may_start_listening(const struct process_record *exit)
{
	if (settings.last_words != WORDS_OF_LOOPS || !exit->exit_event.exit_status.wait_status ||
	    exit->exit_event.time_ns - woken_for_failure_ns < WAKE_GAP_NS)
		return false;
	woken_for_failure_ns = exit->exit_event.time_ns;
	return true;
}

/* Returns how much of `written` is left for the parts after it. */
__noinline __u64 append_iovec(struct writer *writer, __u64 address, __u64 written)
{
	struct {
		__u64 base;
		__u64 length;
	} part;

	if (bpf_probe_read_user(&part, sizeof(part), (void *)address))
		return 0;
	part.length = at_most(part.length, written);
	append_words(writer, part.base, part.length);
	return written - part.length;
}

/* The descriptor is closed or leads nowhere, so the program will not try the same bytes again. */
static __always_inline bool is_dead_end(long result)
{
	return result == -EBADF || result == -EPIPE || result == -EIO || result == -ENOSPC;
}

/* Opened to append, and named *.log. A database's own log is not opened so, or is no text. */
static __always_inline bool is_log_file(struct file *file)
{
	struct dentry *dentry;
	__u32 length, suffix = 0;

	if (!(BPF_CORE_READ(file, f_flags) & O_APPEND))
		return false;
	dentry = BPF_CORE_READ(file, f_path.dentry);
	length = BPF_CORE_READ(dentry, d_name.len);
	if (length >= sizeof(suffix))
		bpf_probe_read_kernel(&suffix, sizeof(suffix),
				      BPF_CORE_READ(dentry, d_name.name) + length - sizeof(suffix));
	return suffix == *(const __u32 *)".log";
}

/*
 * Returns an enum stream, or NO_STREAM. What leads to the same place as standard error counts as
 * standard error. For a terminal or /dev/null, that is true only of standard output.
 */
__noinline int stream_of(__u32 fd)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file *file, *errors;
	struct inode *inode;

	if (fd == STDERR_FD || (fd == STDOUT_FD && settings.last_words == WORDS_STDERR_AND_STDOUT))
		return STREAM_STDERR;
	file = file_at(task, fd);
	errors = file_at(task, STDERR_FD);
	if (!file)
		return NO_STREAM;
	inode = BPF_CORE_READ(file, f_inode);
	if (errors && inode == BPF_CORE_READ(errors, f_inode) &&
	    (fd == STDOUT_FD || (BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFCHR))
		return STREAM_STDERR;
	return fd == STDOUT_FD || is_log_file(file) ? STREAM_ELSEWHERE : NO_STREAM;
}

/* At the call's end: before it, a page that was never touched cannot be read from BPF. */
SEC("tp_btf/sys_exit")
int on_syscall_exit(const __u64 *args)
{
	struct write_call call;
	long result = (long)args[1];
	struct writer *writer;
	__u64 written;
	__u32 stream;

	if (!read_write_call((void *)args[0], &call) || (result <= 0 && !is_dead_end(result)))
		return 0;
	stream = stream_of(call.fd);
	if (stream >= NO_STREAM || (stream == STREAM_ELSEWHERE && result >= BULK_BYTES) ||
	    is_32_bit_program(bpf_get_current_task_btf()))
		return 0;
	writer = begin_write(stream);
	written = result > 0 ? result : MAX_RW_COUNT;
	if (!call.is_vector)
		return append_words(writer, call.address, at_most(call.count, written));
	for (__u64 i = 0; i < MAX_WRITE_PARTS && i < call.count && written; i++)
		written = append_iovec(writer, call.address + 16 * i, written);
	return 0;
}

/*
 * Sends what the current process, or its parent, has written to a stream. The record is a copy,
 * since several children of one parent can die at once. Returns false if the words are lost.
 */
__noinline int send_stream(__u32 stream, __u32 of_parent)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct writer *writer =
		find_writer(of_parent ? task->group_leader->real_parent : task, stream);
	struct long_stderr_record *sent = NULL;
	struct long_burst *burst;
	__u64 flags;

	if (!writer || writer->latest_ns < listening_since_ns)
		return writer || of_parent;
	flags = flags_to_send(DETAIL_RESERVE_BYTES, false);
	if (!flags)
		return false;
	burst = of_parent ? NULL : long_burst_of(writer);
	if (burst && writer->record.total > STDERR_BYTES &&
	    (sent = bpf_ringbuf_reserve(&ring, sizeof(*sent), 0)))
		bpf_probe_read_kernel(sent->ring, sizeof(sent->ring), burst->ring);
	else if (!(sent = bpf_ringbuf_reserve(&ring, sizeof(sent->record), 0)))
		return false;
	bpf_probe_read_kernel(&sent->record, sizeof(sent->record), &writer->record);
	sent->record.kind = RECORD_STDERR;
	sent->record.stream = stream;
	sent->record.id = id_of(task);
	sent->record.victim_pid = of_parent ? own_tid(task->group_leader) : 0;
	bpf_ringbuf_submit(sent, flags);
	return true;
}

/* After the exit event of a process that failed. A parent that killed it may have said why. */
static __always_inline void send_words(const struct proc *proc, const struct scratch *exit)
{
	bool by_parent = exit && exit->record.ppid &&
			 exit->record.exit_event.fatal_signal.sender_pid == exit->record.ppid;
	bool sent = true;

	for (__u32 stream = 0; stream < STREAMS; stream++)
		if (proc->streams_written & 1 << stream)
			sent &= send_stream(stream, false);
	for (__u32 stream = 0; by_parent && stream < STREAMS; stream++)
		sent &= send_stream(stream, true);
	if (!sent)
		__sync_fetch_and_add(&losses.last_words, 1);
}
