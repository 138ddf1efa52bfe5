/* SPDX-License-Identifier: MIT */
/*
 * Probes in one process's code. They belong to descriptors, so they end with this program however
 * that ends. Since Linux 6.10 one link holds many probes. Before that each is a perf event, and the
 * kernel detaches one after another, slowly.
 */
#pragma once

#include <pthread.h>

#include "base/base.h"
#include "leak_record.h"

#define ATTACH_UPROBE_MULTI 48 /* BPF_TRACE_UPROBE_MULTI, which older headers lack */

struct probe_point {
	uint64_t file_offset;
	enum allocator_call call;
	bool is_emulated;
	bool is_glibc;
};

enum probe_role {
	AT_CALL,    /* runs `on_call` */
	AT_RETURN,  /* runs `on_return` when the function at the point returns */
	AFTER_CALL, /* runs `on_return` at the point itself */
};

/* What a probe costs the process each time, and how long it takes to detach. */
struct trap_costs {
	int64_t emulated_ns;
	int64_t stepped_ns;
	int64_t detach_ns;
};

/* A thread that closes a descriptor. */
struct closer {
	pthread_t thread;
	bool is_running;
};

struct uprobe_link {
	int fd;			 /* -1 once it is detached */
	struct bpf_link *single; /* NULL if it is a link of many */
	int file;
	enum probe_role role;
	struct probe_point *points;
	size_t count;
	struct closer closer;
};

/* The caller sets the first part, and zeroes the rest. */
struct uprobes {
	int64_t pid;
	bool multi;
	const struct bpf_program *on_call;
	const struct bpf_program *on_return;
	const volatile __u64 *link_ns; /* what each link has cost so far */
	struct trap_costs costs;

	struct uprobe_link links[MAX_LINKS];
	size_t count;
	struct closer *sweepers;
	size_t sweeper_count;
};

/* Whether links with many probes exist, and follow all threads of a process. */
bool uprobes_can_be_multi(void);

/* For some functions of one file. Those that free memory must not be mixed with others. */
int uprobes_attach(struct uprobes *uprobes, int file, enum probe_role role,
		   const struct probe_point *points, size_t count);

/*
 * Detaches the costliest link, but with `keep_frees` none that sees a free. Returns whether there
 * was any. Unless links are `multi`, it takes costs.detach_ns.
 */
bool uprobes_detach_some(struct uprobes *uprobes, bool keep_frees);

/* Returns once all are gone. More can then be attached. */
void uprobes_detach_all(struct uprobes *uprobes);

/* Takes the probes out of children that have inherited them. */
void uprobes_sweep_children(struct uprobes *uprobes);
