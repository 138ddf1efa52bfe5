// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "commands/report/machine.h"
#include "commands/report/next_command.h"
#include "commands/report/overview.h"
#include "commands/report/print.h"
#include "commands/report/threads.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/resources.h"
#include "text/screen.h"
#include "text/table.h"

#define DEFAULT_PROGRAMS 8
#define PROGRAMS_WHEN_CROWDED 5 /* under so many findings that the screen is full */
#define DEFAULT_FINDINGS 5
#define DEFAULT_RESOURCES 2 /* of each kind */
#define LARGEST_PROGRAMS 3
#define FULL_TABLE_WIDTH 112

void finding_print(const struct report *report, const struct finding *finding, FILE *out)
{
	const struct finding_text text = fmt_finding(report_coverage(report), finding);
	char *command = next_command(report, finding);
	struct site_lines sites;

	fprintf(out, "  %s\n", fmt_sentence(text.headline.text).text);
	fmt_sites(&sites, report_coverage(report), finding, true);
	for (size_t i = 0; i < sites.count; i++)
		fprintf(out, "    %s\n", fmt_sentence(sites.at[i].text).text);
	fprintf(out, "    %s\n", fmt_sentence(text.detail.text).text);
	if (command)
		fprintf(out, "    %s\n", command);
	free(command);
}

/* After the first `in_full`, each finding gets one line. */
static void print_kind(const struct report *report, enum finding_kind kind, int64_t in_full,
		       FILE *out)
{
	const struct finding *finding = NULL;
	int64_t seen = 0;

	while ((finding = findings_next(&report->findings, kind, finding))) {
		if (!seen++)
			fprintf(out, "%s%s%s\n",
				style(out, kind >= FINDING_HOT ? STYLE_PLAIN : STYLE_ALARM),
				finding_titles[kind], style(out, STYLE_PLAIN));
		if (seen <= in_full)
			finding_print(report, finding, out);
		else
			fprintf(out, "  %s\n",
				fmt_sentence(fmt_in_one_line(report_coverage(report), finding).text)
					.text);
	}
	if (seen > in_full)
		fprintf(out, "  --top %" PRId64 " shows all of these in full\n", seen);
}

static void print_findings(const struct report *report, int64_t in_full, FILE *out)
{
	for (enum finding_kind kind = 0; kind < FINDING_HOT; kind++)
		print_kind(report, kind, in_full, out);
	if (!findings_any_listed(&report->findings))
		fprintf(out, "%s\n", overview_no_findings(report).text);
	fputs(fmt_hints(&report->findings).text, out);
	for (enum finding_kind kind = FINDING_HOT; kind < FINDING_KINDS; kind++)
		print_kind(report, kind, in_full, out);
}

static void print_shortages(const struct report *report, FILE *out)
{
	enum shortage_kind kinds[SHORTAGE_KINDS];
	size_t count = machine_shortages(report, kinds);

	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s\n", fmt_sentence(fmt_shortage(report, kinds[i]).text).text);
}

static int64_t size_kb(const struct program *program)
{
	const int64_t *total = program->group.total;

	return total[known(total[MEASURE_PSS]) ? MEASURE_PSS : MEASURE_RSS];
}

/* The size from which a program is among the largest. */
static int64_t large_kb(const struct totals *totals)
{
	int64_t bound = INT64_MAX;

	for (int round = 0; round < LARGEST_PROGRAMS; round++) {
		int64_t next = 1;

		for (size_t i = 0; i < totals->count; i++)
			if (size_kb(totals->programs[i]) < bound)
				next = MAX(next, size_kb(totals->programs[i]));
		bound = next;
	}
	return bound;
}

static bool has_column(const struct totals *totals, enum measure_id id)
{
	return totals_have_column(totals, id, IN_REPORT_TEXT) &&
	       !(measures[id].minor && totals_have_column(totals, MEASURE_FILES, IN_REPORT_TEXT) &&
		 screen_columns() < FULL_TABLE_WIDTH);
}

int64_t totals_fill(struct table *table, const struct totals *totals, const char *title,
		    int64_t busiest, int64_t largest)
{
	int64_t large = large_kb(totals), shown = 0;

	table_column(table, 'l', fmt_upper(title).text);
	table_column(table, 'r', "PROCS");
	for_each_measure (id)
		if (has_column(totals, id))
			table_column(table, 'r', fmt_upper(fmt_total_title(id).text).text);
	for (size_t i = 0; i < totals->count; i++) {
		const struct program *program = totals->programs[i];

		if (shown >= busiest && (size_kb(program) < large || largest-- <= 0))
			continue;
		shown++;
		table_cell(table, program_name(program).text);
		table_cell(table, fmt_count(program->group.processes).text);
		for_each_measure (id)
			if (has_column(totals, id))
				table_cell(table, fmt_measure(id, program->group.total[id]).text);
	}
	return (int64_t)totals->count - shown;
}

/* Prints the busiest programs; without --top also the largest, which are often idle. */
static void print_programs(const struct report *report, int64_t top, FILE *out)
{
	bool crowded = findings_listed(&report->findings) >= DEFAULT_FINDINGS;
	int64_t usual = crowded ? PROGRAMS_WHEN_CROWDED : DEFAULT_PROGRAMS;
	struct table table = { 0 };
	int64_t left_out = totals_fill(&table, report->totals, report_grouping(report)->title,
				       known(top) ? top : usual, known(top) ? 0 : LARGEST_PROGRAMS);

	table_print(&table, out);
	if (left_out)
		fprintf(out, "and %s more; --top N shows them\n", fmt_count(left_out).text);
	fprintf(out, "%s\n", overview_totals(report).text);
}

static void print_resources(const struct report *report, int64_t top, FILE *out)
{
	struct buffer lines = { 0 };

	resources_add_lines(
		&lines, &report->resources,
		(struct resource_lines){ .most = known(top) ? (size_t)top : DEFAULT_RESOURCES });
	fputs(buffer_string(&lines), out);
	buffer_free(&lines);
}

void report_text(const struct report *report, int64_t top, FILE *out)
{
	struct phrase filter = overview_filter(report), caveats = overview_caveats(report);
	char *rest = caveats.text;

	if (*filter.text)
		fprintf(out, "%s\n", fmt_sentence(filter.text).text);
	print_findings(report, known(top) ? top : DEFAULT_FINDINGS, out);
	print_shortages(report, out);
	if (report->totals->count) {
		fputc('\n', out);
		(report->by_thread ? threads_print : print_programs)(report, top, out);
	}
	if (*fmt_audit(report).text)
		fprintf(out, "%s\n", fmt_audit(report).text);
	print_resources(report, top, out);
	fprintf(out, "\n%s.\n", fmt_name(overview_recording(report).text).text);
	if (!*rest && report_coverage(report)->samples)
		fputs("The recording is complete: no exit lost, no gap.\n", out);
	while (*rest)
		fprintf(out, "  %s\n", strsep(&rest, "\n"));
}
