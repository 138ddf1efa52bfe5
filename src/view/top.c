// SPDX-License-Identifier: MIT
#include "view/top.h"

#include <inttypes.h>

#include "view/caveats.h"
#include "view/table.h"

/* Wide enough for any usual value, so that the columns stay put from screen to screen. */
#define COUNT_WIDTH 7
#define PERCENT_WIDTH 6
#define MEMORY_WIDTH 9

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

/* Of a process that has ended, a gauge is known only by the kernel's high-water mark. */
static bool is_shown(enum measure_id id, bool ended)
{
	return measures[id].top_title &&
	       (!ended || measure_is_counter(id) || measures[id].peak_column);
}

static void add_column(struct table *table, int width, const char *prefix, const char *title)
{
	struct word heading;

	snprintf(heading.text, sizeof(heading.text), "%*s%s",
		 MAX(width - (int)strlen(title), (int)strlen(prefix)), prefix, title);
	table_column(table, 'r', heading.text);
}

static void print_list(const struct top *top, const struct top_list *list, bool ended, FILE *out)
{
	struct table table = { 0 };

	add_column(&table, COUNT_WIDTH, "", ended ? "ENDED" : top->grouping ? "PROCS" : "PID");
	for_each_measure (id)
		if (is_shown(id, ended))
			add_column(&table,
				   measures[id].unit == UNIT_NS ? PERCENT_WIDTH : MEMORY_WIDTH,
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
			if (is_shown(id, ended))
				table_cell(&table,
					   measures[id].unit == UNIT_NS
						   ? percent(top, top_value(group, id)).text
						   : fmt_measure(id, top_value(group, id)).text);
		if (ended)
			table_cell(&table, fmt_count(group->crashes).text);
		table_cell(&table, group->key.name);
	}
	table_print(&table, out);
}

void top_print(const struct top *top, const struct filter *filter, FILE *out)
{
	print_heading(top, filter, out);
	print_list(top, &top->living_list, false, out);
	if (!top->ended_list.count)
		return;
	fputc('\n', out);
	print_list(top, &top->ended_list, true, out);
}
