// SPDX-License-Identifier: MIT
#include "commands/report/report.h"

#include "base/log.h"

/* What is kept for a live process. */
struct process_state {
	struct program *groups[GROUPINGS]; /* the process's groups, to save looking them up */
	struct program_usage *usage;
	int64_t shared_kb; /* Rss less Pss, as last read */
	bool is_counted;   /* its groups hold the levels in `amount` */
	int64_t amount[PROCESS_MEASURES];
};

#define for_each_grouping(id, report)                           \
	for (enum grouping_id id = 0; (id) < GROUPINGS; (id)++) \
		if ((report)->by[id].groups.key)

static void take_back(void *context, int64_t last_us, void *data)
{
	struct report *report = context;
	struct process_state *process = data;

	if (!process->is_counted)
		return;
	process->is_counted = false;
	for_each_grouping (id, report)
		group_table_take_back(&report->by[id].groups, &process->groups[id]->group,
				      process->amount);
	if (report->config.to_compare)
		group_table_take_back(&report->usages.groups, &process->usage->program.group,
				      process->amount);
}

static void begin_sample(void *context, bool new_run)
{
	struct report *report = context;

	for_each_grouping (id, report)
		group_table_carry_on(&report->by[id].groups, false);
	group_table_carry_on(&report->usages.groups, true);
	resources_begin_sample(&report->resources, new_run);
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	resources_add(&((struct report *)context)->resources, row, delta);
}

static int add_row(void *context, const struct row *row)
{
	struct report *report = context;
	const struct filter *filter = &report->config.filter;

	if (row->kind == ROW_THREAD && filter_wants(filter, row))
		thread_totals_add(&report->threads, row);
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

/* Kept in a table of its own, since only the peak is known of a program that ran before an exec. */
static void add_earlier_peak(struct report *report, const struct row *row)
{
	const struct filter *filter = &report->config.filter;
	struct row earlier = *row;

	if (row->earlier_program)
		earlier.comm = earlier.program = row->earlier_program;
	if (filter_wants(filter, &earlier))
		program_add_earlier_peak(program_of(group_table_get(&report->before_exec,
								    group_by_both_names(&earlier))),
					 row);
}

/* The filter comes after the entity table, so that it changes no program's totals. */
static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct report *report = context;
	const struct filter *filter = &report->config.filter;
	struct process_state passing = { 0 }, *process = *data ? *data : &passing;

	take_back(report, delta->since_us, process);
	if (delta->changed)
		memset(process->groups, 0, sizeof(process->groups));
	if (delta->changed & LABEL_BIT(LABEL_PROGRAM))
		process->shared_kb = 0;
	/* Pressure concerns the whole machine, so it is counted before the filter. */
	if (!report->config.for_rules && known(report->resources.machine->elapsed_us)) {
		report->attributed_ns =
			add_known(report->attributed_ns, delta->amount[MEASURE_CPU]);
		pressure_add(&report->pressure, row, delta);
	}
	if (report->config.for_rules && known(row->earlier_peak_kb))
		add_earlier_peak(report, row);
	if (!filter_wants(filter, row))
		return;
	if (row->kind == ROW_LIVE && !*data)
		*data = process = xcalloc(1, sizeof(*process));
	if (known(row->memory.rss) && known(row->memory.pss))
		process->shared_kb = row->stale > 0 ? 0 : MAX(row->memory.rss - row->memory.pss, 0);
	for_each_grouping (id, report)
		add_to_table(&report->by[id].groups, &process->groups[id], row, delta,
			     process->shared_kb);
	if (report->config.to_compare)
		usages_add(&report->usages, &process->usage, row, delta, report_coverage(report));
	process->is_counted = row->kind == ROW_LIVE;
	memcpy(process->amount, delta->amount, sizeof(process->amount));
}

static int end_sample(void *context, const struct sample *sample)
{
	struct report *report = context;
	int64_t peak_pss_kb = report->totals->groups.all.total[MEASURE_PSS];

	for_each_grouping (id, report)
		group_table_end_sample(&report->by[id].groups);
	if (report->config.to_compare)
		usages_end_sample(&report->usages, report_coverage(report));
	pressure_end_sample(&report->pressure, &report->resources,
			    &report->findings.limits.members);
	if (report->totals->groups.all.total[MEASURE_PSS] > peak_pss_kb)
		report->peak_pss_us = report_coverage(report)->sample_us;
	return 0;
}

static int compare_programs(const struct group *a, const struct group *b, const void *context)
{
	int order = descending(a->total[MEASURE_CPU], b->total[MEASURE_CPU]);

	return order ? order : descending(a->total[MEASURE_RSS], b->total[MEASURE_RSS]);
}

void totals_sort(struct totals *totals)
{
	totals->count = group_table_count(&totals->groups);
	totals->programs =
		(struct program **)group_table_sorted(&totals->groups, compare_programs, NULL);
}

/* Without live rows, a total would leave out whatever --rows has left out. */
static void forget_totals(struct group_table *table, uint64_t problems)
{
	for (struct group *group = table->groups; group && (problems & NO_GOOD_EXITS);
	     group = group->hh.next) {
		measures_clear(group->total);
		group->processes = UNKNOWN;
	}
	if (problems & (NO_GOOD_EXITS | NOT_ONLY_COMMAND))
		measures_clear(table->all.total);
}

