// SPDX-License-Identifier: MIT
/*
 * One self-contained page. Its findings and its table are written here, for the whole recording;
 * its scripts draw the charts, and narrow everything to a time range or a program.
 */
#include <inttypes.h>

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
#define BUSIEST_LINES 700	/* lines of the table, by CPU time */
#define LEADING_LINES 30	/* further lines for each other column */
#define SENTENCE_BYTES 600
/* For all findings together, before escaping. Once it is spent, a finding gets one crash site. */
#define CRASH_DETAILS_BYTES (48 << 10)

#define PART(file) ".incbin \"src/commands/report/html/" file "\"\n"
#define EMBED(name, parts)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_css, PART("page.css"));
EMBED(page_js, PART("page_data.js") PART("page_words.js") PART("page_view.js") PART("page_plot.js")
		       PART("page_lines.js") PART("page_lanes.js") PART("page_findings.js")
			       PART("page_tables.js") PART("page_main.js"));

static void element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	markup_text(out, text, SENTENCE_BYTES);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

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

static void write_name_attribute(const char *attribute, const char *name, FILE *out)
{
	if (!name)
		return;
	fprintf(out, " data-%s=\"", attribute);
	markup_safe_text(out, page_name(name).text, SIZE_MAX);
	fputc('"', out);
}

/* page_findings.js reads these attributes, and rebuilds the findings of the kind "event". */
static void open_finding(const struct report *report, const char *kind, struct span span,
			 const struct identity *identity, FILE *out)
{
	fprintf(out, "<div class=\"finding\" data-kind=\"%s\" data-from=\"%.6f\" data-to=\"%.6f\"",
		kind, page_seconds(report, span.from_us), page_seconds(report, span.to_us));
	write_name_attribute("program", identity ? fmt_program(identity).text : NULL, out);
	write_name_attribute("service", identity ? identity->service : NULL, out);
	fputs(">\n", out);
}

/* NULL if it is no program's. */
static const struct identity *owner_of(const struct finding *finding)
{
	return *identity_name(&finding->identity) ? &finding->identity : NULL;
}

static const char *kind_of(const struct finding *finding)
{
	if (finding->kind == FINDING_LOOP || finding->kind == FINDING_LEAK)
		return finding->kind == FINDING_LOOP ? "loop" : "leak";
	/* A change of the taint mask has no row of its own. */
	if (finding->kind == FINDING_KERNEL)
		return finding->kernel->message ? "event" : "other";
	return finding->kind == FINDING_OOM || finding->kind == FINDING_CRASH ? "event" : "other";
}

static void write_finding(const struct report *report, const struct finding *finding, size_t *spent,
			  FILE *out)
{
	const struct finding_text text = fmt_finding(report_coverage(report), finding);
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);
	const struct thread_stacks *threads = finding_threads(finding);
	struct site_lines lines;

	open_finding(report, kind_of(finding), finding_span(&report->findings, finding),
		     owner_of(finding), out);
	element(out, "p class=\"headline\"", text.headline.text);
	fmt_sites(&lines, report_coverage(report), finding, true);
	add_leak_command(&lines, finding);
	for (size_t i = 0; i < lines.count && (!i || *spent < CRASH_DETAILS_BYTES); i++) {
		element(out, "p class=\"place\"", lines.at[i].text);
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
	element(out, "p class=\"note\"", text.detail.text);
	fputs("</div>\n", out);
}

static void write_in_one_line(const struct report *report, const struct finding *finding, FILE *out)
{
	open_finding(report, kind_of(finding), finding_span(&report->findings, finding),
		     owner_of(finding), out);
	element(out, "p", page_name(fmt_in_one_line(report_coverage(report), finding).text).text);
	fputs("</div>\n", out);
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
			if (seen++ >= limit) {
				if (seen <= MAX_FINDINGS_AT_ALL)
					write_in_one_line(report, finding, out);
				continue;
			}
			if (seen == 1)
				fprintf(out, "<section class=\"card %s\"><h2>%s</h2>\n",
					finding_kind_is_leak(kind) || kind == FINDING_LEFTOVER ||
							kind >= FINDING_HOT ||
							(kind == FINDING_DOWNTIME &&
							 !finding->hole->abrupt)
						? "warn"
						: "bad",
					finding_titles[kind]);
			write_finding(report, finding, &spent, out);
		}
		if (seen > MAX_FINDINGS_AT_ALL)
			fprintf(out, "<p>and %s more, which the text of report has</p>",
				fmt_count(seen - MAX_FINDINGS_AT_ALL).text);
		if (seen)
			fputs("</section>\n", out);
	}
	if (!findings_any_listed(findings))
		element(out,
			overview_is_all_clear(report) ? "p class=\"card good headline\""
						      : "p class=\"card headline\"",
			overview_no_findings(report).text);
	for (char *rest = hints.text; *rest;)
		element(out, "p class=\"note\"", strsep(&rest, "\n"));
}

