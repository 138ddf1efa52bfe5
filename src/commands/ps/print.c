// SPDX-License-Identifier: MIT
#include "commands/ps/print.h"

#include "model/packed_row.h"
#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/process.h"
#include "text/table.h"

#define MAX_INDENT 24 /* levels of a tree */

#define SPOILS_PS                                                                     \
	(TORN_ROW | DAMAGED | MISSING_ROWS | PART_OF_PROC | NO_EXITS | NO_LIVE_ROWS | \
	 NO_GOOD_EXITS | APPROXIMATE_CPU | TOO_MANY_PROCESSES | RANGE_PAST_EDGE)

static const enum measure_id shown_measures[] = { MEASURE_CPU, MEASURE_WAIT, MEASURE_RSS,
						  MEASURE_READ, MEASURE_WRITE };

/* A process with its rows unpacked. */
struct ps_line {
	const struct listed_process *process;
	struct row row;
	struct row exit; /* empty if the process was not seen to end */
};

struct listing {
	const struct process_list *list;
	uint64_t measures; /* a bit for each measure that gets a column */
	bool services;
	struct table table;
};

static void unpack(struct ps_line *line, const struct listed_process *process)
{
	line->process = process;
	row_unpack(&line->row, process->row);
	if (process->exit)
		row_unpack(&line->exit, process->exit);
	else
		row_clear(&line->exit);
}

/* The time to the millisecond; or with the date, if not on the last day that was read. */
static struct word fmt_start(const struct coverage *coverage, int64_t start_us)
{
	const struct wall_clock *clock = &coverage->source->clock;
	struct word dated = fmt_clock(clock, start_us, TIME_WITH_DAY);

	if (strncmp(dated.text, fmt_clock(clock, coverage->last_us, TIME_WITH_DAY).text,
		    strlen("12-25")) != 0)
		return dated;
	return fmt_clock(clock, start_us, TIME_WITH_MS);
}

static struct phrase fmt_last_seen(const struct ps_line *line)
{
	if (line->process->exit)
		return fmt_ending(&line->exit);
	if (line->process->gone)
		return (struct phrase){ "no longer seen" };
	return (struct phrase){ "still running" };
}

static void add_line(struct listing *listing, const struct ps_line *line)
{
	const struct listed_process *process = line->process;
	struct table *table = &listing->table;
	const struct row *row = &line->row;
	const char *folder = namesakes_telling_folder(&listing->list->feed.namesakes,
						      row_program(row), row->program_folder);
	struct phrase name = { "" };

	phrase_add(&name, "%*s%s", 2 * MIN(process->depth, MAX_INDENT), "",
		   fmt_in_folder(folder, fmt_names(row->comm, row->program).text).text);
	table_cell(table, fmt_id(process->key.pid).text);
	table_cell(table, fmt_id(process->ppid).text);
	table_cell(table, fmt_start(&listing->list->feed.coverage, process->key.start_us).text);
	table_cell(table, fmt_duration(process_duration_us(process)).text);
	for (size_t i = 0; i < ARRAY_SIZE(shown_measures); i++)
		if (listing->measures & BIT(shown_measures[i]))
			table_cell(table,
				   fmt_measure(shown_measures[i], process->total[shown_measures[i]])
					   .text);
	table_cell(table, name.text);
	if (listing->services)
		table_cell(table, line->row.derived.service ?: "-");
	table_cell(table, fmt_last_seen(line).text);
}

static void choose_columns(struct listing *listing)
{
	const struct process_list *list = listing->list;
	struct table *table = &listing->table;

	for (size_t i = 0; i < list->count; i++) {
		struct row row;

		row_unpack(&row, list->at[i]->row);
		listing->services |= row.derived.service != NULL;
		for_each_measure (id)
			listing->measures |= known(list->at[i]->total[id]) ? BIT(id) : 0;
	}
	listing->measures |= BIT(MEASURE_CPU) | BIT(MEASURE_RSS);
	table_column(table, 'r', "PID");
	table_column(table, 'r', "PPID");
	table_column(table, 'l', "START");
	table_column(table, 'r', "DURATION");
	for (size_t i = 0; i < ARRAY_SIZE(shown_measures); i++)
		if (listing->measures & BIT(shown_measures[i]))
			table_column(table, 'r',
				     fmt_upper(fmt_total_title(shown_measures[i]).text).text);
	table_column(table, 'l', "PROGRAM");
	if (listing->services)
		table_column(table, 'l', "SERVICE");
	table_column(table, 'l', "ENDING");
}

