// SPDX-License-Identifier: MIT
#include "commands/report/overview.h"

#include "text/caveats.h"
#include "text/moments.h"

#define SPOILS_FINDINGS                                                                     \
	(MISSING_PROCESSES | NO_CAUSES | NO_EXIT_PARENTS | TOO_MANY_LOOPS | NO_GOOD_EXITS | \
	 NO_LIVE_ROWS)

bool totals_have_column(const struct totals *totals, enum measure_id id, enum measure_place place)
{
	return (measures[id].shown & place) &&
	       (!measures[id].optional || known(totals->groups.all.total[id]));
}

static uint64_t spoils_totals(const struct report *report)
{
	uint64_t needs = HAS_LIVE;

	for_each_measure (id)
		if (totals_have_column(report->totals, id, IN_REPORT))
			needs |= measures[id].needs;
	return problems_from_measured(needs, 0) | TOO_MANY_PROCESSES | APPROXIMATE_CPU;
}

struct phrase overview_recording(const struct report *report)
{
	const struct coverage *coverage = report_coverage(report);
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s", fmt_counted(coverage->samples, "sample").text);
	if (known(report_exits(report, coverage->exits)))
		phrase_add(&phrase, " and %s", fmt_counted(coverage->exits, "exit").text);
	if (known(coverage->first_us))
		phrase_add(
			&phrase, " in %s, from %s", fmt_duration(coverage->recorded_us).text,
			fmt_clock(&coverage->source->clock, coverage->first_us, TIME_IN_FULL).text);
	if (*coverage->source->host)
		phrase_add(&phrase, ", of %s", coverage->source->host);
	if (*coverage->kernel)
		phrase_add(&phrase, ", on Linux %s", coverage->kernel);
	return phrase;
}

struct phrase overview_totals(const struct report *report)
{
	const int64_t *total = report->totals->groups.all.total;
	struct phrase phrase = { "" };

	if (known(total[MEASURE_CPU]))
		phrase_add(&phrase, "In all, %s of CPU", fmt_cpu(total[MEASURE_CPU]).text);
	else
		phrase_add(&phrase, !(report->problems & NO_LIVE_ROWS)
					    ? "CPU time was not recorded"
					    : "The rows that it has cannot give a total");
	if (known(total[MEASURE_USER]))
		phrase_add(&phrase, " (%s user, %s system)", fmt_cpu(total[MEASURE_USER]).text,
			   fmt_cpu(total[MEASURE_SYSTEM]).text);
	if (total[MEASURE_READ] > 0 || total[MEASURE_WRITE] > 0)
		phrase_add(&phrase, "; %s read and %s dirtied", fmt_bytes(total[MEASURE_READ]).text,
			   fmt_bytes(total[MEASURE_WRITE]).text);
	if (known(total[MEASURE_PSS]))
		phrase_add(&phrase, "; total PSS peaked at %s at %s",
			   fmt_size(total[MEASURE_PSS]).text,
			   fmt_time(report_coverage(report), report->peak_pss_us).text);
	phrase_add(&phrase, ".");
	return phrase;
}

struct phrase overview_filter(const struct report *report)
{
	struct phrase recorded = fmt_filter_kinds(coverage_any(report_coverage(report)));
	struct phrase shown = fmt_filter(&report->config.filter), phrase = { "" };

	if (range_is_set(&report->feed.source->range))
		phrase_add(&phrase, "Only the time %s is shown.",
			   fmt_range(report->feed.source).text);
	if (report->config.is_redacted && *shown.text)
		shown = fmt_filter_kinds(filter_kinds(&report->config.filter));
	if (*shown.text)
		phrase_add(&phrase, "%sFiltered by %s: other processes are not shown.",
			   *phrase.text ? " " : "", shown.text);
	if (*recorded.text)
		phrase_add(&phrase, "%sRecorded with the filter %s: other processes are not in it.",
			   *phrase.text ? " " : "", recorded.text);
	return phrase;
}

