/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Room for what processes have last written. Each has a small ring. The few that write a long
 * burst, such as a backtrace, also borrow a large one.
 */
#pragma once

#include "procs.bpf.h"

#define MAX_WRITERS 1024
#define BURST_GAP_NS 200000000ULL /* a longer silence begins a new burst */
#define COPY_BYTES 4096		  /* at a time, into a large ring */

struct writer {
	__u64 latest_ns;
	__u32 long_index;
	__u32 ticket; /* the long_bursts entry is its own while that has the same; 0 for none */
	struct stderr_record record;
	/* Never written. The verifier cannot tell that a copy's offset and length fit together. */
	char slack[STDERR_BYTES - BURST_HEAD_BYTES - WRITE_MARKS * sizeof(struct write_mark)];
};

/* The key is a process_id with the stream in `pad`. The longest silent make room. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_WRITERS);
	__type(key, struct process_id);
	__type(value, struct writer);
} writers SEC(".maps");

struct long_burst {
	__u64 latest_ns; /* 0 if it is free */
	__u64 ticket;
	char ring[LONG_BURST_BYTES];
	char slack[COPY_BYTES];
};

/* Not an LRU map, which evicts 128 entries at a time. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, LONG_BURSTS);
	__type(key, __u32);
	__type(value, struct long_burst);
} long_bursts SEC(".maps");

static const struct writer silent_writer;
static __u64 tickets;

/* Set by user space as it attaches the hook. Earlier text has a gap after it, and is discarded. */
__u64 listening_since_ns;

static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	barrier_var(value);
	return value < limit ? value : limit;
}

static __always_inline struct process_id writer_key(struct task_struct *task, __u32 stream)
{
	struct process_id key = id_of(task);

	key.pad = stream;
	return key;
}

static __always_inline struct writer *find_writer(struct task_struct *task, __u32 stream)
{
	struct process_id key = writer_key(task, stream);

	return bpf_map_lookup_elem(&writers, &key);
}

static __always_inline struct long_burst *long_burst_of(const struct writer *writer)
{
	__u32 index = writer->long_index;
	struct long_burst *burst =
		writer->ticket ? bpf_map_lookup_elem(&long_bursts, &index) : NULL;

	return burst && burst->ticket == writer->ticket ? burst : NULL;
}

/* Takes the large ring that has gone unused longest, for the bytes from `offset` on. */
__noinline int borrow_long_burst(struct writer *writer, __u64 offset)
{
	__u64 oldest_ns = ~0ULL;
	struct long_burst *burst;
	__u32 index;

	if (!writer)
		return 0;
	for (__u32 i = 0; i < LONG_BURSTS; i++) {
		index = i;
		burst = bpf_map_lookup_elem(&long_bursts, &index);
		if (burst && burst->latest_ns < oldest_ns) {
			oldest_ns = burst->latest_ns;
			writer->long_index = i;
		}
	}
	index = writer->long_index;
	burst = bpf_map_lookup_elem(&long_bursts, &index);
	if (!burst)
		return 0;
	burst->ticket = writer->ticket = __sync_fetch_and_add(&tickets, 1) + 1;
	writer->record.long_start = offset;
	return 0;
}

/* Copies up to the end of one piece of the ring, and returns how much that was. */
__noinline __u64 copy_piece(struct writer *writer, __u64 offset, __u64 from, __u64 bytes)
{
	struct long_burst *burst = writer ? long_burst_of(writer) : NULL;

	if (!burst)
		return bytes;
	bytes = at_most(at_most(bytes, COPY_BYTES - offset % COPY_BYTES), COPY_BYTES);
	bpf_probe_read_user(burst->ring + offset % LONG_BURST_BYTES, bytes, (void *)from);
	burst->latest_ns = writer->latest_ns;
	return bytes;
}

