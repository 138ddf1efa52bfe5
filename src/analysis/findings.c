// SPDX-License-Identifier: MIT
#include "analysis/findings.h"

static void begin_sample(void *context)
{
	struct findings *findings = context;

	if (findings->coverage->source->sample.new_run)
		leaks_finish(&findings->leaks);
}

/* The detectors see every row, so that a finding is the same with a filter as without. */
static int add_row(void *context, const struct row *row)
{
	struct findings *findings = context;
	const struct filter *filter = findings->config.filter;
	bool wanted;

	findings->new_loop_runs = 0;
	if (!row_is_process(row) || (filter && !filter_accepts_pid(filter, row->pid)))
		return 0;
	wanted = !filter || filter_accepts(filter, row);
	if (row->event == EVENT_EXIT)
		findings->new_loop_runs = loops_add(findings->loop_detector, row, wanted);
	if (findings->config.only_loops)
		return 0;
	leaks_add(&findings->leaks, row, wanted);
	if (wanted && row->event == EVENT_EXIT && row_is_crash(row))
		crashes_add(&findings->crashes, row);
	return 0;
}

static int end_sample(void *context, const struct sample *sample)
{
	struct findings *findings = context;

	if (known(findings->coverage->sample_us))
		leaks_end_sample(&findings->leaks, findings->coverage->sample_us);
	return 0;
}

void findings_attach(struct findings *findings, struct feed *feed, struct findings_config config)
{
	*findings = (struct findings){ .config = config,
				       .coverage = &feed->coverage,
				       .loop_detector = loops_new(),
				       .crashes.max_crashers = config.max_crashers };
	feed_add_sink(feed, (struct sink){ .context = findings,
					   .begin_sample = begin_sample,
					   .add_row = add_row,
					   .end_sample = end_sample });
}

static void add(struct findings *findings, struct finding finding)
{
	findings->at = grow_array(findings->at, findings->count, sizeof(finding));
	findings->at[findings->count++] = finding;
}

/* An OOM kill is always worth a line of its own. */
static void add_crashes(struct findings *findings, const struct crasher *crasher)
{
	for (size_t i = 0; i < crasher->group_count; i++) {
		const struct crash_group *group = &crasher->groups[i];
		bool oom = group->exit_reason.oom_kill;

		add(findings,
		    (struct finding){ oom ? FINDING_OOM : FINDING_CRASH, &crasher->identity,
				      !oom && group->in_loop == group->count, .crashes = group });
	}
}

static int compare_crashes(const void *a, const void *b)
{
	const struct finding *first = a, *second = b;
	int order = descending(second->kind, first->kind);

	if (!order)
		order = descending(first->crashes->count, second->crashes->count);
	if (!order)
		order = identity_compare(first->identity, second->identity);
	if (!order)
		order = exit_reason_compare(&first->crashes->exit_reason,
					    &second->crashes->exit_reason);
	return order ? order : descending(first->crashes->place.key, second->crashes->place.key);
}

void findings_finish(struct findings *findings)
{
	const struct loop_list *loops = &findings->loops;
	const struct leaks *leaks = &findings->leaks;

	findings->loops = loops_find(findings->loop_detector, findings->coverage->last_us);
	crashes_match_loops(&findings->crashes, loops);
	leaks_finish(&findings->leaks);

	for (size_t i = 0; i < loops->count; i++)
		add(findings, (struct finding){ FINDING_LOOP, &loops->at[i].identity,
						.loop = &loops->at[i] });
	for (const struct crasher *crasher = findings->crashes.crashers; crasher;
	     crasher = crasher->hh.next)
		add_crashes(findings, crasher);
	if (findings->count > loops->count)
		qsort(findings->at + loops->count, findings->count - loops->count,
		      sizeof(*findings->at), compare_crashes);
	for (size_t i = 0; i < leaks->count; i++)
		add(findings, (struct finding){ FINDING_LEAK, &leaks->at[i].identity,
						.leak = &leaks->at[i] });
}

void findings_free(struct findings *findings)
{
	free(findings->at);
	loop_list_free(&findings->loops);
	loops_free(findings->loop_detector);
	crashes_free(&findings->crashes);
	leaks_free(&findings->leaks);
}

const struct place *finding_places(const struct finding *finding, size_t *count)
{
	if (finding->kind == FINDING_LOOP) {
		*count = finding->loop->streak.place_count;
		return finding->loop->streak.places;
	}
	*count = finding->kind != FINDING_LEAK;
	return *count ? &finding->crashes->place : NULL;
}
