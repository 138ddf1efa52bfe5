// SPDX-License-Identifier: MIT
#include "findings/findings.h"

static const struct identity nobody = { .comm = "" };

static void begin_sample(void *context, bool new_run)
{
	struct findings *findings = context;

	if (new_run) {
		leak_watch_finish(&findings->leaks);
		kernel_errors_begin_run(&findings->kernel);
	}
	hangs_begin_sample(&findings->hangs, new_run);
	survivors_begin_sample(&findings->survivors);
}

/* The detectors see every row, so that a finding is the same with a filter as without. */
static int add_row(void *context, const struct row *row)
{
	struct findings *findings = context;
	const struct filter *filter = findings->config.filter;
	uint64_t measured = findings->source->sample.measured;
	bool wanted = true, listed = true;

	findings->new_loop_lives = 0;
	if (filter && (row_is_process(row) || row_is_detail(row))) {
		listed = filter_accepts_pid(filter, row_process_id(row));
		wanted = listed && filter_accepts(filter, row);
	}
	loops_note_boot(findings->loop_detector, row->derived.boot);
	if (listed && row->kind == ROW_EXIT)
		findings->new_loop_lives = loops_add(findings->loop_detector, row, wanted);
	if (!row_is_process(row) && !row_is_detail(row) && !row_is_named_resource(row))
		kernel_errors_add(&findings->kernel, row);
	if (findings->config.only_loops)
		return 0;
	if (wanted) {
		hangs_add(&findings->hangs, row);
		deadlocks_add(&findings->deadlocks, row);
		hot_threads_add(&findings->hot_threads, row);
		estimated_add(&findings->estimated, row);
	}
	if (wanted && (measured & WITH_COMMAND))
		survivors_add(&findings->survivors, row);
	/* Without live rows, or with chosen PIDs, a service that came back would not be seen. */
	if (wanted && (measured & (HAS_LIVE | ONLY_PIDS)) == HAS_LIVE &&
	    !(filter && filter->pids.count) && failures_add(&findings->failures, row))
		source_repeat(findings->source, row->pid);
	leak_watch_add(&findings->leaks, row);
	if (wanted && row->kind == ROW_EXIT && row_is_crash(row))
		crashes_add(&findings->crashes, row);
	return 0;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct findings *findings = context;

	leak_watch_add_process(&findings->leaks, row, filter_wants(findings->config.filter, row),
			       data);
}

static void absent(void *context, int64_t last_us, void *data)
{
	leak_watch_absent(&((struct findings *)context)->leaks, data);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct findings *findings = context;

	if (known(findings->coverage->sample_us))
		leak_watch_end_sample(&findings->leaks, findings->coverage->sample_us);
	deadlocks_end_sample(&findings->deadlocks);
	survivors_end_sample(&findings->survivors);
	return 0;
}

void findings_attach(struct findings *findings, struct feed *feed, struct findings_config config)
{
	*findings = (struct findings){ .config = config,
				       .source = feed->source,
				       .coverage = &feed->coverage,
				       .namesakes = &feed->namesakes,
				       .loop_detector = loops_new(),
				       .crashes = { .max_crashers = config.max_crashers,
						    .keep_apart = config.keep_apart } };
	leak_watch_init(&findings->leaks, feed->source);
	/* Only a recording can have downtime: a live source is a single run. */
	if (feed->source->ready_fd < 0)
		feed->downtime = &findings->downtime;
	feed_add_sink(feed, (struct sink){ .context = findings,
					   .wants_chains = !config.only_loops,
					   .wants_namesakes = !config.only_loops,
					   .needs_only_changes = true,
					   .begin_sample = begin_sample,
					   .add_row = add_row,
					   .add_delta = config.only_loops ? NULL : add_delta,
					   .absent = absent,
					   .end_sample = end_sample });
	limit_watch_attach(&findings->limits, feed, config.filter);
}

