// SPDX-License-Identifier: MIT
#include "commands/report/html/belonging.h"

#include "commands/report/html/page_data.h"
#include "text/findings.h"
#include "text/markup.h"

#define OF_KERNEL (BIT(FINDING_KERNEL) | BIT(FINDING_OUTSIDE))

static void write_name(const char *attribute, const char *name, FILE *out)
{
	if (!name)
		return;
	fprintf(out, " data-%s=\"", attribute);
	markup_safe_text(out, page_name(name).text, SIZE_MAX);
	fputc('"', out);
}

static void write_span(const struct report *report, struct span span, FILE *out)
{
	fprintf(out, "%.6f,%.6f ", page_seconds(report, span.from_us),
		page_seconds(report, span.to_us));
}

static bool is_counted_in(const struct kernel_event *event, const struct kernel_error *error)
{
	return error->message && strcmp(error->message, event->message) == 0 &&
	       strcmp(error->identity.comm, event->comm) == 0;
}

const struct finding *belonging_of_event(const struct report *report,
					 const struct kernel_event *event)
{
	for_each_finding (finding, &report->findings, OF_KERNEL)
		if (is_counted_in(event, finding->kernel))
			return finding;
	return NULL;
}

static void write_reports(const struct report *report, const struct kernel_error *error, FILE *out)
{
	const struct plot *plot = &report->plot;

	for (const struct kernel_event *event = plot->kernel_events;
	     event < plot->kernel_events + plot->kernel_event_count; event++)
		if (event->time_us < error->time_us && is_counted_in(event, error))
			write_span(report, (struct span){ event->time_us, event->time_us }, out);
	write_span(report, (struct span){ error->time_us, error->time_us }, out);
}

/* The earliest span that is kept stands for those before it too. */
static void write_times_held(const struct report *report, const struct limit *limit, FILE *out)
{
	int64_t first = MAX(limit->span_count - KEPT_SPANS, 0);

	for (int64_t i = first; i < limit->span_count; i++) {
		struct span span = limit->spans[i % KEPT_SPANS];

		write_span(report,
			   (struct span){ i == first ? limit->first_us : span.from_us, span.to_us },
			   out);
	}
}

/* Those that a filter does not narrow. */
static bool is_everyones(const struct finding *finding)
{
	if (finding->kind == FINDING_LIMIT && limit_is_of_file_system(finding->limit->last.kind))
		return true;
	if (finding->kind == FINDING_OTHER_LEAK && leak_is_of_machine(finding->leak->kind))
		return true;
	return finding->kind == FINDING_DOWNTIME || (BIT(finding->kind) & OF_KERNEL);
}

/* How much of it a time range must hold for its detector to find it there. */
static int64_t least_us(const struct finding *finding)
{
	if (finding_kind_is_leak(finding->kind))
		return TREND_MIN_US;
	return finding->kind == FINDING_HUNG ? STILL_HUNG_US : 0;
}

/* The titles of the charts that show it best, parted by |. */
static const char *charts_of(const struct finding *finding)
{
	if (finding->kind == FINDING_LEAK)
		return "Leaks|PSS|RSS";
	if (finding->kind == FINDING_HOT)
		return "CPU";
	if (finding->kind != FINDING_LIMIT)
		return "Lifetimes";
	switch (finding->limit->last.kind) {
	case LIMIT_MEMORY:
		return cgroup_measures[CGROUP_MEMORY].chart;
	case LIMIT_CPU_QUOTA:
		return cgroup_measures[CGROUP_THROTTLED].chart;
	case LIMIT_DISK_FULL:
		return fs_measures[FS_AVAILABLE].chart;
	case LIMIT_IO_BYTES:
	case LIMIT_IO_OPERATIONS:
		return "Storage";
	default:
		return "Lifetimes";
	}
}

static void open_div(const struct report *report, const char *title, struct span span,
		     int64_t least, const char *charts, FILE *out)
{
	fprintf(out,
		"<div class=\"finding\" data-title=\"%s\" data-from=\"%.6f\" data-to=\"%.6f\" data-least=\"%.1f\" data-charts=\"%s\"",
		title, page_seconds(report, span.from_us), page_seconds(report, span.to_us),
		(double)least / US_PER_S, charts);
}

void belonging_open_finding(const struct report *report, const struct finding *finding, bool spare,
			    FILE *out)
{
	const struct span span = finding_span(&report->findings, finding);

	open_div(report, finding_titles[finding->kind], span, least_us(finding), charts_of(finding),
		 out);
	if (*identity_name(&finding->identity)) {
		write_name("program", fmt_program(&finding->identity).text, out);
		write_name("service", finding->identity.service, out);
	}
	fputs(is_everyones(finding) ? " data-everyones" : "", out);
	fputs(spare ? " data-spare hidden" : "", out);
	if (finding->kind == FINDING_OOM || finding->kind == FINDING_CRASH)
		fputs(" data-of-runs", out);
	if (finding->kind == FINDING_LOOP)
		fprintf(out, " data-least-runs=\"%d\"", MIN_RESTARTS);
	if (finding->kind == FINDING_LOOP || finding->kind == FINDING_FAILURE) {
		fputs(" data-covers=\"", out);
		write_span(report,
			   (struct span){ finding->kind == FINDING_LOOP
						  ? span.from_us
						  : finding->failure->start_us,
					  span.to_us },
			   out);
		fputc('"', out);
	}
	fputs(" data-spans=\"", out);
	if (BIT(finding->kind) & OF_KERNEL)
		write_reports(report, finding->kernel, out);
	else if (finding->kind == FINDING_LIMIT)
		write_times_held(report, finding->limit, out);
	else
		write_span(report, span, out);
	fputs("\">\n", out);
}

void belonging_open_shortage(const struct report *report, enum shortage_kind kind, FILE *out)
{
	const struct shortage *shortage = &report->pressure.of[kind];
	const char *charts = kind == SHORT_OF_MEMORY ? "The machine's memory"
			     : kind == SHORT_OF_IO   ? "Disks at work|Pressure"
						     : "The machine's CPUs";

	open_div(report, shortage_names[kind],
		 (struct span){ shortage->longest.from_us, shortage->longest.to_us }, MIN_PERIOD_US,
		 charts, out);
	fputs(" data-everyones data-spans=\"", out);
	for (size_t i = 0; i < shortage->span_count; i++)
		write_span(report, shortage->spans[i], out);
	fputs("\">\n", out);
}
