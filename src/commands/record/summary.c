// SPDX-License-Identifier: MIT
#include "commands/record/summary.h"

#include <stdio.h>

#define MAX_CRASHERS 256

static struct group_key as_one_group(const struct row *row)
{
	return group_named("");
}

static void begin_sample(void *context, bool new_run)
{
	struct summary *summary = context;

	group_table_begin_sample(&summary->tree.groups);
}

static void name_process(struct named_process *process, const struct row *row, int64_t amount)
{
	process->pid = row->pid;
	process->amount = amount;
	snprintf(process->name, sizeof(process->name), "%s", row_program(row));
}

static void add_to_tree(void *context, const struct row *row, const struct delta *delta,
			void **data)
{
	struct tree_totals *tree = &((struct summary *)context)->tree;

	group_table_add(&tree->groups, row, delta);
	tree->processes += delta->first;
	if (row->runtime_ns > tree->busiest.amount)
		name_process(&tree->busiest, row, row->runtime_ns);
	if (delta->peak[MEASURE_RSS] > tree->largest.amount)
		name_process(&tree->largest, row, delta->peak[MEASURE_RSS]);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct summary *summary = context;

	group_table_end_sample(&summary->tree.groups);
	summary->samples += !sample->extra;
	summary->extra_samples += sample->extra;
	return 0;
}

void summary_attach(struct summary *summary, struct feed *feed, enum summary_depth depth)
{
	bool tree = feed->source->sample.measured & ONLY_COMMAND;

	*summary = (struct summary){ .coverage = &feed->coverage };
	if (depth > SUMMARY_COUNTS)
		findings_attach(&summary->findings, feed,
				(struct findings_config){ .only_loops = depth == SUMMARY_LOOPS,
							  .max_crashers = MAX_CRASHERS });
	group_table_init(&summary->tree.groups, as_one_group, sizeof(struct group));
	feed_add_sink(feed, (struct sink){ .context = summary,
					   .needs_only_changes = !tree,
					   .begin_sample = begin_sample,
					   .add_delta = tree ? add_to_tree : NULL,
					   .end_sample = end_sample });
}

void summary_free(struct summary *summary)
{
	findings_free(&summary->findings);
	group_table_clear(&summary->tree.groups);
}
