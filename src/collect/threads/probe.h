/* SPDX-License-Identifier: MIT */
/* The programs of living.bpf.c, which read a living process's threads. For one thread to use. */
#pragma once

#include "collect/backend.h"
#include "stacks/files.h"
#include "stacks/threads.h"

struct probe;

/* Loads nothing yet: each function loads the programs that it needs, the first time. */
struct probe *probe_new(bool debug);
void probe_free(struct probe *probe);

/* Why programs could not be loaded; NULL if all that were needed could. */
const struct refusal *probe_refusal(const struct probe *probe);

/* The CPU time that loading programs has taken. Each is loaded only once. */
int64_t probe_loading_ns(const struct probe *probe);

/* For a stack queue that has no recorder's programs to ask. */
int probe_file_access(struct probe *probe, struct file_access *access);

/* Fills `threads`, which must be empty. -ESRCH if there is no such process. */
int probe_list(struct probe *probe, int64_t pid, struct threads *threads);

/* The stack of a thread that is off the CPU, which the caller frees. NULL if it would not stay. */
struct stack_record *probe_copy(struct probe *probe, int64_t tid);

/* The stacks of running threads. All zeroes is empty. */
struct stack_records {
	struct stack_record **at;
	size_t count;
};

struct sampling {
	int64_t tids[MAX_SAMPLED_THREADS];
	size_t count;
	int64_t for_ns;
	int cancel_fd; /* once this is readable, the sampling ends early; or -1 */
};

/* Adds some thirty samples of each thread that runs all that time. */
int probe_sample(struct probe *probe, const struct sampling *sampling,
		 struct stack_records *samples);

void stack_records_add(struct stack_records *records, const void *record, size_t bytes);
void stack_records_free(struct stack_records *records);