/* There can be millions of lines, so each is formatted twice: to measure it, and to print it. */
void ps_text(const struct process_list *list, bool details, FILE *out)
{
	struct listing listing = { .list = list };
	struct buffer lines = { 0 };
	struct ps_line line;

	choose_columns(&listing);
	for (size_t i = 0; i < list->count; i++) {
		unpack(&line, list->at[i]);
		add_line(&listing, &line);
		table_measure_row(&listing.table);
	}
	table_flush(&listing.table, out);
	for (size_t i = 0; i < list->count && !ferror(out); i++) {
		unpack(&line, list->at[i]);
		add_line(&listing, &line);
		table_flush(&listing.table, out);
		lines.length = 0;
		if (details && line.process->chosen)
			add_details(&lines, "        ", &line.row, &line.exit);
		fputs(buffer_string(&lines), out);
	}
	table_print(&listing.table, out);
	buffer_free(&lines);
}

static void write_process(struct json *json, const struct process_list *list,
			  const struct ps_line *line)
{
	const struct wall_clock *clock = &list->feed.source->clock;
	const struct listed_process *process = line->process;
	const struct row *row = &line->row, *exit = &line->exit;
	struct exit_reason reason;

	json_open(json, NULL, '{');
	json_text(json, "host", *list->feed.source->host ? list->feed.source->host : NULL);
	json_integer(json, "pid", process->key.pid);
	json_integer(json, "ppid", process->ppid);
	json_text(json, "comm", row->comm);
	json_text(json, "program", row_program(row));
	json_text(json, "program_folder", row->program_folder);
	json_text(json, "service", row->derived.service);
	json_integer(json, "uid", row->uid);
	json_integer(json, "euid", row->euid);
	json_integer(json, "max_open_files", row->max_open_files);
	json_fixed(json, "start_time", wall_clock_us(clock, process->key.start_us), 6);
	json_fixed(json, "end_time", wall_clock_us(clock, exit->time_us), 6);
	json_fixed(json, "seconds", process_duration_us(process), 6);
	for_each_measure (id)
		if (measure_is_counter(id) || id == MEASURE_RSS)
			json_measure(json, fmt_total_key(id).text, id, process->total[id]);
	exit_reason_from_row(&reason, exit);
	exit_reason_json(json, &reason);
	crash_details_json(json, &(struct crash_details){
					 exit->stack, exit->build_ids, exit->last_words,
					 row->cmdline ?: exit->cmdline, exit->stack_overflow > 0 });
	if (list->query.tree)
		json_integer(json, "depth", process->depth);
	json_close(json, '}');
}

void ps_json(const struct process_list *list, struct json *json)
{
	struct ps_line line;

	for (size_t i = 0; i < list->count && !ferror(json->out); i++) {
		if (!list->at[i]->chosen)
			continue;
		unpack(&line, list->at[i]);
		write_process(json, list, &line);
	}
}

struct phrase ps_caveats(const struct process_list *list)
{
	const struct coverage *coverage = &list->feed.coverage;
	struct phrase phrase = fmt_caveats(SPOILS_PS & coverage_problems(coverage));
	struct phrase filter = fmt_filter_kinds(coverage_any(coverage));

	if (coverage_lost(coverage) > 0)
		phrase_add(&phrase, "%s lost, so processes may be missing.\n",
			   fmt_counted(coverage_lost(coverage), "exit").text);
	if (*filter.text)
		phrase_add(&phrase, "Recorded with the filter %s: other processes are not in it.\n",
			   filter.text);
	return phrase;
}
