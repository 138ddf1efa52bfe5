// SPDX-License-Identifier: MIT
#include "analysis/report.h"

/* What is kept for a live process while it has one name. */
struct process_state {
	struct program *program;
	int64_t pid;
	int64_t shared_kb; /* Rss less Pss, as last read */
	struct leak_history history;
};

static void release_process(void *context, void *data)
{
	struct report *report = context;
	struct process_state *process = data;

	leaks_judge(&report->leaks, &process->history, program_name(process->program),
		    process->pid);
	free(process);
}

static void begin_sample(void *context)
{
	struct report *report = context;

	group_table_begin_sample(&report->groups);
}

static struct process_state *follow_process(struct process_state *process, struct program *program,
					    const struct row *row)
{
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->program = program;
		process->pid = row->pid;
	}
	if (known(row->memory.rss) && known(row->memory.pss))
		process->shared_kb = MAX(row->memory.rss - row->memory.pss, 0);
	leak_history_add(&process->history, row);
	return process;
}

/*
 * The filter comes after the process table and the loop detector, which see every row. So a program
 * has the same figures and findings with a filter as without.
 */
static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct report *report = context;
	const struct filter *filter = &report->config.filter;
	struct process_state *process = *data;
	struct program *program;

	if (!filter_accepts_pid(filter, row->pid))
		return;
	if (row->event == EVENT_EXIT)
		loops_add(report->loop_detector, row);
	if (process && delta->renamed) {
		release_process(report, process);
		*data = process = NULL;
	}
	if (!filter_accepts(filter, row))
		return;
	program = process ? process->program
			  : program_of(group_table_get(&report->groups, report->groups.key(row)));
	group_table_add_to(&report->groups, &program->group, row, delta);
	if (row->event == EVENT_LIVE)
		*data = process = follow_process(process, program, row);
	program_add(program, row, delta, process ? process->shared_kb : 0);
	if (report->config.plot)
		plot_add(&report->plot, report_coverage(report), program, row, delta);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct report *report = context;
	int64_t peak_pss_kb = report->groups.all.total[MEASURE_PSS];

	group_table_end_sample(&report->groups);
	if (report->groups.all.total[MEASURE_PSS] > peak_pss_kb)
		report->peak_pss_us = report_coverage(report)->sample_us;
	if (report->config.plot)
		plot_end_sample(&report->plot, report_coverage(report), &report->groups);
	return 0;
}

static int compare_programs(const struct group *a, const struct group *b, const void *context)
{
	int order = descending(a->total[MEASURE_CPU], b->total[MEASURE_CPU]);

	return order ? order : descending(a->total[MEASURE_RSS], b->total[MEASURE_RSS]);
}

static void filter_loops(struct report *report)
{
	const struct text_list *comms = &report->config.filter.comms;
	struct loop_list *loops = &report->loops;
	size_t kept = 0;

	for (size_t i = 0; i < loops->count; i++)
		if (!comms->count || comm_matches_any(comms, loops->at[i].comm))
			loops->at[kept++] = loops->at[i];
	loops->count = kept;
}

static void finish(struct report *report)
{
	report->program_count = group_table_count(&report->groups);
	report->programs =
		(struct program **)group_table_sorted(&report->groups, compare_programs, NULL);
	plot_finish(&report->plot);
	leaks_finish(&report->leaks);
	report->loops = loops_find(report->loop_detector);
	filter_loops(report);
	report->findings = findings_gather(&report->groups, &report->loops, &report->leaks);

	report->has = coverage_has(report_coverage(report));
	if (report->loops.dropped || report->loops.forgotten)
		report->has &= ~HAS_ALL_LOOPS;
	if (!report->leaks.any_judged)
		report->has &= ~HAS_HISTORY;
	if (report->leaks.any_unreadable)
		report->has &= ~HAS_PRIVATE_MEMORY;
	/* No process at all has used no time. */
	if (!report->program_count && (report->has & HAS_CPU))
		report->groups.all.total[MEASURE_CPU] = 0;
}

int report_read(struct report **result, struct source *source, const struct report_config *config)
{
	struct report *report = xcalloc(1, sizeof(*report));
	int err;

	report->config = *config;
	report->peak_pss_us = UNKNOWN;
	report->loop_detector = loops_new();
	group_table_init(&report->groups, group_by_comm, sizeof(struct program));
	feed_init(&report->feed, source);
	feed_add_sink(&report->feed, (struct sink){ .context = report,
						    .begin_sample = begin_sample,
						    .add_delta = add_delta,
						    .release = release_process,
						    .end_sample = end_sample });
	err = feed_run(&report->feed);
	if (err) {
		report_free(report);
		return err;
	}
	finish(report);
	*result = report;
	return 0;
}

void report_free(struct report *report)
{
	if (!report)
		return;
	for (struct group *group = report->groups.groups; group; group = group->hh.next)
		program_release(program_of(group));
	group_table_clear(&report->groups);
	plot_free(&report->plot);
	loops_free(report->loop_detector);
	free(report->programs);
	free(report->loops.at);
	free(report->leaks.at);
	free(report->findings.at);
	free(report);
}

int64_t report_exits(const struct report *report, int64_t exits)
{
	const struct coverage *coverage = report_coverage(report);

	return coverage->exits || (coverage_any(coverage) & HAS_EXITS) ? exits : UNKNOWN;
}

int64_t report_crashes(const struct report *report, const struct group *group)
{
	bool recorded = coverage_any(report_coverage(report)) & HAS_CAUSES;

	return group->crashes || recorded ? group->crashes : UNKNOWN;
}

int64_t report_dropped(const struct report *report)
{
	return report->loops.dropped + report->leaks.dropped;
}