static const struct limit *limit_behind(const struct findings *findings,
					const struct finding *finding)
{
	struct death death = { .identity = &finding->identity };
	const struct crash_site *sites;
	size_t count;

	if (finding->kind == FINDING_FAILURE)
		death.reason = &finding->failure->exit_reason;
	else if (finding->kind == FINDING_LOOP)
		death.reason = &finding->loop->streak.endings->exit_reason;
	else if (finding->kind == FINDING_OOM || finding->kind == FINDING_CRASH)
		death.reason = &finding->crashes->exit_reason;
	else
		return NULL;
	sites = finding_sites(finding, &count);
	death.last_words = count ? sites->details.last_words : NULL;
	death.time_us = finding->kind == FINDING_FAILURE ? finding->failure->death_us
							 : finding_span(findings, finding).to_us;
	return limits_behind(&findings->limits.limits, &death);
}

static void add(struct findings *findings, struct finding finding)
{
	struct identity *identity = &finding.identity;

	if (!identity->changes_folders)
		identity->shown_folder = namesakes_telling_folder(
			findings->namesakes, identity_name(identity), identity->folder);
	finding.behind = limit_behind(findings, &finding);
	findings->at = grow_array(findings->at, findings->count, sizeof(finding));
	findings->at[findings->count++] = finding;
}

/* Whether the failure's own lines tell of every crash in the group. */
static bool tells_of(const struct failure *failure, const struct crash_group *group)
{
	if (group->pid == failure->pid || group->pid == failure->worker.pid)
		return group->count == 1 && group->time_us <= failure->death_us &&
		       group->time_us >= failure->start_us;
	return group->count <= failure->restarts + 1 && group->time_us == failure->last_death_us &&
	       exit_reason_equal(&group->exit_reason, &failure->exit_reason);
}

static bool is_failure(const struct findings *findings, const struct crash_group *group)
{
	const struct failure *failure = findings->failures.all;

	while (failure && !tells_of(failure, group))
		failure = failure->hh.next;
	return failure;
}

/* That the whole machine ran out of memory is listed even if the kill is part of a crash loop. */
static void add_crashes(struct findings *findings, const struct crasher *crasher)
{
	for (size_t i = 0; i < crasher->group_count; i++) {
		const struct crash_group *group = &crasher->groups[i];
		bool oom = group->exit_reason.oom_kill;

		add(findings,
		    (struct finding){ oom ? FINDING_OOM : FINDING_CRASH, crasher->identity,
				      ((!oom || group->exit_reason.memory_max_kb) &&
				       group->in_loop == group->count) ||
					      is_failure(findings, group),
				      .crashes = group });
	}
}

static int compare_crashes(const void *a, const void *b)
{
	const struct finding *first = a, *second = b;
	int order = descending(second->kind, first->kind);

	if (!order)
		order = descending(first->crashes->count, second->crashes->count);
	if (!order)
		order = identity_compare(&first->identity, &second->identity);
	if (!order)
		order = exit_reason_compare(&first->crashes->exit_reason,
					    &second->crashes->exit_reason);
	return order ? order : descending(first->crashes->site.key, second->crashes->site.key);
}

/* A kill at a limit of memory is told once, by the finding of the death. */
static bool is_told_by_death(const struct findings *findings, const struct limit *limit)
{
	for (size_t i = 0; i < findings->count && limit->cost.kills > 0; i++)
		if (findings->at[i].behind == limit)
			return true;
	return false;
}

static void add_limits(struct findings *findings)
{
	for (const struct limit *limit = findings->limits.limits.all; limit; limit = limit->hh.next)
		if (limit->last.wanted)
			add(findings,
			    (struct finding){ FINDING_LIMIT,
					      limit->last.who.comm ? limit->last.who : nobody,
					      is_told_by_death(findings, limit), .limit = limit });
}

