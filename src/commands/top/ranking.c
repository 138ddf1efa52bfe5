// SPDX-License-Identifier: MIT
#include "commands/top/ranking.h"

#include <fnmatch.h>

#include "base/number.h"
#include "base/users.h"

static bool name_is_found(const char *search, const char *name)
{
	return name && (strcasestr(name, search) || fnmatch(search, name, FNM_CASEFOLD) == 0);
}

bool top_view_accepts(const struct top_view *view, const struct row *row)
{
	const char *search = view->search;

	if (!filter_accepts(view->filter, row) ||
	    (!view->filter->follow && !filter_accepts_pid(view->filter, row_process_id(row))))
		return false;
	return !*search || name_is_found(search, row->comm) ||
	       name_is_found(search, row->program) || name_is_found(search, row->derived.service) ||
	       name_is_found(search, row->thread_name) ||
	       number_parse(search, 0) == row_process_id(row) ||
	       (known(row->uid) && strcmp(search, user_name(row->uid)) == 0);
}

static struct group_key group_by_named_process(const struct row *row)
{
	struct group_key key = group_by_process(row);

	key.qualifier = row->program;
	return key;
}

static group_key_fn *key_of_list(const struct top_view *view, enum top_list_id list)
{
	if (view->grouping && list != TOP_FAILED &&
	    !(list == TOP_ENDED && top_view_is_of_threads(view)))
		return view->grouping->key;
	if (!view->programs)
		return list == TOP_ENDED ? group_by_comm : group_by_process;
	return list == TOP_ENDED ? group_by_both_names : group_by_named_process;
}

static bool is_for_list(const struct top_view *view, enum top_list_id list, const struct row *row)
{
	if (list == TOP_FAILED)
		return row_ended_badly(row);
	if (list == TOP_ENDED)
		return row->kind == ROW_EXIT;
	return row->kind == (top_view_is_of_threads(view) ? ROW_THREAD : ROW_LIVE);
}

bool top_line_holds(const struct top_view *view, enum top_list_id list, const struct group_key *key,
		    const struct row *row)
{
	struct group_key own = key_of_list(view, list)(row);

	if (known(key->process.pid))
		return (row->kind == ROW_THREAD ? row->tid : row->pid) == key->process.pid &&
		       row->start_us == key->process.start_us &&
		       (row->kind != ROW_THREAD || top_view_is_of_threads(view));
	return is_for_list(view, list, row) && top_view_accepts(view, row) &&
	       strcmp(own.name, key->name) == 0 &&
	       strcmp(own.qualifier ?: "", key->qualifier ?: "") == 0;
}

/* Of a process that has ended, a gauge is known only by the kernel's high-water mark. */
static void add_entry(struct top_list *list, const struct interval_entry *entry)
{
	struct delta delta = { .first = true };
	struct top_line *line;

	for_each_measure (id) {
		delta.amount[id] = entry->amount[id];
		delta.peak[id] =
			entry->row.kind == ROW_EXIT ? measure_peak(id, &entry->row) : UNKNOWN;
	}
	line = (struct top_line *)group_table_add(&list->groups, &entry->row, &delta);
	if (line->group.processes == 1) {
		line->offset = entry->offset;
		line->time_us = entry->row.time_us;
	}
}

/* A crash loop that uses little must not fall off the screen. */
static int compare_use(const struct group *a, const struct group *b, const void *context)
{
	const struct top_view *view = context;
	int order = descending(a->crashes > 0, b->crashes > 0);

	if (!order)
		order = descending(a->total[view->order], b->total[view->order]);
	return order ? order : descending(a->total[MEASURE_RSS], b->total[MEASURE_RSS]);
}

static int compare_deaths(const struct group *a, const struct group *b, const void *context)
{
	int order = descending(a->crashes, b->crashes);

	return order ? order
		     : descending(((const struct top_line *)b)->time_us,
				  ((const struct top_line *)a)->time_us);
}

bool top_view_needs_all_pss(const struct top_view *view)
{
	return (view->grouping && !top_view_is_of_threads(view)) ||
	       (measures[view->order].needs & HAS_PSS);
}

void top_rank(struct top *top, const struct top_view *view, struct interval *interval,
	      struct source *source)
{
	top_free(top);
	*top = (struct top){ .view = view, .interval = interval, .source = source };
	for (enum top_list_id id = 0; id < TOP_LISTS; id++)
		group_table_init(&top->lists[id].groups, key_of_list(view, id),
				 sizeof(struct top_line));
	for_each_entry (entry, interval) {
		if (!top_view_accepts(view, &entry.row))
			continue;
		if (source && top_view_needs_all_pss(view))
			interval_fill_pss(interval, &entry, source);
		if (row_is_process(&entry.row))
			top->cpu_ns = add_known(top->cpu_ns, entry.amount[MEASURE_CPU]);
		top->processes += entry.row.kind == ROW_LIVE;
		for (enum top_list_id id = 0; id < TOP_LISTS; id++)
			if (is_for_list(view, id, &entry.row))
				add_entry(&top->lists[id], &entry);
	}
	for (enum top_list_id id = 0; id < TOP_LISTS; id++) {
		struct top_list *list = &top->lists[id];

		group_table_end_sample(&list->groups);
		if (list->groups.key == group_by_program)
			group_table_tell_apart(&list->groups, NULL);
		list->count = group_table_count(&list->groups);
		list->at = (struct top_line **)group_table_sorted(
			&list->groups, id == TOP_FAILED ? compare_deaths : compare_use, view);
	}
}

void top_read_shown_pss(struct top *top)
{
	const struct top_list *list = &top->lists[TOP_LIVING];
	struct interval_entry entry;

	for (size_t i = 0; i < list->shown && top->source && !top_view_needs_all_pss(top->view);
	     i++) {
		struct top_line *line = list->at[list->first + i];

		interval_read(top->interval, line->offset, &entry);
		interval_fill_pss(top->interval, &entry, top->source);
		line->group.total[MEASURE_PSS] = entry.amount[MEASURE_PSS];
	}
}

void top_free(struct top *top)
{
	for (enum top_list_id id = 0; id < TOP_LISTS; id++) {
		group_table_clear(&top->lists[id].groups);
		free(top->lists[id].at);
		top->lists[id].at = NULL;
	}
}
