// SPDX-License-Identifier: MIT
/* One page that needs nothing else. Every list is capped, which keeps it under 2 MB. */
#include <inttypes.h>

#include "model/stack.h"
#include "view/charts.h"
#include "view/findings.h"
#include "view/machine.h"
#include "view/markup.h"
#include "view/overview.h"
#include "view/places.h"
#include "view/report.h"

#define DEFAULT_FINDINGS 20 /* of each kind */
#define MAX_FINDINGS 60
#define MAX_PROGRAMS 1000
#define NAME_BYTES 100
#define SENTENCE_BYTES 600
#define CLUES_BYTES (48 << 10) /* in all, before escaping. After that a finding gets one line. */

#define EMBED(name, path)                                                                       \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(report_css, "src/view/report.css");
EMBED(report_js, "src/view/report.js");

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

static void write_finding(const struct report *report, const struct finding *finding, size_t *spent,
			  FILE *out)
{
	const struct finding_text text = fmt_finding(report_coverage(report), finding);
	size_t count;
	const struct place *places = finding_places(finding, &count);
	struct place_lines lines;

	element(out, "p class=\"headline\"", text.headline.text);
	fmt_places(&lines, finding, true);
	for (size_t i = 0; i < lines.count && (!i || *spent < CLUES_BYTES); i++) {
		element(out, "p class=\"place\"", lines.at[i].text);
		*spent += strlen(lines.at[i].text);
	}
	if (*spent < CLUES_BYTES)
		*spent += write_folded("Kernel stack", finding_kernel_stack(finding),
				       FRAME_SEPARATOR, out);
	for (size_t i = 0; i < MIN(count, PLACES_SHOWN) && *spent < CLUES_BYTES; i++) {
		*spent += write_folded("Stack", places[i].clues.stack, FRAME_SEPARATOR, out);
		*spent += write_folded("Standard error", places[i].clues.last_words, "\n", out);
	}
	element(out, "p class=\"note\"", text.detail.text);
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
			if (seen++ >= limit)
				continue;
			if (seen == 1)
				fprintf(out, "<section class=\"card %s\"><h2>%s</h2>\n",
					finding_kind_is_leak(kind) || kind == FINDING_LEFTOVER
						? "warn"
						: "bad",
					finding_titles[kind]);
			write_finding(report, finding, &spent, out);
		}
		if (seen > limit)
			fprintf(out, "<p>and %s more; %s shows them</p>",
				fmt_count(seen - limit).text,
				seen <= MAX_FINDINGS ? "--top N" : "the text of report --top N");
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
	enum resource scarce[RESOURCES];
	size_t count = machine_scarce(report, scarce);

	if (!count)
		return;
	fputs("<section class=\"card warn\"><h2>What was scarce</h2>\n", out);
	for (size_t i = 0; i < count; i++)
		element(out, "p", fmt_shortage(report, scarce[i]).text);
	fputs("</section>\n", out);
}

static void write_caveats(const struct report *report, FILE *out)
{
	struct phrase caveats = overview_caveats(report);

	if (!*caveats.text)
		return;
	fputs("<section class=\"card\"><h2>What this recording lacks</h2>\n", out);
	for (char *rest = caveats.text; *rest;)
		element(out, "p", strsep(&rest, "\n"));
	fputs("</section>\n", out);
}

static void cell(FILE *out, int64_t value, struct word shown)
{
	fprintf(out, "<td data-value=\"%" PRId64 "\">%s", MAX(value, -1), shown.text);
}

static void write_table_row(const struct report *report, const struct group *group, FILE *out)
{
	int64_t crashes = report_crashes(report, group);

	fputs(group->crashes ? "<tr class=\"crashed\"><td>" : "<tr><td>", out);
	markup_text(out, group->key.name, NAME_BYTES);
	cell(out, group->processes, fmt_count(group->processes));
	cell(out, crashes, fmt_count(crashes));
	for_each_measure (id)
		if (overview_has_column(report, id, IN_REPORT))
			cell(out, group->total[id], fmt_measure(id, group->total[id]));
	fputc('\n', out);
}

static void write_table(const struct report *report, int64_t top, FILE *out)
{
	size_t count = MIN(report->program_count, MAX_PROGRAMS);

	count = known(top) ? MIN(count, (size_t)top) : count;
	fprintf(out,
		"<div class=\"scroll\"><table><thead><tr><th><button>%s</button>"
		"<th><button>Processes</button><th><button>Crashes</button>",
		report_grouping(report)->title);
	for_each_measure (id)
		if (overview_has_column(report, id, IN_REPORT))
			fprintf(out, "<th%s><button>%s</button>",
				id == MEASURE_CPU ? " aria-sort=\"descending\"" : "",
				fmt_total_title(id).text);
	fputs("<tbody>\n", out);
	for (size_t i = 0; i < count; i++)
		write_table_row(report, &report->programs[i]->group, out);
	fputs("</table></div>\n", out);
	if (count < report->program_count)
		fprintf(out, "<p class=\"note\">and %s more, which used less CPU</p>\n",
			fmt_count((int64_t)(report->program_count - count)).text);
}

void report_html(const struct report *report, const char *title, int64_t top, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	element(out, "title", title);
	fprintf(out, "<style>%s</style>\n<main>\n", report_css);
	element(out, "h1", title);
	element(out, "p class=\"note\"", overview_recording(report).text);
	if (*overview_filter(report).text)
		element(out, "p class=\"card warn headline\"", overview_filter(report).text);
	write_findings(report, top, out);
	write_shortages(report, out);
	write_caveats(report, out);
	charts_write(report, out);
	if (report->program_count) {
		element(out, "h2", report_grouping(report)->plural);
		element(out, "p class=\"note\"", overview_totals(report).text);
		if (*fmt_audit(report).text)
			element(out, "p class=\"note\"", fmt_audit(report).text);
		write_table(report, top, out);
	}
	fprintf(out,
		"<p class=\"note\">gossip-bpf " VERSION
		"</p></main>\n<div id=\"tip\" hidden></div>\n<script>%s</script>\n</html>\n",
		report_js);
}
