/* SPDX-License-Identifier: MIT */
/*
 * The BPF programs once they are attached. libbpf's object holds 400 kB that only loading needs, so
 * the descriptors are kept and the object is destroyed.
 */
#pragma once

#include "base/base.h"
#include "record.h"

#include <recorder.skel.h>

#define MAX_KEPT_FDS 40

struct bpf_hooks {
	struct recorder_bpf__bss *globals;
	__typeof__(((struct recorder_bpf *)NULL)->links) links;
	struct settings settings;
	int64_t map_bytes; /* kernel memory, estimated from the maps' sizes */

	/* Descriptors of the maps and programs of these names; -1 for one that is not loaded. */
	int ring;
	int stack_ring;
	int fetch_final_stats;
	int is_mapped_file;
	int on_fork;
	int on_exec;
	int on_signal;
	int on_syscall_exit;
	int on_task_exit; /* or on_late_exit, in its place */
	int on_free;

	int kept_fds[MAX_KEPT_FDS];
	size_t kept_count;
};

/* Takes over the links, and destroys the skeleton. Close the result even if this fails. */
int bpf_hooks_keep(struct bpf_hooks *hooks, struct recorder_bpf *skeleton);

/* Returns even if the kernel cannot detach the programs. `hooks` may be all zeroes. */
void bpf_hooks_close(struct bpf_hooks *hooks);

/* How often the kernel has skipped the program, since it was running on that CPU already. */
int64_t bpf_skipped_runs(int program);

/* Runs a program in this thread. Returns its result or a negative errno. */
int bpf_call(int program, const __u64 *args, size_t count);

struct buffer;
/* Fills `records` with all that one of the iterators writes. */
int bpf_list(const struct bpf_link *iterator, struct buffer *records);
