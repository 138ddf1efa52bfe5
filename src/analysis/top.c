// SPDX-License-Identifier: MIT
#include "analysis/top.h"

int64_t top_value(const struct group *group, enum measure_id id)
{
	return measure_is_counter(id) || group->exits ? group->total[id] : group->now[id];
}

static void begin_interval(struct top *top)
{
	free(top->living_list.at);
	free(top->ended_list.at);
	top->living_list = top->ended_list = (struct top_list){ 0 };
	group_table_clear(&top->living);
	group_table_clear(&top->ended);
	top->complete = top->interval_over = false;
	top->cpu_ns = 0;
}

static void begin_sample(void *context)
{
	struct top *top = context;

	if (top->interval_over)
		begin_interval(top);
	group_table_begin_sample(&top->living);
	group_table_begin_sample(&top->ended);
}

/* An extra sample may have seen it alive earlier in this interval. That use goes with it. */
static void add_exit(struct top *top, const struct row *row, struct delta delta)
{
	const struct group *alive = group_table_find(&top->living, group_by_process(row));

	for_each_measure (id) {
		if (!measure_is_counter(id))
			delta.peak[id] = measure_peak(id, row);
		else if (alive && !alive->live)
			delta.amount[id] = add_known(delta.amount[id], alive->total[id]);
	}
	group_table_add(&top->ended, row, &delta);
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct top *top = context;

	top->cpu_ns = add_known(top->cpu_ns, delta->amount[MEASURE_CPU]);
	if (row->event == EVENT_LIVE)
		group_table_add(&top->living, row, delta);
	else
		add_exit(top, row, *delta);
}

/* A crash loop that uses little must not fall off the screen. */
static int compare(const struct group *a, const struct group *b, const void *context)
{
	const struct top *top = context;
	int order = descending(a->live > 0, b->live > 0);

	if (!order)
		order = descending(a->crashes > 0, b->crashes > 0);
	if (!order)
		order = descending(top_value(a, top->order), top_value(b, top->order));
	return order ? order : descending(top_value(a, MEASURE_RSS), top_value(b, MEASURE_RSS));
}

static int end_sample(void *context, const struct sample *sample)
{
	struct top *top = context;

	group_table_end_sample(&top->living);
	group_table_end_sample(&top->ended);
	if (sample->extra && !sample->new_run)
		return 0;
	top->interval_over = true;
	top->complete = !sample->new_run;
	top->elapsed_us = sample->time_us - top->began_us;
	top->began_us = sample->time_us;
	if (!top->complete)
		return 0;
	/* Those that only an extra sample saw are sorted last, and left off. */
	top->living_list =
		(struct top_list){ .at = group_table_sorted(&top->living, compare, top) };
	for (const struct group *group = top->living.in_sample; group;
	     group = group->next_in_sample)
		top->living_list.count++;
	top->ended_list = (struct top_list){ .at = group_table_sorted(&top->ended, compare, top),
					     .count = group_table_count(&top->ended) };
	return 0;
}

void top_choose_lines(struct top *top, size_t living, size_t ended)
{
	top->living_list.shown = MIN(living, top->living_list.count);
	top->ended_list.shown = MIN(ended, top->ended_list.count);
	for (size_t i = 0; !top->grouping && i < top->living_list.shown; i++) {
		struct group *process = top->living_list.at[i];

		if (!known(process->now[MEASURE_PSS]))
			process->now[MEASURE_PSS] =
				source_read_pss(top->source, &process->key.process);
	}
}

void top_attach(struct top *top, struct feed *feed, enum measure_id order,
		const struct grouping *grouping)
{
	*top = (struct top){ .source = feed->source, .order = order, .grouping = grouping };
	group_table_init(&top->living, grouping ? grouping->key : group_by_process,
			 sizeof(struct group));
	group_table_init(&top->ended, grouping ? grouping->key : group_by_comm,
			 sizeof(struct group));
	feed_add_sink(feed, (struct sink){ .context = top,
					   .begin_sample = begin_sample,
					   .add_delta = add_delta,
					   .end_sample = end_sample });
}

void top_free(struct top *top)
{
	begin_interval(top);
}
