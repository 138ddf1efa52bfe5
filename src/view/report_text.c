// SPDX-License-Identifier: MIT
#include "analysis/findings.h"
#include "view/report.h"
#include "view/table.h"

#define DEFAULT_PROGRAMS 8
#define DEFAULT_FINDINGS 5
#define LARGEST_PROGRAMS 3

static void print_findings(const struct digest *digest, int64_t limit, FILE *out)
{
	struct findings findings = findings_gather(digest);

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
		int64_t seen = 0;

		for (size_t i = 0; i < findings.count; i++) {
			const struct finding *finding = &findings.at[i];

			if (finding->kind != kind || finding->in_loop)
				continue;
			if (!seen++)
				fprintf(out, "%s%s%s\n", style(out, STYLE_ALARM),
					finding_titles[kind], style(out, STYLE_PLAIN));
			if (seen <= limit)
				fprintf(out, "  %s\n    %s\n", fmt_name(finding->headline).text,
					fmt_name(finding->detail).text);
		}
		if (seen > limit)
			fprintf(out, "  and %s more\n", fmt_count(seen - limit).text);
	}
	if (!findings.count)
		fprintf(out, "%s\n", findings_all_clear(digest));
	findings_free(&findings);
}

static int64_t weight_kb(const struct program *program)
{
	return known(program->peak.pss) ? program->peak.pss : program->peak.rss;
}

/* The size from which a program is among the largest. */
static int64_t large_kb(const struct digest *digest)
{
	int64_t bound = INT64_MAX;

	for (int round = 0; round < LARGEST_PROGRAMS; round++) {
		int64_t next = 1;

		for (size_t i = 0; i < digest->program_count; i++)
			if (weight_kb(digest->programs[i]) < bound)
				next = MAX(next, weight_kb(digest->programs[i]));
		bound = next;
	}
	return bound;
}

/* The busiest; and by default the largest too, which are often idle. */
static void print_programs(const struct digest *digest, int64_t top, FILE *out)
{
	int64_t busiest = known(top) ? top : DEFAULT_PROGRAMS, shown = 0;
	int64_t large = large_kb(digest), room = known(top) ? 0 : LARGEST_PROGRAMS;
	struct table table = { .alignments = "lrrrrrrr" };

	table_row(&table, "PROGRAM", "PROCS", "CPU", "USER", "SYSTEM", "PEAK RSS", "PEAK PSS",
		  "PEAK USS");
	for (size_t i = 0; i < digest->program_count; i++) {
		const struct program *program = digest->programs[i];

		if (shown >= busiest && (weight_kb(program) < large || room-- <= 0))
			continue;
		shown++;
		table_row(&table, program->comm, fmt_count(program->processes).text,
			  fmt_cpu(program->cpu.total_ns).text, fmt_cpu(program->cpu.user_ns).text,
			  fmt_cpu(program->cpu.system_ns).text, fmt_size(program->peak.rss).text,
			  fmt_size(program->peak.pss).text, fmt_size(program->peak.uss).text);
	}
	table_print(&table, out);
	if (shown < (int64_t)digest->program_count)
		fprintf(out, "and %s more; --top N shows them\n",
			fmt_count((int64_t)digest->program_count - shown).text);
	fprintf(out, "%s\n", findings_totals(digest).text);
}

void report_text(const struct digest *digest, int64_t top, FILE *out)
{
	struct phrase caveats = findings_caveats(digest);
	char *rest = caveats.text;

	print_findings(digest, known(top) ? top : DEFAULT_FINDINGS, out);
	if (digest->program_count) {
		fputc('\n', out);
		print_programs(digest, top, out);
	}
	fprintf(out, "\n%s.\n", fmt_name(findings_overview(digest).text).text);
	if (!*rest && digest->coverage.samples)
		fputs("The recording is complete: no exit lost, no gap.\n", out);
	while (*rest)
		fprintf(out, "  %s\n", strsep(&rest, "\n"));
}
