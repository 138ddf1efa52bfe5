// SPDX-License-Identifier: MIT
#include "view/top.h"

#include <inttypes.h>
#include <math.h>

#include "view/caveats.h"
#include "view/table.h"

/* Wide enough for any usual value, so that the columns stay put from screen to screen. */
#define COUNT_WIDTH 7
#define PERCENT_WIDTH 6
#define MEMORY_WIDTH 9
#define GAP_WIDTH 2
#define NAME_WIDTH 15

static struct word percent(const struct top *top, int64_t ns)
{
	struct word word = { "-" };

	if (known(ns))
		snprintf(word.text, sizeof(word.text), "%.1f",
			 (double)ns / 10 / (double)MAX(top->elapsed_us, 1));
	return word;
}

static void print_heading(const struct top *top, const struct filter *filter, FILE *out)
{
	const struct sample *sample = &top->source->sample;

	fprintf(out, "%s  CPU %s%% of %" PRId64 "%%, %s",
		fmt_clock(&top->source->clock, sample->time_us, TIME_OF_DAY).text,
		percent(top, top->cpu_ns).text, 100 * sample->cpus,
		fmt_counted(top->living.all.live, "process").text);
	if (sample->measured & HAS_CAUSES)
		fprintf(out, ", %s, %s", fmt_counted(top->ended.all.exits, "exit").text,
			fmt_counted(top->ended.all.crashes, "crash").text);
	else
		fputs(", exits not watched", out);
	if (sample->lost > 0)
		fprintf(out, ", %s lost so far", fmt_count(sample->lost).text);
	fprintf(out, ", in %s", fmt_duration(top->elapsed_us).text);
	if (filter_kinds(filter))
		fprintf(out, "; only %s", fmt_name(fmt_filter(filter).text).text);
	fputs("\n\n", out);
}

static struct word fmt_value(const struct top *top, const struct group *group, enum measure_id id)
{
	int64_t value = top_value(group, id);

	if (measures[id].unit == UNIT_NS)
		return percent(top, value);
	if (measure_is_counter(id) && known(value))
		value = llround(
			MIN((double)value * US_PER_S / (double)MAX(top->elapsed_us, 1), 1e18));
	return fmt_measure(id, value);
}

static int width_of(enum measure_id id)
{
	if (measures[id].unit == UNIT_NS)
		return PERCENT_WIDTH;
	return measures[id].unit == UNIT_COUNT ? COUNT_WIDTH : MEMORY_WIDTH;
}

/* A bit for each measure that gets a column. The one that is sorted by is shown in any case. */
static uint64_t choose_columns(const struct top *top, int width)
{
	uint64_t chosen = 0;

	width -= COUNT_WIDTH + GAP_WIDTH + NAME_WIDTH;
	if (measures[top->order].optional)
		width -= width_of(top->order) + GAP_WIDTH;
	for_each_measure (id) {
		const struct measure *measure = &measures[id];

		if (measure->optional && id == top->order) {
			chosen |= BIT(id);
		} else if (measure->top_title &&
			   !(measure->optional &&
			     (measure->needs & ~top->source->sample.measured))) {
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

static void print_list(const struct top *top, const struct top_list *list, bool ended,
		       uint64_t chosen, FILE *out)
{
	struct table table = { 0 };

	add_column(&table, COUNT_WIDTH, "", ended ? "ENDED" : top->grouping ? "PROCS" : "PID");
	for_each_measure (id)
		if (is_shown(chosen, id, ended))
			add_column(&table, width_of(id),
				   ended && !measure_is_counter(id) ? "PEAK " : "",
				   measures[id].top_title);
	if (ended)
		add_column(&table, MEMORY_WIDTH, "", "CRASHES");
	table_column(&table, 'l', top->grouping ? fmt_upper(top->grouping->title).text : "NAME");
	for (size_t i = 0; i < list->shown; i++) {
		const struct group *group = list->at[i];

		if (known(group->key.process.pid))
			table_cell(&table, fmt_id(group->key.process.pid).text);
		else
			table_cell(&table, fmt_count(ended ? group->exits : group->live).text);
		for_each_measure (id)
			if (is_shown(chosen, id, ended))
				table_cell(&table, fmt_value(top, group, id).text);
		if (ended)
			table_cell(&table, fmt_count(group->crashes).text);
		table_cell(&table, group->key.name);
	}
	table_print(&table, out);
}

void top_print(const struct top *top, const struct filter *filter, int width, FILE *out)
{
	uint64_t chosen = choose_columns(top, width);

	print_heading(top, filter, out);
	print_list(top, &top->living_list, false, chosen, out);
	if (!top->ended_list.count)
		return;
	fputc('\n', out);
	print_list(top, &top->ended_list, true, chosen, out);
}
