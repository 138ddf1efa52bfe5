// SPDX-License-Identifier: MIT
#include "commands/mem/print.h"

#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/json.h"
#include "text/table.h"

/* RSS and VSS count shared memory once for each process, so their total would mean nothing. */
static bool is_shown(enum measure_id id, bool total)
{
	return measures[id].shown & (total ? IN_MEM_TOTAL : IN_MEM);
}

/* USS and PSS lead the table as a sum, and hugetlb pages, which are rare, get a sentence. */
static bool has_plain_column(enum measure_id id)
{
	return is_shown(id, false) && id != MEASURE_USS && id != MEASURE_PSS &&
	       id != MEASURE_HUGETLB;
}

static void add_row(struct table *table, const struct group *group, bool total)
{
	int64_t uss = group->now[MEASURE_USS], pss = group->now[MEASURE_PSS];
	int64_t pid = group->key.process.pid;

	table_cell(table, fmt_size(uss).text);
	table_cell(table, fmt_size(known(uss) && known(pss) ? pss - uss : UNKNOWN).text);
	table_cell(table, fmt_size(pss).text);
	for_each_measure (id)
		if (has_plain_column(id))
			table_cell(table,
				   is_shown(id, total) ? fmt_measure(id, group->now[id]).text : "");
	table_cell(table, total ? "" : known(pid) ? fmt_id(pid).text : fmt_count(group->live).text);
	table_cell(table,
		   total ? "total" : fmt_in_folder(group->shown_folder, group->key.name).text);
}

void mem_print(const struct mem *mem, const struct filter *filter, FILE *out)
{
	const struct grouping *grouping = mem->config.grouping;
	const struct mem_table *shown = grouping ? &mem->grouped : &mem->programs;
	const struct group *all = &shown->groups.all;
	struct table table = { 0 };

	table_column(&table, 'r', "USS");
	table_column(&table, 'r', "+ SHARE");
	table_column(&table, 'r', "= PSS");
	for_each_measure (id)
		if (has_plain_column(id))
			table_column(&table, 'r', fmt_upper(measures[id].title).text);
	table_column(&table, 'r', mem->config.per_process ? "PID" : "PROCS");
	table_column(&table, 'l', grouping ? fmt_upper(grouping->title).text : "PROGRAM");
	for (size_t i = 0; i < group_table_count(&shown->groups); i++)
		add_row(&table, shown->lines[i], false);
	add_row(&table, all, true);
	table_print(&table, out);
	fputs(fmt_counted(all->live, "process").text, out);
	if (filter_kinds(filter))
		fprintf(out, " with %s", fmt_name(fmt_filter(filter).text).text);
	if (mem->unreadable)
		fprintf(out, "; %s more could not be read", fmt_count(mem->unreadable).text);
	if (all->now[MEASURE_HUGETLB] > 0)
		fprintf(out, "; they also hold %s of private hugetlb pages",
			fmt_size(all->now[MEASURE_HUGETLB]).text);
	fprintf(out, ".\n%s", fmt_estimated(&mem->estimated).text);
}

static void write_measures(struct json *json, const struct group *group, bool total)
{
	json_integer(json, "processes", group->live);
	for_each_measure (id)
		if (is_shown(id, total))
			json_measure(json, measures[id].key, id, group->now[id]);
}

static void write_table(struct json *json, const char *key, const char *name_key,
			const struct mem_table *table)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < group_table_count(&table->groups); i++) {
		const struct group *group = table->lines[i];

		json_open(json, NULL, '{');
		json_text(json, name_key, fmt_in_folder(group->shown_folder, group->key.name).text);
		if (known(group->key.process.pid))
			json_integer(json, "pid", group->key.process.pid);
		write_measures(json, group, false);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void mem_json(const struct mem *mem, const struct filter *filter, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_integer(&json, "unreadable", mem->unreadable);
	estimated_json(&json, &mem->estimated);
	if (filter_kinds(filter))
		json_text(&json, "filter", fmt_filter(filter).text);
	json_open(&json, "total", '{');
	write_measures(&json, &mem->programs.groups.all, true);
	json_close(&json, '}');
	write_table(&json, "programs", "comm", &mem->programs);
	if (mem->config.grouping)
		write_table(&json, "groups", "name", &mem->grouped);
	json_close(&json, '}');
}