static void add_leaks(struct findings *findings, const struct leaks *leaks)
{
	enum finding_kind kind =
		leak_is_of_process_memory(leaks->kind) ? FINDING_LEAK : FINDING_OTHER_LEAK;

	for (size_t i = 0; i < leaks->count; i++) {
		const struct leak *leak = &leaks->at[i];

		if (!leak_watch_explains(&findings->leaks, leak))
			add(findings, (struct finding){ kind, leak->identity, .leak = leak });
	}
}

/* Whether the OOM kills that the kernel reported are findings already, through their exit rows. */
static bool has_oom_findings(const struct findings *findings, const struct kernel_error *error)
{
	int64_t kills = 0;

	for (const struct crasher *crasher = findings->crashes.crashers; crasher;
	     crasher = crasher->hh.next)
		for (size_t i = 0; i < crasher->group_count; i++)
			if (crasher->groups[i].exit_reason.oom_kill &&
			    strcmp(crasher->identity.comm, error->identity.comm) == 0)
				kills += crasher->groups[i].count;
	return kills >= error->count;
}

/* For an OOM kill with no exit row. Where exits are not watched, live rows must tell. */
static bool is_outside(const struct findings *findings, const struct kernel_error *error)
{
	const uint64_t partial = ONLY_COMMAND | ONLY_FILTERED | ONLY_NAMESPACE | IN_PID_NAMESPACE;
	const struct filter *filter = findings->config.filter;
	uint64_t measured = coverage_any(findings->coverage);

	if (!(measured & partial) && !(filter && filter_kinds(filter)))
		return false;
	return (measured & HAS_CAUSES) || !error->identity.program;
}

/* Adds those of the kernel's reports that are of `kind`: FINDING_KERNEL or FINDING_OUTSIDE. */
static void add_kernel_errors(struct findings *findings, enum finding_kind kind)
{
	for (const struct kernel_error *error = findings->kernel.all; error;
	     error = error->hh.next) {
		bool oom = !kernel_error_is_fault(error);
		bool unlisted = oom && (has_oom_findings(findings, error) ||
					strcmp(error->identity.comm, HELPER_COMM) == 0);

		if ((oom && !unlisted && is_outside(findings, error)) == (kind == FINDING_OUTSIDE))
			add(findings,
			    (struct finding){ kind, error->identity, unlisted, .kernel = error });
	}
}

static void add_hangs(struct findings *findings)
{
	hangs_finish(&findings->hangs);
	for (const struct hang *hang = findings->hangs.all; hang; hang = hang->hh.next)
		add(findings, (struct finding){ FINDING_HUNG, hang->identity,
						!hang_is_finding(hang), .hang = hang });
}

static void add_hot_threads(struct findings *findings)
{
	struct hot_threads *threads = &findings->hot_threads;

	hot_threads_finish(threads);
	for (const struct hot_thread *hot = threads->all; hot; hot = hot->hh.next)
		add(findings,
		    (struct finding){ FINDING_HOT, hot->identity,
				      hot_thread_is_one_of_many(threads, hot), .hot = hot });
}

/* The youngest process comes first: the others mostly wait for it. */
static void add_survivors(struct findings *findings, enum finding_kind kind,
			  const struct survivor_list *list)
{
	for (size_t i = list->count; i--;)
		add(findings,
		    (struct finding){ kind, list->at[i].identity, .survivor = &list->at[i] });
}

/* Holes where the recorder was cut off come before the others. Then, the latest is first. */
static void add_downtime(struct findings *findings)
{
	struct downtime *downtime = &findings->downtime;

	downtime_finish(downtime, findings->source);
	for (int abrupt = true; abrupt >= false; abrupt--)
		for (size_t i = downtime->count; i--;)
			if (downtime->holes[i].abrupt == abrupt)
				add(findings, (struct finding){ FINDING_DOWNTIME, nobody,
								.hole = &downtime->holes[i] });
}