static __always_inline void append_to_long_burst(struct writer *writer, __u64 offset, __u64 from,
						 __u64 bytes)
{
	__u64 done = bytes - at_most(bytes, LONG_BURST_BYTES);

	if (!long_burst_of(writer)) {
		if (offset + bytes - writer->record.burst_start <= BURST_HEAD_BYTES)
			return;
		borrow_long_burst(writer, offset);
	}
	for (int i = 0; i <= LONG_BURST_BYTES / COPY_BYTES && done < bytes; i++)
		done += copy_piece(writer, offset + done, from + done, bytes - done);
}

/* Bytes that cannot be read become zeroes. */
__noinline int append_words(struct writer *writer, __u64 from, __u64 bytes)
{
	__u64 total, at, part;

	if (!writer)
		return 0;
	total = __sync_fetch_and_add(&writer->record.total, bytes);
	at = at_most(total - writer->record.burst_start, BURST_HEAD_BYTES);
	part = at_most(at_most(bytes, BURST_HEAD_BYTES - at), BURST_HEAD_BYTES);
	bpf_probe_read_user(writer->record.head + at, part, (void *)from);
	append_to_long_burst(writer, total, from, bytes);

	part = at_most(bytes, STDERR_BYTES);
	from += bytes - part;
	at = (total + bytes - part) % STDERR_BYTES;
	bytes = at_most(at_most(part, STDERR_BYTES - at), STDERR_BYTES);
	bpf_probe_read_user(writer->record.tail + at, bytes, (void *)from);
	bpf_probe_read_user(writer->record.tail, at_most(part - bytes, STDERR_BYTES),
			    (void *)(from + bytes));
	return 0;
}

static __always_inline struct write_mark *mark_at(struct stderr_record *record, __u64 count)
{
	return &record->marks[at_most(count % WRITE_MARKS, WRITE_MARKS - 1)];
}

static __always_inline void mark_time(struct stderr_record *record)
{
	__u32 count = record->mark_count, now_ms = boot_ms();

	if (count && now_ms - mark_at(record, count - 1)->time_ms < WRITE_MARK_MS)
		return;
	*mark_at(record, count) = (struct write_mark){ now_ms, record->total };
	record->mark_count = count + 1;
}

/* The current process's writer, ready for append_words(); NULL if the process is not watched. */
static __always_inline struct writer *begin_write(__u32 stream)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct writer *writer = find_writer(task, stream);
	__u64 now_ns = bpf_ktime_get_boot_ns();

	if (!writer) {
		struct process_id key = writer_key(task, stream);
		struct proc *proc = find_proc(task);

		if (!proc)
			return NULL;
		proc->streams_written |= 1 << stream;
		bpf_map_update_elem(&writers, &key, &silent_writer, BPF_NOEXIST);
		writer = bpf_map_lookup_elem(&writers, &key);
	}
	if (!writer)
		return NULL;
	if (writer->latest_ns < listening_since_ns)
		writer->record.total = writer->record.mark_count = writer->ticket = 0;
	if ((__s64)(now_ns - writer->latest_ns) > (__s64)BURST_GAP_NS || !writer->record.total)
		writer->record.burst_start = writer->record.total;
	writer->latest_ns = now_ns;
	mark_time(&writer->record);
	return writer;
}

__noinline int forget_stream(__u32 stream)
{
	struct process_id key = writer_key(bpf_get_current_task_btf(), stream);
	struct writer *writer = bpf_map_lookup_elem(&writers, &key);
	struct long_burst *burst = writer ? long_burst_of(writer) : NULL;

	if (burst)
		burst->latest_ns = 0;
	bpf_map_delete_elem(&writers, &key);
	return 0;
}

/* At the current process's exit, and at its exec: a launcher's words are not the program's. */
static __always_inline void forget_words(struct proc *proc)
{
	for (__u32 stream = 0; stream < STREAMS && settings.last_words; stream++)
		if (proc->streams_written & 1 << stream)
			forget_stream(stream);
	proc->streams_written = 0;
}
