// SPDX-License-Identifier: MIT
#include "analysis/report.h"

/* What is kept for a live process. */
struct process_state {
	struct program *program; /* the groups that it is in, to save looking them up */
	struct program *comm;
	int64_t shared_kb; /* Rss less Pss, as last read */
};

static void release_process(void *context, void *data)
{
	free(data);
}

static void begin_sample(void *context)
{
	struct report *report = context;

	group_table_begin_sample(&report->groups);
	group_table_begin_sample(&report->comms);
	machine_use_begin_sample(&report->machine, &report->feed.source->sample);
}

static int add_row(void *context, const struct row *row)
{
	struct report *report = context;

	if (row->event == EVENT_MACHINE)
		machine_use_add(&report->machine, row);
	return 0;
}

static void add_to_table(struct group_table *table, struct program **program, const struct row *row,
			 const struct delta *delta, int64_t shared_kb)
{
	if (!*program)
		*program = program_of(group_table_get(table, table->key(row)));
	group_table_add_to(table, &(*program)->group, row, delta);
	program_add(*program, row, delta, shared_kb);
}

/* Apart from the other groups, since nothing else is known of a program that no row shows. */
static void add_earlier_peak(struct report *report, const struct row *row)
{
	const struct filter *filter = &report->config.filter;
	struct row earlier = *row;

	if (row->earlier_program)
		earlier.comm = earlier.program = row->earlier_program;
	if (filter_accepts_pid(filter, row->pid) && filter_accepts(filter, &earlier))
		program_add_earlier_peak(program_of(group_table_get(&report->before_exec,
								    group_by_both_names(&earlier))),
					 row);
}

/* The filter comes after the process table, so that it changes no program's totals. */
static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct report *report = context;
	const struct filter *filter = &report->config.filter;
	struct process_state passing = { 0 }, *process = *data ? *data : &passing;

	if (delta->changed)
		process->program = process->comm = NULL;
	if (delta->changed & LABEL_BIT(LABEL_PROGRAM))
		process->shared_kb = 0;
	/* What was scarce, and for whom, is the whole machine's matter. */
	if (!report->config.for_rules && known(report->machine.elapsed_us)) {
		report->attributed_ns =
			add_known(report->attributed_ns, delta->amount[MEASURE_CPU]);
		scarcity_add(&report->scarcity, row, delta);
	}
	if (report->config.for_rules && known(row->earlier_peak_kb))
		add_earlier_peak(report, row);
	if (!filter_accepts_pid(filter, row->pid) || !filter_accepts(filter, row))
		return;
	if (row->event == EVENT_LIVE && !*data)
		*data = process = xcalloc(1, sizeof(*process));
	if (known(row->memory.rss) && known(row->memory.pss))
		process->shared_kb = row->stale > 0 ? 0 : MAX(row->memory.rss - row->memory.pss, 0);
	add_to_table(&report->groups, &process->program, row, delta, process->shared_kb);
	if (report->config.comms)
		add_to_table(&report->comms, &process->comm, row, delta, process->shared_kb);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct report *report = context;
	int64_t peak_pss_kb = report->groups.all.total[MEASURE_PSS];

	group_table_end_sample(&report->groups);
	group_table_end_sample(&report->comms);
	scarcity_end_sample(&report->scarcity, &report->machine);
	if (report->groups.all.total[MEASURE_PSS] > peak_pss_kb)
		report->peak_pss_us = report_coverage(report)->sample_us;
	return 0;
}

static int compare_programs(const struct group *a, const struct group *b, const void *context)
{
	int order = descending(a->total[MEASURE_CPU], b->total[MEASURE_CPU]);

	return order ? order : descending(a->total[MEASURE_RSS], b->total[MEASURE_RSS]);
}

static struct program **busiest_first(const struct group_table *table)
{
	return (struct program **)group_table_sorted(table, compare_programs, NULL);
}

/* What --rows has left out would be part of these. A rule may still fail on what there is. */
static void forget_totals(struct report *report)
{
	struct group_table *tables[] = { &report->groups, &report->comms };

	if (report->config.for_rules)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (struct group *group = tables[i]->groups;
		     group && !(report->has & HAS_GOOD_EXITS); group = group->hh.next) {
			measures_clear(group->total);
			group->processes = UNKNOWN;
		}
		if (!(report->has & HAS_GOOD_EXITS) || !(report->has & ONLY_COMMAND))
			measures_clear(tables[i]->all.total);
	}
}

