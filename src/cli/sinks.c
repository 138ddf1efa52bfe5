// SPDX-License-Identifier: MIT
#include "cli/sinks.h"

int sinks_open(struct sinks *sinks, const struct recording_config *config)
{
	int err = 0;

	sinks->summary.loops = loops_new();
	if (config->command && !config->all)
		tree_init(&sinks->tree);
	if (config->snapshots.path)
		err = snapshots_open(&sinks->snapshots, &config->snapshots);
	return err ? err : output_open(&sinks->output, &config->output);
}

void sinks_begin_sample(struct sinks *sinks)
{
	sinks->summary.live = 0;
	tree_begin_sample(&sinks->tree);
}

int sinks_add(void *context, const struct row *row)
{
	struct sinks *sinks = context;

	summary_add(&sinks->summary, row);
	if (sinks->tree.ledger)
		tree_add(&sinks->tree, row);
	if (sinks->snapshots)
		snapshots_add(sinks->snapshots, row);
	return output_row(sinks->output, row);
}

int sinks_end_sample(struct sinks *sinks, struct collector *collector)
{
	int err = output_end_sample(sinks->output);

	if (!err && sinks->snapshots)
		snapshots_take_due(sinks->snapshots, collector);
	return err;
}

int sinks_close(struct sinks *sinks)
{
	int err = output_close(sinks->output);

	sinks->output = NULL;
	return err;
}

void sinks_free(struct sinks *sinks)
{
	loops_free(sinks->summary.loops);
	tree_free(&sinks->tree);
	snapshots_close(sinks->snapshots);
}
