// SPDX-License-Identifier: MIT
#include "commands/top/draw.h"

#include <math.h>
#include <string.h>

#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/process.h"
#include "text/table.h"

/* Wide enough for any usual value, so that the columns stay put from screen to screen. */
#define COUNT_WIDTH 7
#define PERCENT_WIDTH 6
#define MEMORY_WIDTH 9
#define GAP_WIDTH 2
#define NAME_WIDTH 15

#define DEFAULT_LINES 20
#define HEADING_LINES 2 /* the screen's heading, or a list's: a title and a blank line */

struct word top_fmt_clock(const struct top *top, int64_t time_us, enum time_style style)
{
	return fmt_clock(&(struct wall_clock){ .settings = &top->interval->clock, .count = 1 },
			 time_us, style);
}

/* A counter is shown as a rate, and a gauge as it is. */
static struct word fmt_value(const struct top *top, enum measure_id id, int64_t value)
{
	double per_second = (double)value * US_PER_S / (double)MAX(top->interval->elapsed_us, 1);
	struct word word = { "-" };

	if (!measure_is_counter(id))
		return fmt_measure(id, value);
	if (!known(value) || top->interval->elapsed_us <= 0)
		return word;
	if (measures[id].unit != UNIT_NS)
		return fmt_measure(id, llround(MIN(per_second, 1e18)));
	snprintf(word.text, sizeof(word.text), "%.1f", per_second * 100 / NS_PER_S);
	return word;
}

struct phrase top_heading(const struct top *top, bool dated)
{
	const struct interval *interval = top->interval;
	const struct group *ended = &top->lists[TOP_ENDED].groups.all;
	struct phrase filter = fmt_filter(top->view->filter), heading = { "" };

	phrase_add(&heading, "%s  ",
		   top_fmt_clock(top, interval->time_us, dated ? TIME_WITH_DAY : TIME_OF_DAY).text);
	if (interval->elapsed_us > 0 && !(~interval->measured & (HAS_CPU | HAS_LIVE)))
		phrase_add(&heading, "CPU %s%% of %s%%, ",
			   fmt_value(top, MEASURE_CPU, top->cpu_ns).text,
			   fmt_id(100 * MIN(MAX(interval->cpus, 0), INT32_MAX)).text);
	phrase_add(&heading, "%s", fmt_counted(top->processes, "process").text);
	if (interval->measured & HAS_CAUSES)
		phrase_add(&heading, ", %s, %s", fmt_counted(ended->exits, "exit").text,
			   fmt_counted(ended->crashes, "crash").text);
	else if (interval->measured & HAS_EXITS)
		phrase_add(&heading, ", %s", fmt_counted(ended->exits, "exit").text);
	else if (interval->measured & HAS_TIMES)
		phrase_add(&heading, ", exits not watched");
	if (!(interval->measured & HAS_LIVE))
		phrase_add(&heading, " (only %s were recorded)",
			   interval->measured & ONLY_FAILURES ? "failures" : "exits");
	if (top_view_is_of_threads(top->view) && !(interval->measured & HAS_THREADS))
		phrase_add(&heading, " (threads take --backend bpf)");
	if (interval->lost > 0)
		phrase_add(&heading, ", %s lost so far", fmt_count(interval->lost).text);
	if (known(interval->elapsed_us))
		phrase_add(&heading, ", in %s", fmt_duration(interval->elapsed_us).text);
	else
		phrase_add(&heading, ", at the first sample");
	if (*top->view->search)
		phrase_add(&filter, "%s'%s'", *filter.text ? " and " : "", top->view->search);
	if (*filter.text)
		phrase_add(&heading, "; only %s", fmt_name(filter.text).text);
	return heading;
}

static int width_of(enum measure_id id)
{
	if (measures[id].unit == UNIT_NS)
		return PERCENT_WIDTH;
	return measures[id].unit == UNIT_COUNT ? COUNT_WIDTH : MEMORY_WIDTH;
}