static void write_shortages(const struct report *report, FILE *out)
{
	enum shortage_kind kinds[SHORTAGE_KINDS];
	size_t count = machine_shortages(report, kinds);

	if (!count)
		return;
	fputs("<section class=\"card warn\"><h2>What was scarce</h2>\n", out);
	for (size_t i = 0; i < count; i++) {
		const struct period *longest = &report->pressure.of[kinds[i]].longest;

		open_finding(report, "other", (struct span){ longest->from_us, longest->to_us },
			     NULL, out);
		element(out, "p", fmt_shortage(report, kinds[i]).text);
		fputs("</div>\n", out);
	}
	fputs("</section>\n", out);
}

static void write_sentences(const char *title, struct phrase sentences, FILE *out)
{
	if (!*sentences.text)
		return;
	fprintf(out, "<section class=\"card\"><h2>%s</h2>\n", title);
	for (char *rest = sentences.text; *rest;)
		element(out, "p", strsep(&rest, "\n"));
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
		if (overview_has_column(report, id, IN_REPORT))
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
		if (overview_has_column(report, id, IN_REPORT))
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
	element(out, "h2", report_grouping(report)->plural);
	element(out, "p class=\"note of-whole\"", overview_totals(report).text);
	if (*fmt_audit(report).text)
		element(out, "p class=\"note of-whole\"", fmt_audit(report).text);
	fputs("<p class=\"note\" id=\"of-stretch\"></p>\n", out);
	write_table(report, top, out);
}

/* The scripts fill the elements that are empty here. */
void report_html(const struct report *report, const char *title, int64_t top, FILE *out)
{
	struct phrase omissions = page_omissions(report);

	fputs("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	element(out, "title", title);
	fprintf(out, "<style>%s</style>\n<main>\n", page_css);
	element(out, "h1", title);
	element(out, "p class=\"note\"", overview_recording(report).text);
	if (*overview_filter(report).text)
		element(out, "p class=\"card warn headline\"", overview_filter(report).text);
	fputs("<nav id=\"controls\" aria-label=\"What to show\"></nav>\n"
	      "<div id=\"showing\" class=\"card\" tabindex=\"-1\" hidden></div>\n<div id=\"findings\">\n",
	      out);
	write_findings(report, top, out);
	write_shortages(report, out);
	fputs("</div>\n<div id=\"events\"></div>\n", out);
	write_sentences("What this recording lacks", overview_caveats(report), out);
	fputs("<p id=\"keys\" class=\"note\" hidden>Drag across a chart to narrow it. With a keyboard, the "
	      "arrows read a chart, Shift with them selects, Enter narrows or chooses, + and - zoom, "
	      "and 0 shows it all.</p>\n<div id=\"charts\"></div>\n<div id=\"runs\"></div>\n<div id=\"machine\"></div>\n",
	      out);
	if (report->totals->count)
		write_totals(report, top, out);
	threads_html(report, top, out);
	resources_html(&report->resources, out);
	if (*omissions.text)
		phrase_add(
			&omissions,
			"A page of a stretch has more: gossip-bpf report --since TIME --until TIME --html.\n");
	write_sentences("Left out, to keep this page small", omissions, out);
	fputs("<p class=\"note\">gossip-bpf " VERSION "</p></main>\n"
	      "<div id=\"tip\" role=\"status\" hidden></div><svg id=\"svg\" hidden></svg>\n",
	      out);
	page_data_write(report, out);
	fprintf(out, "<script>\"use strict\";\n{\n%s}\n</script>\n</html>\n", page_js);
}
