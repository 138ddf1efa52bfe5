/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What each process last wrote to descriptor 2, or to descriptor 1 if that is the same log. */
#pragma once

#include "procs.bpf.h"
#include "registers.bpf.h"
#include "ring.bpf.h"

#define MAX_WRITERS 1024
#define MAX_WRITE_PARTS 32	  /* of one writev() */
#define BURST_GAP_NS 200000000ULL /* a longer silence begins a new burst */
#define WAKE_GAP_NS 2000000ULL
#define STDOUT_FD 1
#define STDERR_FD 2

struct writer {
	__u64 latest_ns;
	struct stderr_record record;
	/* Never written. The verifier cannot tell that a copy's offset and length fit together. */
	char slack[STDERR_BYTES - BURST_HEAD_BYTES];
};

/* LRU: the processes that have been silent longest make room. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_WRITERS);
	__type(key, struct process_id);
	__type(value, struct writer);
} writers SEC(".maps");

static const struct writer silent_writer;

/* Set by user space as it attaches the hook. Earlier text has a gap after it, and is discarded. */
__u64 listening_since_ns;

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

static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	barrier_var(value);
	return value < limit ? value : limit;
}

/* Bytes that cannot be read become zeroes. */
__noinline int append_stderr(struct writer *writer, __u64 from, __u64 bytes)
{
	__u64 total, at, part;

	if (!writer)
		return 0;
	total = __sync_fetch_and_add(&writer->record.total, bytes);
	at = at_most(total - writer->record.burst_start, BURST_HEAD_BYTES);
	part = at_most(at_most(bytes, BURST_HEAD_BYTES - at), BURST_HEAD_BYTES);
	bpf_probe_read_user(writer->record.head + at, part, (void *)from);

	part = at_most(bytes, STDERR_BYTES);
	from += bytes - part;
	at = (total + bytes - part) % STDERR_BYTES;
	bytes = at_most(at_most(part, STDERR_BYTES - at), STDERR_BYTES);
	bpf_probe_read_user(writer->record.tail + at, bytes, (void *)from);
	bpf_probe_read_user(writer->record.tail, at_most(part - bytes, STDERR_BYTES),
			    (void *)(from + bytes));
	return 0;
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
	append_stderr(writer, part.base, part.length);
	return written - part.length;
}

static __always_inline struct writer *begin_write(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct process_id id = id_of(task);
	struct writer *writer = bpf_map_lookup_elem(&writers, &id);
	__u64 now_ns = bpf_ktime_get_boot_ns();

	if (!writer) {
		struct proc *proc = find_proc(task);

		if (!proc)
			return NULL;
		proc->wrote_stderr = true;
		bpf_map_update_elem(&writers, &id, &silent_writer, BPF_NOEXIST);
		writer = bpf_map_lookup_elem(&writers, &id);
	}
	if (!writer)
		return NULL;
	if (writer->latest_ns < listening_since_ns)
		writer->record.total = writer->record.burst_start = 0;
	if ((__s64)(now_ns - writer->latest_ns) > (__s64)BURST_GAP_NS)
		writer->record.burst_start = writer->record.total;
	writer->latest_ns = now_ns;
	return writer;
}

/* The descriptor is closed or leads nowhere, so the program will not try the same bytes again. */
static __always_inline bool is_dead_end(long result)
{
	return result == -EBADF || result == -EPIPE || result == -EIO || result == -ENOSPC;
}

static __always_inline struct inode *inode_of(struct file *file)
{
	return BPF_CORE_READ(file, f_inode);
}

/* Standard output is a log when it leads to the same file, terminal or socket as standard error. */
static __always_inline bool is_log(__u32 fd)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file *files[STDERR_FD + 1];

	if (fd != STDOUT_FD || settings.last_words == WORDS_STDERR_AND_STDOUT)
		return fd == STDOUT_FD || fd == STDERR_FD;
	if (bpf_probe_read_kernel(files, sizeof(files), BPF_CORE_READ(task, files, fdt, fd)) ||
	    !files[STDERR_FD])
		return false;
	return inode_of(files[STDOUT_FD]) == inode_of(files[STDERR_FD]);
}

/* At the call's end: before it, a page that was never touched cannot be read from BPF. */
SEC("tp_btf/sys_exit")
int on_syscall_exit(const __u64 *args)
{
	struct write_call call;
	long result = (long)args[1];
	struct writer *writer;
	__u64 written;

	if (!read_write_call((void *)args[0], &call) || !is_log(call.fd) ||
	    (result <= 0 && !is_dead_end(result)) || is_32_bit_program())
		return 0;
	writer = begin_write();
	written = result > 0 ? result : MAX_RW_COUNT;
	if (!call.is_vector)
		return append_stderr(writer, call.address, at_most(call.count, written));
	for (__u64 i = 0; i < MAX_WRITE_PARTS && i < call.count && written; i++)
		written = append_iovec(writer, call.address + 16 * i, written);
	return 0;
}

/* After the exit event. Sends the stderr record only if the process failed. */
static __always_inline void send_stderr(struct task_struct *task, struct proc *proc, bool badly)
{
	struct process_id id = id_of(task);
	struct writer *writer;

	if (!proc->wrote_stderr)
		return;
	proc->wrote_stderr = false;
	writer = bpf_map_lookup_elem(&writers, &id);
	if (writer) {
		writer->record.kind = RECORD_STDERR;
		writer->record.id = id;
	}
	if (badly && !(writer && writer->latest_ns < listening_since_ns) &&
	    !(writer && send(&writer->record, sizeof(writer->record), DETAIL_RESERVE_BYTES)))
		__sync_fetch_and_add(&losses.last_words, 1);
	bpf_map_delete_elem(&writers, &id);
}