/* A bit for each measure that gets a column. The sort column is always shown. */
static uint64_t choose_columns(const struct top *top, int width)
{
	uint64_t chosen = 0;

	width -= COUNT_WIDTH + GAP_WIDTH + NAME_WIDTH;
	if (measures[top->view->order].optional)
		width -= width_of(top->view->order) + GAP_WIDTH;
	for_each_measure (id) {
		const struct measure *measure = &measures[id];

		if (measure->optional && id == top->view->order) {
			chosen |= BIT(id);
		} else if (measure->top_title &&
			   !(measure->optional && (measure->needs & ~top->interval->measured))) {
			width -= width_of(id) + GAP_WIDTH;
			chosen |= !measure->optional || width >= 0 ? BIT(id) : 0;
		}
	}
	return chosen;
}

/* Of a process that has ended, a gauge is known only by the kernel's high-water mark. */
static bool is_shown(uint64_t chosen, enum measure_id id, bool ended)
{
	return (chosen & BIT(id)) && (!ended || measure_is_counter(id) || measures[id].peak_column);
}

static void add_column(struct table *table, int width, const char *prefix, const char *title)
{
	struct word heading;

	snprintf(heading.text, sizeof(heading.text), "%*s%s",
		 MAX(width - (int)strlen(title), (int)strlen(prefix)), prefix, title);
	table_column(table, 'r', heading.text);
}

static void add_use(const struct top *top, enum top_list_id id, uint64_t chosen,
		    struct table *table)
{
	const struct grouping *grouping =
		top_view_is_of_threads(top->view) ? NULL : top->view->grouping;
	const struct top_list *list = &top->lists[id];
	bool ended = id == TOP_ENDED;

	add_column(table, COUNT_WIDTH, "", ended ? "ENDED" : grouping ? "PROCS" : "PID");
	for_each_measure (measure)
		if (is_shown(chosen, measure, ended))
			add_column(table, width_of(measure),
				   ended && !measure_is_counter(measure) ? "PEAK " : "",
				   measures[measure].top_title);
	if (ended)
		add_column(table, MEMORY_WIDTH, "", "CRASHES");
	table_column(table, 'l', grouping ? fmt_upper(grouping->title).text : "NAME");
	for (size_t i = list->first; i < list->first + list->shown; i++) {
		const struct group *group = &list->at[i]->group;

		if (known(group->key.process.pid))
			table_cell(table, fmt_id(group->key.process.pid).text);
		else
			table_cell(table, fmt_count(ended ? group->exits : group->live).text);
		for_each_measure (measure)
			if (is_shown(chosen, measure, ended))
				table_cell(table,
					   fmt_value(top, measure, group->total[measure]).text);
		if (ended)
			table_cell(table, top->interval->measured & HAS_CAUSES
						  ? fmt_count(group->crashes).text
						  : "-");
		if (grouping == &groupings[BY_PROGRAM])
			table_cell(table, fmt_in_folder(group->shown_folder, group->key.name).text);
		else
			table_cell(table, fmt_names(group->key.name, group->key.qualifier).text);
	}
}

static void add_threads(const struct top *top, struct table *table)
{
	const struct top_list *list = &top->lists[TOP_LIVING];
	struct interval_entry entry;

	add_column(table, COUNT_WIDTH, "", "TID");
	add_column(table, COUNT_WIDTH, "", "PID");
	add_column(table, PERCENT_WIDTH, "", measures[MEASURE_CPU].top_title);
	add_column(table, PERCENT_WIDTH, "", measures[MEASURE_WAIT].top_title);
	table_column(table, 'l', "THREAD");
	table_column(table, 'l', "PROGRAM");
	for (size_t i = list->first; i < list->first + list->shown; i++) {
		const struct group *group = &list->at[i]->group;

		interval_read(top->interval, list->at[i]->offset, &entry);
		table_row(table, fmt_id(entry.row.tid).text, fmt_id(entry.row.tgid).text,
			  fmt_value(top, MEASURE_CPU, group->total[MEASURE_CPU]).text,
			  fmt_value(top, MEASURE_WAIT, group->total[MEASURE_WAIT]).text,
			  group->key.name, row_program(&entry.row));
	}
}

