/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The ring buffer to user space, and the count of what did not get through. */
#pragma once

#include "namespace.bpf.h"

#define WAKE_BYTES (settings.ring_bytes / 16)

/* The room that each kind of record leaves free: execs and stderr are dropped first. */
#define DETAIL_RESERVE_BYTES (settings.ring_bytes / 4 * 3)
#define EXIT_RESERVE_BYTES (settings.ring_bytes / 8)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} ring SEC(".maps");

struct losses losses;

/* Set with a wake-up, cleared by user space once it has emptied the ring. */
__u32 reader_woken;

/* The flags with which to send a record; 0 unless `reserve` bytes of the ring are free. */
static __always_inline __u64 flags_to_send(__u64 reserve, bool urgent)
{
	__u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);

	if (waiting > settings.ring_bytes - reserve)
		return 0;
	/* A wake-up costs the dying process more than all the rest, so wake seldom. */
	if (waiting > WAKE_BYTES && !reader_woken) {
		reader_woken = true;
		return BPF_RB_FORCE_WAKEUP;
	}
	return urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline bool send_and_wake(void *record, __u64 bytes, __u64 reserve, bool urgent)
{
	__u64 flags = flags_to_send(reserve, urgent);

	return flags && !bpf_ringbuf_output(&ring, record, bytes, flags);
}

static __always_inline bool send(void *record, __u64 bytes, __u64 reserve)
{
	return send_and_wake(record, bytes, reserve, false);
}