/* Whether unattributed CPU time is over 1 s, a quarter of the busy time and a tenth of one CPU. */
static bool misses_much_cpu(const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);

	return rest_ns >= NS_PER_S &&
	       rest_ns > report->resources.machine->total[MACHINE_BUSY] / 4 &&
	       rest_ns / NS_PER_US > report_coverage(report)->recorded_us / 10;
}

struct phrase overview_caveats(const struct report *report)
{
	uint64_t relevant = SPOILS_FINDINGS | COMMAND_TIMED_OUT | MISSED_DEADLOCK_CHECKS |
			    UNREAD_FILE_SYSTEM | spoils_totals(report);
	struct phrase phrase = fmt_breaks(report_coverage(report));
	int64_t dropped = 0;

	/* Do not mention the kernel's log if the recording predates kernel errors. */
	if (!(report->problems & NO_TAINT))
		relevant |= NO_KERNEL_LOG | KERNEL_LOG_OVERRUN | HUNG_TASKS_UNREPORTED;
	if (!(report->problems & NO_RESOURCES))
		relevant |= NO_CGROUP_ROWS;
	phrase_add(&phrase, "%s", fmt_caveats(relevant & report->problems).text);
	if (misses_much_cpu(report))
		phrase_add(&phrase, "%s of the machine's CPU time is in no process's rows: %s.\n",
			   fmt_cpu(report_unattributed_ns(report)).text,
			   (report->problems & NO_EXITS)
				   ? "record with --backend bpf to see short-lived ones"
			   : coverage_all(report_coverage(report)) & HAS_KTHREADS
				   ? "see /proc/interrupts and /proc/softirqs"
				   : "record with --kthreads to see the kernel's threads");
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		dropped += findings_dropped(&report->findings, kind);
	if (dropped)
		phrase_add(&phrase, "%s more findings were made than can be listed.\n",
			   fmt_count(dropped).text);
	if (report->resources.dropped)
		phrase_add(&phrase,
			   "%s more cgroups, disks and interfaces came than can be listed.\n",
			   fmt_count(report->resources.dropped).text);
	return phrase;
}

static bool is_filtered(const struct report *report)
{
	return filter_kinds(&report->config.filter) ||
	       (coverage_any(report_coverage(report)) & ONLY_FILTERED);
}

bool overview_is_all_clear(const struct report *report)
{
	return !(SPOILS_FINDINGS & report->problems) && !is_filtered(report) &&
	       !report->findings.downtime.count;
}

struct phrase overview_no_findings(const struct report *report)
{
	bool shows_crashes = !(report->problems & NO_FULL_RECORDING) &&
			     (coverage_any(report_coverage(report)) & HAS_CAUSES);
	struct phrase phrase = { "" };

	if ((report->problems & NO_LIVE_ROWS) && !(report->problems & NO_PROCESSES) &&
	    shows_crashes)
		return (struct phrase){ "No crashes found." };
	if (!report->totals->count)
		return (struct phrase){ "No process is in this recording, or none matches." };
	phrase_add(&phrase, "No %s found%s.",
		   shows_crashes ? "crashes, crash loops or leaks" : "leaks",
		   is_filtered(report) ? " among the processes that the filter lets through" : "");
	if (!shows_crashes)
		phrase_add(&phrase, " This recording cannot show crashes.");
	else if (SPOILS_FINDINGS & report->problems)
		phrase_add(&phrase, " But this recording may have missed some.");
	if (!(MISSING_KERNEL_ERRORS & report->problems))
		phrase_add(&phrase, " The kernel logged no error.");
	if (report->problems & TOO_SHORT_FOR_LEAKS)
		phrase_add(&phrase, " It is too short to show a leak.");
	else if (report->problems & UNREAD_MEMORY)
		phrase_add(&phrase, " It cannot show a leak where memory was not read.");
	return phrase;
}
