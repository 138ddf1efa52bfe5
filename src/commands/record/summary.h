/* SPDX-License-Identifier: MIT */
/* What the recorder keeps of a run for its summary, in memory that does not grow with the run. */
#pragma once

#include "findings/findings.h"
#include "pipeline/group_table.h"

struct named_process {
	int64_t pid;
	int64_t amount;
	char name[64];
};

/* A wrapped command and its descendants. */
struct tree_totals {
	struct group_table groups; /* holds a single group */
	int64_t processes;
	struct named_process busiest; /* ns */
	struct named_process largest; /* peak RSS, kB */
};

/* What the recorder itself has used. */
struct recorder_cost {
	int64_t startup_cpu_ns;
	int64_t sampling_cpu_ns;
	int64_t helper_cpu_ns; /* for naming stacks */
	int64_t own_kb;
	int64_t kernel_kb;
};

struct summary {
	const struct coverage *coverage;
	int64_t samples;
	int64_t extra_samples;
	struct findings findings; /* for findings_finish(), unless SUMMARY_COUNTS */
	struct tree_totals tree;  /* only where the source is ONLY_COMMAND */

	/* The caller's to fill in */
	int64_t skipped_slots;
	int64_t skipped_hooks; /* UNKNOWN without BPF */
	int64_t elapsed_ns;
	struct recorder_cost cost;
};

/* How much the summary collects. Each level costs more than the one before. */
enum summary_depth {
	SUMMARY_COUNTS,
	SUMMARY_LOOPS,
	SUMMARY_FINDINGS,
};

void summary_attach(struct summary *summary, struct feed *feed, enum summary_depth depth);
void summary_free(struct summary *summary);

/* UNKNOWN if exits are not watched. */
static inline int64_t summary_lost(const struct summary *summary)
{
	return summary->coverage->source->sample.lost;
}