static void finish(struct report *report)
{
	const struct findings *findings = &report->findings;

	report->program_count = group_table_count(&report->groups);
	report->programs = busiest_first(&report->groups);
	report->programs_by_comm = busiest_first(&report->comms);
	plot_finish(&report->plot);
	scarcity_finish(&report->scarcity);
	findings_finish(&report->findings);

	report->has = coverage_has(report_coverage(report));
	/* Without live rows, that says only that nothing ended; unless a filter may be at fault. */
	if (!report->program_count &&
	    ((report->has & HAS_LIVE) || filter_kinds(&report->config.filter) ||
	     (coverage_any(report_coverage(report)) & ONLY_FILTERED)))
		report->has &= ~HAS_PROCESSES;
	if (!(report->has & HAS_LIVE))
		forget_totals(report);
	if (findings->loops.dropped || findings->loops.forgotten)
		report->has &= ~HAS_ALL_LOOPS;
	if ((coverage_any(report_coverage(report)) & WITH_BARE_EXITS) &&
	    (filter_kinds(&report->config.filter) & (ONLY_CGROUP | ONLY_SERVICE)))
		report->has &= ~HAS_FILTERED_CELLS;
	report->has &= ~leak_watch_lacks(&findings->leaks);
	if (report->feed.source->stretch.was_asked_for && downtime_has_hole(&findings->downtime))
		report->has &= ~HAS_NO_DOWNTIME;
	/* No process at all has used no time. */
	if (!report->program_count && (report->has & HAS_CPU) && (report->has & HAS_LIVE))
		report->groups.all.total[MEASURE_CPU] = 0;
}

int report_read(struct report **result, struct source *source, const struct report_config *config)
{
	struct report *report = xcalloc(1, sizeof(*report));
	int err;

	report->config = *config;
	report->peak_pss_us = UNKNOWN;
	group_table_init(&report->groups,
			 config->for_rules ? group_by_both_names : report_grouping(report)->key,
			 sizeof(struct program));
	group_table_init(&report->comms, group_by_comm, sizeof(struct program));
	group_table_init(&report->before_exec, group_by_both_names, sizeof(struct program));
	machine_use_init(&report->machine);
	scarcity_init(&report->scarcity);
	feed_init(&report->feed, source);
	findings_attach(&report->findings, &report->feed,
			(struct findings_config){ .filter = &report->config.filter,
						  .keep_apart = config->for_rules });
	feed_add_sink(&report->feed, (struct sink){ .context = report,
						    .begin_sample = begin_sample,
						    .add_row = add_row,
						    .add_delta = add_delta,
						    .release = release_process,
						    .end_sample = end_sample });
	if (config->plot)
		plot_attach(&report->plot, &report->feed, &report->config.filter,
			    report_grouping(report)->key, PLOT_BYTES);
	err = feed_run(&report->feed);
	if (err) {
		report_free(report);
		return err;
	}
	finish(report);
	*result = report;
	return 0;
}

static void free_table(struct group_table *table)
{
	for (struct group *group = table->groups; group; group = group->hh.next)
		program_release(program_of(group));
	group_table_clear(table);
}

void report_free(struct report *report)
{
	if (!report)
		return;
	free_table(&report->groups);
	free_table(&report->comms);
	free_table(&report->before_exec);
	plot_free(&report->plot);
	scarcity_free(&report->scarcity);
	findings_free(&report->findings);
	free(report->programs);
	free(report->programs_by_comm);
	free(report);
}

int64_t report_exits(const struct report *report, int64_t exits)
{
	const struct coverage *coverage = report_coverage(report);

	if (!(report->has & HAS_GOOD_EXITS))
		return UNKNOWN;
	return coverage->exits || (coverage_any(coverage) & HAS_EXITS) ? exits : UNKNOWN;
}

int64_t report_crashes(const struct report *report, const struct group *group)
{
	bool recorded = coverage_any(report_coverage(report)) & HAS_CAUSES;

	return group->crashes || recorded ? group->crashes : UNKNOWN;
}

int64_t report_unattributed_ns(const struct report *report)
{
	const uint64_t partial = ONLY_COMMAND | ONLY_FILTERED | ONLY_NAMESPACE | IN_PID_NAMESPACE;

	if ((coverage_any(report_coverage(report)) & partial) ||
	    (~report->has & (HAS_MACHINE | HAS_LIVE)))
		return UNKNOWN;
	return growth_of(report->attributed_ns, report->machine.total[MACHINE_BUSY]);
}

bool report_misses_much_cpu(const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);

	return rest_ns >= NS_PER_S && rest_ns > report->machine.total[MACHINE_BUSY] / 4 &&
	       rest_ns / NS_PER_US > report_coverage(report)->recorded_us / 10;
}

int64_t report_dropped(const struct report *report)
{
	int64_t dropped = 0;

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		dropped += findings_dropped(&report->findings, kind);
	return dropped;
}