void findings_finish(struct findings *findings)
{
	const struct loop_list *loops = &findings->loops;
	size_t first_crash;

	findings->loops = loops_find(findings->loop_detector, findings->coverage->last_us);
	crashes_match_loops(&findings->crashes, loops);
	failures_finish(&findings->failures, loops, findings->coverage->last_us);
	leak_watch_finish(&findings->leaks);
	kernel_errors_finish(&findings->kernel);
	limits_finish(&findings->limits.limits);

	add_downtime(findings);
	add_kernel_errors(findings, FINDING_KERNEL);
	for (const struct failure *failure = findings->failures.all; failure;
	     failure = failure->hh.next)
		add(findings,
		    (struct finding){ FINDING_FAILURE, failure->identity, .failure = failure });
	for (const struct deadlock *deadlock = findings->deadlocks.all; deadlock;
	     deadlock = deadlock->hh.next)
		add(findings,
		    (struct finding){ FINDING_DEADLOCK, deadlock->identity, .deadlock = deadlock });
	add_hangs(findings);
	add_survivors(findings, FINDING_TIMED_OUT, &findings->survivors.timed_out);
	for (size_t i = 0; i < loops->count; i++)
		add(findings,
		    (struct finding){ FINDING_LOOP, loops->at[i].identity,
				      failures_include_loop(&findings->failures, &loops->at[i]),
				      .loop = &loops->at[i] });
	first_crash = findings->count;
	for (const struct crasher *crasher = findings->crashes.crashers; crasher;
	     crasher = crasher->hh.next)
		add_crashes(findings, crasher);
	if (findings->count > first_crash)
		qsort(findings->at + first_crash, findings->count - first_crash,
		      sizeof(*findings->at), compare_crashes);
	add_limits(findings);
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		add_leaks(findings, &findings->leaks.of[kind]);
	add_survivors(findings, FINDING_LEFTOVER, &findings->survivors.leftovers);
	add_hot_threads(findings);
	add_kernel_errors(findings, FINDING_OUTSIDE);
}

void findings_free(struct findings *findings)
{
	free(findings->at);
	downtime_free(&findings->downtime);
	loop_list_free(&findings->loops);
	loops_free(findings->loop_detector);
	failures_free(&findings->failures);
	crashes_free(&findings->crashes);
	leak_watch_free(&findings->leaks);
	limit_watch_free(&findings->limits);
	kernel_errors_free(&findings->kernel);
	deadlocks_free(&findings->deadlocks);
	hot_threads_free(&findings->hot_threads);
	hangs_free(&findings->hangs);
	survivors_free(&findings->survivors);
}

const struct finding *findings_after(const struct findings *findings, uint64_t kinds,
				     const struct finding *previous)
{
	for (size_t i = previous ? (size_t)(previous - findings->at) + 1 : 0; i < findings->count;
	     i++)
		if (kinds & BIT(findings->at[i].kind))
			return &findings->at[i];
	return NULL;
}

int64_t findings_dropped(const struct findings *findings, enum finding_kind kind)
{
	int64_t dropped[FINDING_KINDS] = {
		[FINDING_DOWNTIME] = findings->downtime.dropped,
		[FINDING_KERNEL] = findings->kernel.dropped,
		[FINDING_FAILURE] = findings->failures.dropped,
		[FINDING_DEADLOCK] = findings->deadlocks.dropped,
		[FINDING_HOT] = findings->hot_threads.dropped,
		[FINDING_HUNG] = findings->hangs.dropped_us >= HUNG_US,
		[FINDING_TIMED_OUT] = findings->survivors.timed_out.dropped,
		[FINDING_LOOP] = findings->loops.dropped,
		[FINDING_CRASH] = findings->crashes.dropped,
		[FINDING_LIMIT] = findings->limits.limits.dropped,
		[FINDING_LEFTOVER] = findings->survivors.leftovers.dropped,
	};

	for (enum leak_kind leak = 0; leak < LEAK_KINDS; leak++)
		dropped[leak_is_of_process_memory(leak) ? FINDING_LEAK : FINDING_OTHER_LEAK] +=
			findings->leaks.of[leak].dropped;
	return dropped[kind];
}