static void finish(struct report *report)
{
	const struct findings *findings = &report->findings;

	for_each_grouping (id, report)
		totals_sort(&report->by[id]);
	group_table_tell_apart(&report->by[BY_PROGRAM].groups, &report->feed.namesakes);
	thread_totals_sort(&report->threads);
	usages_finish(&report->usages);
	plot_finish(&report->plot);
	findings_finish(&report->findings);
	pressure_finish(&report->pressure, &report->findings.limits.limits);

	report->problems = coverage_problems(report_coverage(report));
	/* Without live rows, an empty table only means that nothing ended, unless filtered. */
	if (!report->totals->count &&
	    (!(report->problems & NO_LIVE_ROWS) || filter_kinds(&report->config.filter) ||
	     (coverage_any(report_coverage(report)) & ONLY_FILTERED)))
		report->problems |= NO_PROCESSES;
	/* Rules keep the partial totals, which are enough to fail on. */
	for_each_grouping (id, report)
		if ((report->problems & NO_LIVE_ROWS) && !report->config.for_rules)
			forget_totals(&report->by[id].groups, report->problems);
	if (findings->loops.dropped || findings->loops.forgotten)
		report->problems |= TOO_MANY_LOOPS;
	if ((coverage_any(report_coverage(report)) & WITH_BARE_EXITS) &&
	    (filter_kinds(&report->config.filter) & (ONLY_CGROUP | ONLY_SERVICE)))
		report->problems |= NO_CGROUP_FOR_FILTER;
	report->problems |= report_coverage(report)->samples < 2 ? ONE_SAMPLE : 0;
	report->problems |= leak_watch_problems(&findings->leaks);
	if (report->feed.source->range.was_asked_for && downtime_has_hole(&findings->downtime))
		report->problems |= DOWNTIME_IN_RANGE;
	/* With no process at all, the total CPU time is 0 rather than unknown. */
	if (!report->totals->count && !(report->problems & (NO_CPU | NO_LIVE_ROWS)))
		report->totals->groups.all.total[MEASURE_CPU] = 0;
}

int report_read(struct report **result, struct source *source, const struct report_config *config)
{
	struct report *report = xcalloc(1, sizeof(*report));
	int err;

	report->config = *config;
	report->files =
		(struct words){ xcalloc(config->path_count, sizeof(char *)), config->path_count };
	for (size_t i = 0; i < config->path_count; i++)
		report->files.words[i] = xstrdup(config->paths[i]);
	report->config.paths = report->files.words;
	report->by_thread = config->by == BY_THREAD;
	report->config.by = report->by_thread ? BY_PROGRAM : config->by;
	report->peak_pss_us = UNKNOWN;
	for (enum grouping_id id = 0; id < GROUPINGS; id++)
		if ((config->also_by | BIT(report->config.by)) & BIT(id))
			group_table_init(&report->by[id].groups, groupings[id].key,
					 sizeof(struct program));
	report->totals = &report->by[report->config.by];
	group_table_init(&report->before_exec, group_by_both_names, sizeof(struct program));
	usages_init(&report->usages, config->with_curves);
	resources_init(&report->resources);
	pressure_init(&report->pressure);
	feed_init(&report->feed, source);
	findings_attach(&report->findings, &report->feed,
			(struct findings_config){ .filter = &report->config.filter,
						  .keep_apart = config->for_rules });
	feed_add_sink(&report->feed, (struct sink){ .context = report,
						    .needs_only_changes = true,
						    .begin_sample = begin_sample,
						    .add_row = add_row,
						    .add_resource = add_resource,
						    .add_delta = add_delta,
						    .absent = take_back,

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

void totals_free(struct totals *totals)
{
	free_table(&totals->groups);
	free(totals->programs);
}

void report_free(struct report *report)
{
	if (!report)
		return;
	for_each_grouping (id, report)
		totals_free(&report->by[id]);
	thread_totals_free(&report->threads);
	resources_free(&report->resources);
	free_table(&report->before_exec);
	words_free(&report->files);
	usages_free(&report->usages);
	plot_free(&report->plot);
	pressure_free(&report->pressure);
	findings_free(&report->findings);
	feed_free(&report->feed);
	free(report);
}

int report_open(struct report **report, struct recording *recording,
		const struct report_config *config)
{
	struct source *source = NULL;
	int err = reading_open(&source, recording, &config->filter);

	if (!err)
		err = reading_check_grouping(source, &groupings[config->by]);
	if (!err)
		err = report_read(report, source, config);
	if (!err)
		(*report)->config.is_redacted = recording->redact;
	log_progress_end();
	if (err)
		source_close(source);
	/* The source has been read to its end, so it has no more use for the names. */
	reading_free(recording);
	return err;
}

void report_close(struct report *report)
{
	struct source *source = report ? report->feed.source : NULL;

	report_free(report);
	source_close(source);
}

int64_t report_exits(const struct report *report, int64_t exits)
{
	const struct coverage *coverage = report_coverage(report);

	if (report->problems & NO_GOOD_EXITS)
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
	    (report->problems & (NO_MACHINE_ROWS | NO_LIVE_ROWS)))
		return UNKNOWN;
	return growth_of(report->attributed_ns, report->resources.machine->total[MACHINE_BUSY]);
}
