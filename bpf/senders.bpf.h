/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Signals that did not kill a process at once, but may yet. One went to a handler, which cleans up
 * and raises it again, as make does. Or several wait, and the lowest will be taken first. A
 * process's entry has room only for the latest, so the others are kept here.
 */
#pragma once

#include "procs.bpf.h"

#define MAX_EARLIER_SIGNALS 4096

struct signal_key {
	__u64 start_ns;
	__u32 tgid;
	__u32 signal;
};

/* LRU, since nothing removes the signals that a process survives. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_EARLIER_SIGNALS);
	__type(key, struct signal_key);
	__type(value, struct fatal_signal);
} earlier_signals SEC(".maps");

static __always_inline void keep_earlier_signal(struct process_id id,
						const struct fatal_signal *signal)
{
	struct signal_key key = { id.start_ns, id.tgid, signal->signal };

	bpf_map_update_elem(&earlier_signals, &key, signal, BPF_ANY);
}

static __always_inline const struct fatal_signal *find_earlier_signal(struct process_id id,
								      __u32 signal)
{
	struct signal_key key = { id.start_ns, id.tgid, signal };

	return bpf_map_lookup_elem(&earlier_signals, &key);
}