bool findings_hold_secrets(const struct findings *findings, bool with_arguments)
{
	for (size_t i = 0; i < findings->count; i++) {
		size_t count;
		const struct crash_site *sites = finding_sites(&findings->at[i], &count);

		while (count--)
			if (sites[count].details.last_words ||
			    (with_arguments && sites[count].details.cmdline))
				return true;
	}
	return false;
}

struct span finding_span(const struct findings *findings, const struct finding *finding)
{
	switch (finding->kind) {
	case FINDING_DOWNTIME:
		return (struct span){ finding->hole->from_us,
				      MAX(finding->hole->to_us, finding->hole->from_us) };
	case FINDING_FAILURE:
		return (struct span){ finding->failure->death_us, finding->failure->last_death_us };
	case FINDING_KERNEL:
	case FINDING_OUTSIDE:
		return (struct span){ finding->kernel->time_us, finding->kernel->time_us };
	case FINDING_DEADLOCK:
		return (struct span){ finding->deadlock->first_us, finding->deadlock->time_us };
	case FINDING_HOT:
		return (struct span){ finding->hot->time_us - finding->hot->hot_us,
				      finding->hot->time_us };
	case FINDING_HUNG:
		return (struct span){ finding->hang->time_us - finding->hang->waited_us,
				      finding->hang->time_us };
	case FINDING_LOOP:
		return (struct span){ finding->loop->streak.first_start_us,
				      finding->loop->streak.last_death_us };
	case FINDING_OOM:
	case FINDING_CRASH:
		return (struct span){ finding->crashes->time_us, finding->crashes->time_us };
	case FINDING_LIMIT:
		return limit_span(finding->limit);
	case FINDING_LEAK:
	case FINDING_OTHER_LEAK:
		return (struct span){ finding->leak->first_us, finding->leak->last_us };
	default:
		return (struct span){ finding->survivor->key.start_us,
				      findings->coverage->last_us };
	}
}

const char *finding_kernel_stack(const struct finding *finding)
{
	if (finding->kind == FINDING_HUNG)
		return finding->hang->stack;
	return finding->kind == FINDING_TIMED_OUT ? finding->survivor->kernel_stack : NULL;
}

char *finding_leak_stack(const struct finding *finding)
{
	return finding->kind == FINDING_LEAK && finding->leak->trace ? finding->leak->trace->stack
								     : NULL;
}

const struct thread_stacks *finding_threads(const struct finding *finding)
{
	static const struct thread_stacks none;

	switch (finding->kind) {
	case FINDING_DEADLOCK:
		return &finding->deadlock->threads;
	case FINDING_HUNG:
		return &finding->hang->threads;
	case FINDING_TIMED_OUT:
		return &finding->survivor->threads;
	case FINDING_HOT:
		return &finding->hot->stack;
	default:
		return &none;
	}
}

const struct chain *finding_chain(const struct finding *finding)
{
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);

	return count && sites->chain ? sites->chain : finding->identity.chain;
}

const struct crash_site *finding_sites(const struct finding *finding, size_t *count)
{
	if (finding->kind == FINDING_LOOP) {
		*count = finding->loop->streak.site_count;
		return finding->loop->streak.sites;
	}
	if (finding->kind == FINDING_FAILURE) {
		*count = 1;
		return &finding->failure->site;
	}
	*count = finding->kind == FINDING_OOM || finding->kind == FINDING_CRASH ||
		 finding->kind == FINDING_TIMED_OUT;
	if (!*count)
		return NULL;
	return finding->kind == FINDING_TIMED_OUT ? &finding->survivor->site
						  : &finding->crashes->site;
}
