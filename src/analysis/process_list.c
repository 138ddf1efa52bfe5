// SPDX-License-Identifier: MIT
#include "analysis/process_list.h"

#include "analysis/process_tree.h"
#include "model/packed_row.h"

/* After --at, so many rows are read for the endings: about a fifth of a second. */
#define ROWS_FOR_ENDINGS 100000

/* With --top, the list is cut whenever it has grown by so many. */
#define SPARE_PROCESSES 4096

int64_t process_duration_us(const struct listed_process *process)
{
	return growth_of(process->key.start_us, process->last_us);
}

void process_free(struct listed_process *process)
{
	if (process->exit != process->row)
		free(process->exit);
	free(process->row);
	free(process);
}

static int compare(const void *a, const void *b, void *context)
{
	const struct listed_process *first = *(struct listed_process *const *)a;
	const struct listed_process *second = *(struct listed_process *const *)b;
	int by = *(const int *)context, order = 0;

	if (by == ORDER_DURATION)
		order = descending(process_duration_us(first), process_duration_us(second));
	else if (by != ORDER_START)
		order = descending(first->total[by], second->total[by]);
	if (!order)
		order = descending(second->first_us, first->first_us);
	return order ? order : descending(second->key.pid, first->key.pid);
}

/* A tree keeps those that are not chosen, since they may be ancestors. */
static void sort_and_cut(struct process_list *list)
{
	int64_t room = list->query.top;
	size_t kept = 0;

	if (list->count)
		qsort_r(list->at, list->count, sizeof(void *), compare, &list->query.order);
	for (size_t i = 0; i < list->count; i++) {
		struct listed_process *process = list->at[i];

		process->chosen = process->chosen && room-- > 0;
		if (process->chosen || list->query.tree)
			list->at[kept++] = process;
		else
			process_free(process);
	}
	list->count = kept;
}

static bool is_chosen(const struct process_query *query, const struct listed_process *process)
{
	struct row row;

	row_unpack(&row, process->row);
	if (!filter_accepts_pid(&query->filter, row.pid) || !filter_accepts(&query->filter, &row))
		return false;
	if (query->failed && process->exit)
		row_unpack(&row, process->exit);
	return !query->failed || row_ended_badly(&row);
}

/* Without a later row, one that was in the last sample before the moment is taken to be alive. */
static bool was_alive(const struct process_list *list, const struct listed_process *process)
{
	int64_t at_us = list->query.at_us;

	return process->reaches || (at_us && !process->exit && list->cursor.latest_us >= at_us &&
				    process->sample == list->counted_sample);
}

static void keep_or_drop(struct process_list *list, struct listed_process *process)
{
	bool alive = was_alive(list, process);

	process->gone = !process->exit && process->sample < list->counted_sample;
	process->chosen = alive && is_chosen(&list->query, process);
	if (!process->chosen && !(alive && list->query.tree)) {
		process_free(process);
		return;
	}
	list->chosen += process->chosen;
	list->at = grow_array(list->at, list->count, sizeof(void *));
	list->at[list->count++] = process;
	if (!list->query.tree && (int64_t)list->count / 2 - SPARE_PROCESSES > list->query.top)
		sort_and_cut(list);
}

static void close_process(struct process_list *list, struct listed_process *process)
{
	HASH_REMOVE(list->open, process);
	keep_or_drop(list, process);
}

static void close_run(struct process_list *list)
{
	while (list->open)
		close_process(list, list->open);
	list->counted_sample = 0;
}

static void begin_sample(void *context)
{
	struct process_list *list = context;
	const struct sample *sample = &list->feed.source->sample;

	if (sample->new_run) {
		close_run(list);
		list->run_is_later =
			sample->time_us >= (list->cursor.stretch.until_us ?: INT64_MAX);
	}
	stretch_cursor_begin_sample(&list->cursor, sample);
}

static int add_row(void *context, const struct row *row)
{
	struct process_list *list = context;

	list->side = stretch_cursor_add(&list->cursor, row);
	list->rows_after += list->side == SIDE_AFTER;
	if (list->side != SIDE_AFTER && (row->event == EVENT_LIVE || row->event == EVENT_MACHINE))
		list->counted_sample = row->sample;
	return 0;
}

static char *pack(struct process_list *list, const struct row *row)
{
	list->packed.length = 0;
	row_pack(&list->packed, row);
	return memcpy(xcalloc(list->packed.length, 1), list->packed.data, list->packed.length);
}

