// SPDX-License-Identifier: MIT
/*
 * One self-contained page. Its findings and its table are written here, for the whole recording;
 * its scripts draw the charts, and narrow everything to a time range or a program.
 */
#include <inttypes.h>

#include "commands/report/html/belonging.h"
#include "commands/report/html/frame.h"
#include "commands/report/html/page_data.h"
#include "commands/report/machine.h"
#include "commands/report/overview.h"
#include "commands/report/print.h"
#include "commands/report/resources.h"
#include "commands/report/threads.h"
#include "model/stack.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/leaks.h"
#include "text/markup.h"

#define DEFAULT_FINDINGS 20 /* of each kind */
#define MAX_FINDINGS 60
#define MAX_FINDINGS_AT_ALL 100 /* the further ones get a line each */
#define MAX_SPARE_FINDINGS 1024 /* the further ones wait for a narrower view */
#define BUSIEST_LINES 700	/* lines of the table, by CPU time */
#define LEADING_LINES 30	/* further lines for each other column */
/* For all findings together, before escaping. Once it is spent, a finding gets one crash site. */
#define CRASH_DETAILS_BYTES (48 << 10)

EMBED(page_js, PART("page_data.js") PART("page_words.js") PART("page_view.js") PART("page_plot.js")
		       PART("page_lines.js") PART("page_lanes.js") PART("page_findings.js")
			       PART("page_tables.js") PART("page_main.js"));

/* Returns the bytes that it took from `text`, which may be NULL. */
static size_t write_folded(const char *title, const char *text, const char *separator, FILE *out)
{
	char *copy = xstrdup(text ? text : ""), *next;

	if (text)
		fprintf(out, "<details><summary>%s</summary><pre>", title);
	for (char *line = copy; line && text; line = next) {
		next = strstr(line, separator);
		if (next) {
			*next = '\0';
			next += strlen(separator);
		}
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		markup_text(out, line, SIZE_MAX);
		fputs(next ? "\n" : "</pre></details>\n", out);
	}
	free(copy);
	return text ? strlen(text) : 0;
}

void finding_html(const struct report *report, const struct finding *finding, size_t *spent,
		  FILE *out)
{
	const struct finding_text text = fmt_finding(report_coverage(report), finding);
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);
	const struct thread_stacks *threads = finding_threads(finding);
	struct site_lines lines;

	page_element(out, "p class=\"headline\"", text.headline.text);
	fmt_sites(&lines, report_coverage(report), finding, true);
	add_leak_command(&lines, finding);
	for (size_t i = 0; i < lines.count && (!i || *spent < CRASH_DETAILS_BYTES); i++) {
		page_element(out, "p class=\"place\"", lines.at[i].text);
		*spent += strlen(lines.at[i].text);
	}
	if (*spent < CRASH_DETAILS_BYTES)
		*spent += write_folded("Kernel stack", finding_kernel_stack(finding),
				       FRAME_SEPARATOR, out);
	if (*spent < CRASH_DETAILS_BYTES)
		*spent += write_folded("Stack", finding_leak_stack(finding), FRAME_SEPARATOR, out);
	for (size_t i = 0; i < threads->count && *spent < CRASH_DETAILS_BYTES; i++) {
		struct phrase title = { "" };

		phrase_add(&title, "Stack of thread %" PRId64, threads->at[i].tid);
		*spent += write_folded(title.text, threads->at[i].stack, FRAME_SEPARATOR, out);
	}
	for (size_t i = 0; i < MIN(count, SITES_SHOWN) && *spent < CRASH_DETAILS_BYTES; i++) {
		if (!threads->count)
			*spent +=
				write_folded("Stack", sites[i].details.stack, FRAME_SEPARATOR, out);
		*spent += write_folded("Standard error", sites[i].details.last_words, "\n", out);
	}
	page_element(out, "p class=\"note\"", text.detail.text);
}