static void add_failures(const struct top *top, struct table *table)
{
	const struct top_list *list = &top->lists[TOP_FAILED];
	struct interval_entry entry;

	add_column(table, COUNT_WIDTH, "", "FAILED");
	table_column(table, 'l', "AT");
	table_column(table, 'l', "NAME");
	table_column(table, 'l', "ENDING");
	for (size_t i = list->first; i < list->first + list->shown; i++) {
		const struct row *row = &entry.row;
		struct phrase ending;

		interval_read(top->interval, list->at[i]->offset, &entry);
		ending = fmt_ending(row);
		if (row->stack)
			phrase_add(&ending, " in %s",
				   fmt_stack(row->stack, row->stack_overflow > 0).text);
		else if (row->last_words)
			phrase_add(&ending, ": %s",
				   fmt_why(&(struct crash_details){ .last_words = row->last_words })
					   .text);
		table_row(table, fmt_id(row->pid).text,
			  top_fmt_clock(top, row->time_us, TIME_WITH_MS).text,
			  fmt_names(row->comm, row->program).text, ending.text);
	}
}

bool top_has_last_words(const struct top *top)
{
	const struct top_list *list = &top->lists[TOP_FAILED];
	struct interval_entry entry;

	for (size_t i = 0; i < list->count; i++) {
		interval_read(top->interval, list->at[i]->offset, &entry);
		if (entry.row.last_words)
			return true;
	}
	return false;
}

/* They take at most a quarter of a screen. */
static int count_alerts(const struct top *top, const struct top_room *room)
{
	const struct buffer *alerts = &top->interval->alerts;
	int count = 0;

	for (size_t i = 0; i < alerts->length; i++)
		count += alerts->data[i] == '\n';
	return room->height ? MIN(count, room->height / 4) : count;
}

static void print_alerts(const struct top *top, int count, FILE *out)
{
	const char *text = top->interval->alerts.data, *end = text;

	if (!count)
		return;
	while (count--)
		end = strchr(end, '\n') + 1;
	fprintf(out, "\n%.*s", (int)(end - text), text);
}

/* The later lists get up to a third of the room each, and then whatever the others leave. */
static void share_lines(struct top *top, const struct top_room *room, size_t lists)
{
	size_t limit = known(room->lines) ? (size_t)room->lines
		       : room->height	  ? SIZE_MAX
					  : DEFAULT_LINES;
	int lines = room->height - HEADING_LINES - 1;
	int alerts = count_alerts(top, room);
	size_t left, share;

	lines -= alerts ? alerts + 1 : 0;
	for (size_t id = TOP_ENDED; id < lists; id++)
		lines -= top->lists[id].count ? HEADING_LINES : 0;
	/* A screen that is not redrawn may scroll, so it gets all the lines asked for. */
	left = !room->height || (known(room->lines) && !room->redrawn) ? SIZE_MAX
								       : (size_t)MAX(lines, 1);
	share = MAX(left / lists, 1);
	for (size_t id = lists; id--;) {
		struct top_list *list = &top->lists[id];

		list->shown =
			MIN(MIN(list->count, limit), id == TOP_LIVING ? left : MIN(share, left));
		left -= list->shown;
	}
	for (size_t id = lists; --id;) {
		struct top_list *list = &top->lists[id];
		size_t more = MIN(MIN(list->count, limit) - list->shown, left);

		list->shown += more;
		left -= more;
	}
}

void top_print(struct top *top, const struct top_room *room, const struct top_cursor *cursor,
	       FILE *out)
{
	size_t lists = room->failed ? TOP_LISTS : TOP_FAILED;
	struct top_list *pointed = &top->lists[cursor->list];
	size_t line = MIN(cursor->line + 1, pointed->count);

	share_lines(top, room, lists);
	pointed->first = cursor->shown ? line - MIN(line, pointed->shown) : 0;
	top_read_shown_pss(top);
	fprintf(out, "%s\n", top_heading(top, room->dated).text);
	for (enum top_list_id id = 0; id < lists; id++) {
		struct table table = { 0 };

		if (id != TOP_LIVING && !top->lists[id].count)
			continue;
		if (id == TOP_FAILED)
			add_failures(top, &table);
		else if (id == TOP_LIVING && top_view_is_of_threads(top->view))
			add_threads(top, &table);
		else
			add_use(top, id, choose_columns(top, room->width), &table);
		if (cursor->shown && id == cursor->list && room->redrawn)
			table.chosen = line - pointed->first;
		fputc('\n', out);
		table_print(&table, out);
	}
	print_alerts(top, count_alerts(top, room), out);
}
