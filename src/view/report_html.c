// SPDX-License-Identifier: MIT
/* One page that needs nothing else. Every list is capped, which keeps it under 2 MB. */
#include <inttypes.h>

#include "analysis/findings.h"
#include "view/charts.h"
#include "view/markup.h"
#include "view/report.h"

#define MAX_FINDINGS 20
#define MAX_PROGRAMS 1000
#define NAME_BYTES 100
#define SENTENCE_BYTES 600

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

static void write_findings(const struct digest *digest, FILE *out)
{
	struct findings findings = findings_gather(digest);

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
		int64_t seen = 0;

		for (size_t i = 0; i < findings.count; i++) {
			const struct finding *finding = &findings.at[i];

			if (finding->kind != kind || finding->in_loop || seen++ >= MAX_FINDINGS)
				continue;
			if (seen == 1)
				fprintf(out, "<section class=\"card %s\"><h2>%s</h2>\n",
					kind == FINDING_LEAK ? "warn" : "bad",
					finding_titles[kind]);
			element(out, "p class=\"headline\"", finding->headline);
			element(out, "p class=\"note\"", finding->detail);
		}
		if (seen > MAX_FINDINGS)
			fprintf(out, "<p>and %s more</p>", fmt_count(seen - MAX_FINDINGS).text);
		if (seen)
			fputs("</section>\n", out);
	}
	if (!findings.count)
		element(out, "p class=\"card good headline\"", findings_all_clear(digest));
	findings_free(&findings);
}

static void write_caveats(const struct digest *digest, FILE *out)
{
	struct phrase caveats = findings_caveats(digest);

	if (!*caveats.text)
		return;
	fputs("<section class=\"card\"><h2>What this recording lacks</h2>\n", out);
	for (char *rest = caveats.text; *rest;)
		element(out, "p", strsep(&rest, "\n"));
	fputs("</section>\n", out);
}

static void cell(FILE *out, int64_t value, struct word (*word)(int64_t))
{
	fprintf(out, "<td data-value=\"%" PRId64 "\">%s", MAX(value, -1), word(value).text);
}

static void write_table(const struct digest *digest, int64_t top, FILE *out)
{
	static const char *const heads[] = { "Program", "Processes", "Crashes",	 "CPU",	    "User",
					     "System",	"Peak RSS",  "Peak PSS", "Peak USS" };
	size_t count = MIN(digest->program_count, MAX_PROGRAMS);

	count = known(top) ? MIN(count, (size_t)top) : count;
	fputs("<div class=\"scroll\"><table><thead><tr>", out);
	for (size_t i = 0; i < ARRAY_SIZE(heads); i++)
		fprintf(out, "<th%s><button>%s</button>", i == 3 ? " aria-sort=\"descending\"" : "",
			heads[i]);
	fputs("<tbody>\n", out);
	for (size_t i = 0; i < count; i++) {
		const struct program *program = digest->programs[i];

		fputs(program->crashes ? "<tr class=\"crashed\"><td>" : "<tr><td>", out);
		markup_text(out, program->comm, NAME_BYTES);
		cell(out, program->processes, fmt_count);
		cell(out, digest_crash_count(digest, program), fmt_count);
		cell(out, program->cpu.total_ns, fmt_cpu);
		cell(out, program->cpu.user_ns, fmt_cpu);
		cell(out, program->cpu.system_ns, fmt_cpu);
		cell(out, program->peak.rss, fmt_size);
		cell(out, program->peak.pss, fmt_size);
		cell(out, program->peak.uss, fmt_size);
		fputc('\n', out);
	}
	fputs("</table></div>\n", out);
	if (count < digest->program_count)
		fprintf(out, "<p class=\"note\">and %s more, which used less CPU</p>\n",
			fmt_count((int64_t)(digest->program_count - count)).text);
}

static void write_charts(const struct digest *digest, FILE *out)
{
	fputs("<h2>CPU <small>percent of one CPU, short-lived processes included</small></h2>\n",
	      out);
	chart_cpu(digest, out);
	fputs(known(digest->peak_pss_kb)
		      ? "<h2>PSS <small>shared pages divided among their users</small></h2>\n"
		      : "<h2>RSS <small>this recording has no PSS</small></h2>\n",
	      out);
	chart_memory(digest, out);
	fputs("<h2>Lifetimes</h2>\n", out);
	chart_lifetimes(digest, out);
	fprintf(out, "<p class=\"note\">Each point is the highest sample within %s.</p>\n",
		fmt_duration(timeline_slot_us(&digest->timeline)).text);
}

void report_html(const struct digest *digest, const char *title, int64_t top, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	element(out, "title", title);
	fprintf(out, "<style>%s</style>\n<main>\n", report_css);
	element(out, "h1", title);
	element(out, "p class=\"note\"", findings_overview(digest).text);
	write_findings(digest, out);
	write_caveats(digest, out);
	if (digest->program_count) {
		write_charts(digest, out);
		fputs("<h2>Programs</h2>\n", out);
		element(out, "p class=\"note\"", findings_totals(digest).text);
		write_table(digest, top, out);
	}
	fprintf(out,
		"<p class=\"note\">gossip-bpf " VERSION
		"</p></main>\n<div id=\"tip\" hidden></div>\n<script>%s</script>\n</html>\n",
		report_js);
}
