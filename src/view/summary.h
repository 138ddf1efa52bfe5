/* SPDX-License-Identifier: MIT */
/* What the recorder says of a run: the progress line and the closing summary. */
#pragma once

#include <stdio.h>

#include "analysis/loops.h"
#include "analysis/tree.h"
#include "snapshot/store.h"

struct summary {
	int64_t samples;
	int64_t extra_samples;
	int64_t skipped_slots;
	int64_t live; /* in the latest sample */
	int64_t exits;
	int64_t crashes;
	int64_t lost; /* UNKNOWN if exits are not watched */
	struct loops *loops;

	int64_t elapsed_ns;
	int64_t startup_cpu_ns;
	int64_t sampling_cpu_ns;
	int64_t own_kb;
	int64_t kernel_kb;
};

void summary_add(struct summary *summary, const struct row *row);

/* `planned` is UNKNOWN for a run with no end. */
void summary_show_progress(const struct summary *summary, int64_t planned);
void summary_print(const struct summary *summary, const char *path, FILE *out);

/* For each process that crashed, the command that shows what grew. */
void summary_print_snapshots(const struct store *store, const char *path, FILE *out);

/* `tree` is NULL unless the recording was of just that tree, and lasted to its end. */
void summary_print_command(int wait_status, int64_t wall_ns, int64_t reaped_cpu_ns,
			   const struct tree *tree, FILE *out);