static void write_findings(const struct report *report, int64_t top, FILE *out)
{
	int64_t limit =
		known(top) ? MIN(MAX(top, DEFAULT_FINDINGS), MAX_FINDINGS) : DEFAULT_FINDINGS;
	const struct findings *findings = &report->findings;
	struct phrase hints = fmt_hints(findings);
	size_t spent = 0;

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
		const struct finding *finding = NULL;
		int64_t seen = 0;

		while ((finding = findings_next(findings, kind, finding))) {
			if (seen >= MAX_SPARE_FINDINGS ||
			    (seen >= MAX_FINDINGS_AT_ALL &&
			     (kind == FINDING_CRASH || kind == FINDING_OOM))) {
				seen++;
				continue;
			}
			if (!seen++)
				page_open_card(finding, out);
			belonging_open_finding(report, finding, seen > MAX_FINDINGS_AT_ALL, out);
			if (seen <= limit)
				finding_html(report, finding, &spent, out);
			else
				page_element(
					out, "p",
					page_name(fmt_in_one_line(report_coverage(report), finding)
							  .text)
						.text);
			fputs("</div>\n", out);
		}
		if (seen > MAX_FINDINGS_AT_ALL)
			fprintf(out,
				"<p class=\"of-whole\">and %s more, which the text of report has</p>",
				fmt_count(seen - MAX_FINDINGS_AT_ALL).text);
		if (seen)
			fputs("</section>\n", out);
	}
	if (!findings_any_listed(findings))
		page_element(out,
			     overview_is_all_clear(report) ? "p class=\"card good headline\""
							   : "p class=\"card headline\"",
			     overview_no_findings(report).text);
	for (char *rest = hints.text; *rest;)
		page_element(out, "p class=\"note\"", strsep(&rest, "\n"));
}

static void write_shortages(const struct report *report, FILE *out)
{
	enum shortage_kind kinds[SHORTAGE_KINDS];
	size_t count = machine_shortages(report, kinds);

	if (!count)
		return;
	fputs("<section class=\"card warn\"><h2>What was scarce</h2>\n", out);
	for (size_t i = 0; i < count; i++) {
		belonging_open_shortage(report, kinds[i], out);
		page_element(out, "p", fmt_shortage(report, kinds[i]).text);
		fputs("</div>\n", out);
	}
	fputs("</section>\n", out);
}

static void cell(FILE *out, int64_t value, struct word shown)
{
	fprintf(out, "<td data-value=\"%" PRId64 "\">%s", MAX(value, -1), shown.text);
}

static void write_table_row(const struct report *report, const struct group *group, bool hidden,
			    FILE *out)
{
	int64_t crashes = report_crashes(report, group);

	fprintf(out, "<tr%s%s><td>", group->crashes ? " class=\"crashed\"" : "",
		hidden ? " hidden" : "");
	markup_safe_text(out,
			 page_name(fmt_in_folder(group->shown_folder, group->key.name).text).text,
			 SIZE_MAX);
	cell(out, group->processes, fmt_count(group->processes));
	cell(out, crashes, fmt_count(crashes));
	for_each_measure (id)
		if (totals_have_column(report->totals, id, IN_REPORT))
			cell(out, group->total[id], fmt_measure(id, group->total[id]));
	fputc('\n', out);
}

/* The value of a measure; with `id` PROCESS_MEASURES, the number of crashes. */
static int64_t rank_of(const struct program *program, enum measure_id id)
{
	return id < PROCESS_MEASURES ? program->group.total[id] : program->group.crashes;
}

/* Flags the programs that get a line, so that the table's top is right in every sort order. */
static bool *choose_lines(const struct report *report)
{
	bool *chosen = xcalloc(report->totals->count, sizeof(*chosen));

	memset(chosen, true, MIN(report->totals->count, BUSIEST_LINES));
	for (enum measure_id id = 0; id <= PROCESS_MEASURES; id++) {
		for (int round = 0; round < LEADING_LINES; round++) {
			size_t best = 0;

			for (size_t i = BUSIEST_LINES; i < report->totals->count; i++)
				if (!chosen[i] &&
				    rank_of(report->totals->programs[i], id) >
					    (best ? rank_of(report->totals->programs[best], id)
						  : 0))
					best = i;
			chosen[best] = true;
		}
	}
	return chosen;
}

