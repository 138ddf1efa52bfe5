// SPDX-License-Identifier: MIT
#include "analysis/plot.h"

#define KEPT_PER_RANKING 128

enum ranking {
	MOST_CPU,
	MOST_PSS,
	MOST_RSS,
	MOST_WAIT,
	MOST_READ,
	MOST_WRITTEN,
	MOST_CRASHES,
	RANKINGS,
};

static int compare_programs(const void *a, const void *b, void *ranking)
{
	static const enum measure_id ids[] = { MEASURE_CPU,  MEASURE_PSS,  MEASURE_RSS,
					       MEASURE_WAIT, MEASURE_READ, MEASURE_WRITE,
					       MEASURE_CPU };
	const struct group *first = &(*(struct program *const *)a)->group;
	const struct group *second = &(*(struct program *const *)b)->group;
	enum ranking by = *(enum ranking *)ranking;
	int order = by == MOST_CRASHES ? descending(first->crashes, second->crashes) : 0;

	return order ? order : descending(first->total[ids[by]], second->total[ids[by]]);
}

/* Keeps those that lead in any of the rankings by which the page chooses its lines. */
static void drop_minor_tracks(struct plot *plot)
{
	size_t kept = 0;

	for (enum ranking by = 0; by < RANKINGS; by++) {
		qsort_r(plot->tracked + kept, plot->tracked_count - kept, sizeof(void *),
			compare_programs, &by);
		kept = MIN(kept + KEPT_PER_RANKING, plot->tracked_count);
	}
	while (plot->tracked_count > kept) {
		struct track *track = &plot->tracked[--plot->tracked_count]->track;

		free(track->slots);
		*track = (struct track){ .cut = true };
	}
	plot->slots = (int64_t)kept * TIMELINE_SLOTS;
}

static struct slot *slot_of(struct plot *plot, struct program *program, int32_t index)
{
	struct track *track = &program->track;
	int32_t before = track->count;
	struct slot *slot;

	if (plot->slots > MAX_PLOT_SLOTS)
		drop_minor_tracks(plot);
	if (!track->slots) {
		plot->tracked = grow_array(plot->tracked, plot->tracked_count, sizeof(void *));
		plot->tracked[plot->tracked_count++] = program;
	}
	slot = track_slot(track, &plot->timeline, index);
	plot->slots += MAX(track->count - before, 0);
	return slot;
}

static void add_exit(struct slot *slot, const struct row *row)
{
	slot->exits++;
	slot->crashes += row_is_crash(row);
}

void plot_add(struct plot *plot, const struct coverage *coverage, struct program *program,
	      const struct row *row, const struct delta *delta)
{
	struct timeline *timeline = &plot->timeline;
	int32_t first, last;

	timeline->start_us = coverage->first_us;
	last = timeline_index(timeline, row->time_us);
	first = timeline_index(timeline, delta->since_us);
	/* The last slot first, so that the track grows in one step. */
	slot_of(plot, program, last)->alive = true;
	for (int32_t index = first; index < last; index++)
		slot_of(plot, program, index)->alive = true;
	if (row->event == EVENT_EXIT) {
		add_exit(slot_of(plot, program, last), row);
		add_exit(track_slot(&plot->total, timeline, last), row);
	}
}

/* Memory is PSS, or RSS in a recording that has no PSS. */
static void add_level(struct slot *slot, const struct coverage *coverage, const struct group *group)
{
	int64_t kb = group->now[known(group->now[MEASURE_PSS]) ? MEASURE_PSS : MEASURE_RSS];

	int64_t bytes = add_known(group->now[MEASURE_READ], group->now[MEASURE_WRITE]);
	const double levels[LEVELS] = {
		[LEVEL_CPU] = coverage_cpu_percent(coverage, group->now[MEASURE_CPU]),
		[LEVEL_MEMORY] = (double)MAX(kb, 0),
		[LEVEL_WAIT] = coverage_cpu_percent(coverage, group->now[MEASURE_WAIT]),
		[LEVEL_IO] = coverage_per_second(coverage, bytes) / 1024,
	};

	slot->sampled = true;
	for (enum level level = 0; level < LEVELS; level++)
		slot->level[level] = MAX(slot->level[level], (float)levels[level]);
}

void plot_add_machine(struct plot *plot, const struct coverage *coverage,
		      const struct machine_use *machine)
{
	int32_t index;

	plot->timeline.start_us = coverage->first_us;
	index = timeline_index(&plot->timeline, machine->time_us);
	for_each_machine_measure (id) {
		double level = machine_use_level(machine, id);
		struct slot *slot;

		if (level < 0)
			continue;
		slot = track_slot(&plot->machine[id], &plot->timeline, index);
		slot->sampled = true;
		slot->level[LEVEL_MACHINE] = MAX(slot->level[LEVEL_MACHINE], (float)level);
	}
}

void plot_end_sample(struct plot *plot, const struct coverage *coverage,
		     const struct group_table *programs)
{
	int32_t index;

	if (!known(coverage->sample_us))
		return;
	plot->timeline.start_us = coverage->first_us;
	index = timeline_index(&plot->timeline, coverage->sample_us);
	for (struct group *group = programs->in_sample; group; group = group->next_in_sample)
		add_level(slot_of(plot, program_of(group), index), coverage, group);
	add_level(track_slot(&plot->total, &plot->timeline, index), coverage, &programs->all);
}

void plot_finish(struct plot *plot)
{
	for (size_t i = 0; i < plot->tracked_count; i++)
		track_catch_up(&plot->tracked[i]->track, &plot->timeline);
	track_catch_up(&plot->total, &plot->timeline);
	for_each_machine_measure (id)
		track_catch_up(&plot->machine[id], &plot->timeline);
}

void plot_free(struct plot *plot)
{
	free(plot->total.slots);
	for_each_machine_measure (id)
		free(plot->machine[id].slots);
	free(plot->tracked);
}