static struct listed_process *process_new(struct process_list *list, const struct row *row)
{
	struct listed_process *process = xcalloc(1, sizeof(*process));

	process->key = row_key(row);
	process->run = list->feed.coverage.runs;
	process->ppid = known(row->first_ppid) ? row->first_ppid : row->ppid;
	process->first_us = known(row->start_us) ? row->start_us : row->time_us;
	process->last_us = MIN(row->time_us, list->cursor.stretch.until_us ?: INT64_MAX);
	measures_clear(process->total);
	return process;
}

/* One that was born just before the moment has no row to go by but the next. */
static bool counts(const struct process_list *list, const struct listed_process *process)
{
	return list->side == SIDE_WITHIN || (list->query.at_us && !process->counted);
}

static void update(struct process_list *list, struct listed_process *process, const struct row *row,
		   const struct delta *delta)
{
	bool after = list->side == SIDE_AFTER, ended = row->event == EVENT_EXIT;
	int64_t at_us = list->query.at_us;

	if (counts(list, process)) {
		for_each_measure (id)
			process->total[id] =
				measure_is_counter(id)
					? add_known(process->total[id], delta->amount[id])
					: MAX(process->total[id], delta->peak[id]);
		/* Samples before the moment may have been skipped, so only this row can say. */
		if (list->query.at_us)
			process->total[MEASURE_RSS] = MAX(row->peak_rss_kb, row->memory.rss);
		process->counted = true;
	}
	if (!process->row ||
	    (!after && (ended || delta->changed || row->execs != process->execs))) {
		free(process->row);
		process->row = pack(list, row);
	}
	if (ended && (!after || at_us))
		process->exit = after ? pack(list, row) : process->row;
	if (!after || process->exit)
		process->last_us = row->time_us;
	/* Without Start_Time, an exit row has the time of its sample, which is after the death. */
	if (at_us)
		process->reaches |= after || (row->time_us == at_us && known(row->start_us));
	else
		process->reaches |= list->side != SIDE_BEFORE;
	process->execs = row->execs;
	process->sample = row->sample;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct process_list *list = context;
	const struct process_key key = row_key(row);
	bool ended = row->event == EVENT_EXIT, is_open;
	struct listed_process *process;

	HASH_FIND(hh, list->open, &key, sizeof(key), process);
	/* Without Start_Time, a PID can have had another owner before, or have one already. */
	if (process && ended && !known(key.start_us) && process->sample == row->sample) {
		process = NULL;
	} else if (process && delta->first && !known(key.start_us)) {
		close_process(list, process);
		process = NULL;
	}
	is_open = process;
	if (!is_open && list->side == SIDE_AFTER &&
	    (list->run_is_later || !known(key.start_us) ||
	     key.start_us >= list->cursor.stretch.until_us))
		return;
	if (!is_open)
		process = process_new(list, row);
	update(list, process, row, delta);
	if (ended)
		(is_open ? close_process : keep_or_drop)(list, process);
	else if (!is_open)
		HASH_ADD(hh, list->open, key, sizeof(key), process);
}

static bool has_read_enough(const struct process_list *list)
{
	return stretch_cursor_is_over(&list->cursor) &&
	       (!list->query.at_us || !list->open || list->rows_after > ROWS_FOR_ENDINGS);
}

int process_list_read(struct process_list *list, struct source *source,
		      const struct process_query *query)
{
	int got = 1;

	*list = (struct process_list){ .query = *query };
	stretch_cursor_init(&list->cursor,
			    query->at_us ? (struct stretch){ .until_us = query->at_us + 1 }
					 : source->stretch);
	/* The feed is to hide nothing: the rows around a stretch tell who was alive in it. */
	source->stretch = (struct stretch){ 0 };
	feed_init(&list->feed, source);
	feed_add_sink(&list->feed, (struct sink){ .context = list,
						  .begin_sample = begin_sample,
						  .add_row = add_row,
						  .add_delta = add_delta });
	while (!has_read_enough(list) && (got = feed_next(&list->feed)) > 0)
		;
	feed_finish(&list->feed);
	close_run(list);
	sort_and_cut(list);
	if (query->tree)
		list->count = process_tree_arrange(list->at, list->count);
	return MIN(got, 0);
}

void process_list_free(struct process_list *list)
{
	while (list->count)
		process_free(list->at[--list->count]);
	free(list->at);
	buffer_free(&list->packed);
}