/* Lines beyond --top are there too, but hidden, since sorting can bring them up. */
static void write_table(const struct report *report, int64_t top, FILE *out)
{
	bool *chosen = choose_lines(report);
	int64_t limit = known(top) ? MIN(top, BUSIEST_LINES) : BUSIEST_LINES, lines = 0;

	fprintf(out,
		"<div class=\"scroll\" tabindex=\"0\"><table id=\"table\" data-top=\"%" PRId64
		"\"><thead><tr>"
		"<th><button>%s</button><th><button>Processes</button><th><button>Crashes</button>",
		limit, report_grouping(report)->title);
	for_each_measure (id)
		if (totals_have_column(report->totals, id, IN_REPORT))
			fprintf(out, "<th><button>%s</button>", fmt_total_title(id).text);
	fputs("<tbody>\n", out);
	for (size_t i = 0; i < report->totals->count; i++)
		if (chosen[i])
			write_table_row(report, &report->totals->programs[i]->group,
					lines++ >= limit, out);
	fputs("</table></div>\n", out);
	if (limit < (int64_t)report->totals->count)
		fprintf(out, "<p class=\"note of-whole\">and %s more</p>\n",
			fmt_count((int64_t)report->totals->count - limit).text);
	free(chosen);
}

static void write_totals(const struct report *report, int64_t top, FILE *out)
{
	page_element(out, "h2", report_grouping(report)->plural);
	page_element(out, "p class=\"note of-whole\"", overview_totals(report).text);
	if (*fmt_audit(report).text)
		page_element(out, "p class=\"note of-whole\"", fmt_audit(report).text);
	fputs("<p class=\"note\" id=\"of-stretch\"></p>\n", out);
	write_table(report, top, out);
}

/* The scripts fill the elements that are empty here. */
void report_html(const struct report *report, const char *title, int64_t top, FILE *out)
{
	struct phrase omissions = page_omissions(report);

	page_begin(title, out);
	page_element(out, "p class=\"note\"", overview_recording(report).text);
	if (*overview_filter(report).text)
		page_element(out, "p class=\"card warn headline\"", overview_filter(report).text);
	fputs("<nav id=\"controls\" aria-label=\"What to show\"></nav>\n"
	      "<div id=\"showing\" class=\"card\" tabindex=\"-1\" hidden></div>\n<div id=\"findings\">\n",
	      out);
	write_findings(report, top, out);
	write_shortages(report, out);
	fputs("</div>\n<div id=\"events\"></div>\n", out);
	page_sentences("What this recording lacks", overview_caveats(report), out);
	fputs("<p id=\"keys\" class=\"note\" hidden>Drag across a chart to narrow it. With a keyboard, the "
	      "arrows read a chart, Shift with them selects, Enter narrows or chooses, + and - zoom, "
	      "and 0 shows it all.</p>\n<div id=\"about\" tabindex=\"-1\"></div>\n<div id=\"charts\"></div>\n<div id=\"runs\"></div>\n<div id=\"machine\"></div>\n",
	      out);
	if (report->totals->count)
		write_totals(report, top, out);
	threads_html(report, top, out);
	resources_html(&report->resources, out);
	if (*omissions.text)
		phrase_add(
			&omissions,
			"A page of a stretch has more: gossip-bpf report --since TIME --until TIME --html.\n");
	page_sentences("Left out, to keep this page small", omissions, out);
	page_end(out);
	fputs("<div id=\"tip\" role=\"status\" hidden></div><svg id=\"svg\" hidden></svg>\n", out);
	page_data_write(report, out);
	fprintf(out, "<script>\"use strict\";\n{\n%s}\n</script>\n</html>\n", page_js);
}
