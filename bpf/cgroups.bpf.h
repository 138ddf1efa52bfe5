/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What user space cannot read of a process's cgroups in time, or cheaply. */
#pragma once

#include "kernel.bpf.h"
#include "record.h"

#define MAX_CGROUP_DEPTH 16
#define CHARGE_BATCH_PAGES 64

static __always_inline struct cgroup_subsys_state *state_of(struct css_set *set, __u32 controller)
{
	struct cgroup_subsys_state *state = NULL;

	bpf_probe_read_kernel(&state, sizeof(state),
			      (void *)set + bpf_core_field_offset(struct css_set, subsys) +
				      controller * sizeof(state));
	return state;
}

/* NULL if the kernel lacks that controller. */
#define STATE_OF(set, controller)                                                        \
	(bpf_core_enum_value_exists(enum cgroup_subsys_id, controller)                   \
		 ? state_of(set, bpf_core_enum_value(enum cgroup_subsys_id, controller)) \
		 : NULL)

static __always_inline __u64 stir_serial(__u64 id, struct cgroup_subsys_state *state)
{
	return stir(id, BPF_CORE_READ(state, serial_nr));
}

/* The address of a css_set would not do, as it is soon used again. A serial number never is. */
__noinline __u64 identify_cgroups(__u64 css_set, __u64 v2_id)
{
	struct css_set *set = (void *)css_set;
	__u64 id = stir_serial(v2_id, STATE_OF(set, cpu_cgrp_id));

	id = stir_serial(id, STATE_OF(set, io_cgrp_id));
	id = stir_serial(id, STATE_OF(set, memory_cgrp_id));
	return stir_serial(id, STATE_OF(set, pids_cgrp_id));
}

static __always_inline struct cgroup_subsys_state *memory_cgroup_of(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->cgroups))
		return NULL;
	return STATE_OF(BPF_CORE_READ(task, cgroups), memory_cgrp_id);
}

/*
 * Called as the kernel sends SIGKILL, while the victim still has its memory. If a cgroup of the
 * victim is full then, its limit is the cause; if none is, the whole machine has run out.
 */
__noinline int find_memory_limit(struct fatal_signal *fatal, __u64 victim)
{
	struct cgroup_subsys_state *state = memory_cgroup_of((void *)victim);
	__s64 least_room = 0;

	if (!fatal || !bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id))
		return 0;
	for (__u64 up = 0; up < MAX_CGROUP_DEPTH && state; up++) {
		struct mem_cgroup *cgroup = (void *)state;
		__s64 max = BPF_CORE_READ(cgroup, memory.max);
		__s64 room = max - BPF_CORE_READ(cgroup, memory.usage.counter);

		/* Others may have freed some while the kernel wrote its report. */
		if (room <= (max >> 4) + CHARGE_BATCH_PAGES &&
		    (!fatal->flags || room < least_room)) {
			least_room = room;
			fatal->flags = SIGNAL_AT_MEMORY_LIMIT;
			fatal->limit_pages = max;
			fatal->limit_levels_up = up;
		}
		state = BPF_CORE_READ(state, parent);
	}
	return 0;
}

/* The folder of the cgroup that find_memory_limit() has found. */
__noinline __u64 node_of_memory_limit(__u64 victim, __u64 levels_up)
{
	struct cgroup_subsys_state *state = memory_cgroup_of((void *)victim);

	for (__u64 up = 0; up < MAX_CGROUP_DEPTH && up < levels_up; up++)
		state = BPF_CORE_READ(state, parent);
	return (__u64)BPF_CORE_READ(state, cgroup, kn);
}
