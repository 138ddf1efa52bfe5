// SPDX-License-Identifier: MIT
#include "analysis/metrics.h"

/* A name keeps its place for good: a series that came back would have to start from zero. */
static struct metrics_group *group_for(struct metrics *metrics, const char *comm, bool crashing)
{
	size_t places = METRICS_PROGRAMS + (crashing ? METRICS_CRASHING_PROGRAMS : 0);
	char name[METRICS_NAME_BYTES];
	struct group *group;

	*(char *)mempcpy(name, comm, strnlen(comm, sizeof(name) - 1)) = '\0';
	group = group_table_find(&metrics->groups, group_named(name));
	if (!group)
		group = group_table_get(&metrics->groups,
					group_named(group_table_count(&metrics->groups) < places
							    ? name
							    : METRICS_OTHER));
	return (struct metrics_group *)group;
}

static void begin_sample(void *context)
{
	struct metrics *metrics = context;

	group_table_begin_sample(&metrics->groups);
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct metrics *metrics = context;
	struct metrics_group *program =
		group_for(metrics, metrics->groups.key(row).name, row_is_crash(row));

	group_table_add_to(&metrics->groups, &program->group, row, delta);
	if (row->event == EVENT_EXIT && known(row->cause))
		program->exits_by_cause[row->cause]++;
	else if (row->event == EVENT_EXIT)
		program->exits_unexplained++;
}

static int end_sample(void *context, const struct sample *sample)
{
	struct metrics *metrics = context;
	struct loop_list loops = loops_find(metrics->summary->loops);

	group_table_end_sample(&metrics->groups);
	for (size_t i = 0; i < loops.count; i++)
		group_for(metrics, loops.at[i].comm, true)->loop_runs_found +=
			loops.at[i].streak.runs;
	free(loops.at);
	for (struct group *group = metrics->groups.groups; group; group = group->hh.next) {
		struct metrics_group *program = (struct metrics_group *)group;

		program->loop_runs += MAX(program->loop_runs_found - program->loop_runs_before, 0);
		program->loop_runs_before = program->loop_runs_found;
		program->loop_runs_found = 0;
	}
	return 0;
}

void metrics_attach(struct metrics *metrics, struct feed *feed, const struct summary *summary)
{
	metrics->summary = summary;
	group_table_init(&metrics->groups, group_by_comm, sizeof(struct metrics_group));
	feed_add_sink(feed, (struct sink){ .context = metrics,
					   .begin_sample = begin_sample,
					   .add_delta = add_delta,
					   .end_sample = end_sample });
}

void metrics_free(struct metrics *metrics)
{
	group_table_clear(&metrics->groups);
}
