/* SPDX-License-Identifier: MIT */
/* What the recorder says of a run: the progress line and the closing summary. */
#pragma once

#include <stdio.h>

#include "commands/record/snapshot_store.h"
#include "commands/record/summary.h"
#include "model/filter.h"
#include "text/fmt.h"

/* How a wrapped command ended. */
struct command_result {
	int wait_status;
	int64_t wall_ns;
	int64_t reaped_cpu_ns;
	bool timed_out;
};

/* `planned` is UNKNOWN for a run with no end. */
struct phrase summary_progress(const struct summary *summary, int64_t planned);

/* Where the recording went, and what is in it. */
struct summary_file {
	const char *path;
	bool extended;
	const char *full_path; /* of the full recording beside it, or NULL */
	const struct filter *filter;
};

/* The summary must have SUMMARY_FINDINGS, and those must be finished. */
void summary_print(const struct summary *summary, const struct summary_file *file, FILE *out);

/* Describes the command's processes only if exactly those were recorded, to their end. */
void summary_print_command(const struct summary *summary, const struct command_result *result,
			   FILE *out);

/* For each process that crashed, the command that shows what grew. */
void summary_print_snapshots(const struct store *store, const char *path, FILE *out);
