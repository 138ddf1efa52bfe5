// SPDX-License-Identifier: MIT
#include "analysis/findings.h"

static void begin_sample(void *context)
{
	struct findings *findings = context;

	if (findings->coverage->source->sample.new_run)
		leak_watch_finish(&findings->leaks);
}

/* The detectors see every row, so that a finding is the same with a filter as without. */
static int add_row(void *context, const struct row *row)
{
	struct findings *findings = context;
	const struct filter *filter = findings->config.filter;
	bool wanted = true, listed = true;

	findings->new_loop_runs = 0;
	if (filter && row_is_process(row)) {
		listed = filter_accepts_pid(filter, row->pid);
		wanted = listed && filter_accepts(filter, row);
	}
	if (listed && row->event == EVENT_EXIT)
		findings->new_loop_runs = loops_add(findings->loop_detector, row, wanted);
	if (findings->config.only_loops)
		return 0;
	leak_watch_add(&findings->leaks, row, wanted);
	if (wanted && row->event == EVENT_EXIT && row_is_crash(row))
		crashes_add(&findings->crashes, row);
	return 0;
}

static int end_sample(void *context, const struct sample *sample)
{
	struct findings *findings = context;

	if (known(findings->coverage->sample_us))
		leak_watch_end_sample(&findings->leaks, findings->coverage->sample_us);
	return 0;
}

void findings_attach(struct findings *findings, struct feed *feed, struct findings_config config)
{
	*findings = (struct findings){ .config = config,
				       .coverage = &feed->coverage,
				       .loop_detector = loops_new(),
				       .crashes.max_crashers = config.max_crashers };
	leak_watch_init(&findings->leaks);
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

static void add_leaks(struct findings *findings, const struct leaks *leaks)
{
	enum finding_kind kind = leaks->kind == LEAK_MEMORY ? FINDING_LEAK : FINDING_OTHER_LEAK;

	for (size_t i = 0; i < leaks->count; i++) {
		const struct leak *leak = &leaks->at[i];

		if (!leak_watch_explains(&findings->leaks, leak))
			add(findings, (struct finding){ kind, &leak->identity, .leak = leak });
	}
}

void findings_finish(struct findings *findings)
{
	const struct loop_list *loops = &findings->loops;

	findings->loops = loops_find(findings->loop_detector, findings->coverage->last_us);
	crashes_match_loops(&findings->crashes, loops);
	leak_watch_finish(&findings->leaks);

	for (size_t i = 0; i < loops->count; i++)
		add(findings, (struct finding){ FINDING_LOOP, &loops->at[i].identity,
						.loop = &loops->at[i] });
	for (const struct crasher *crasher = findings->crashes.crashers; crasher;
	     crasher = crasher->hh.next)
		add_crashes(findings, crasher);
	if (findings->count > loops->count)
		qsort(findings->at + loops->count, findings->count - loops->count,
		      sizeof(*findings->at), compare_crashes);
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		add_leaks(findings, &findings->leaks.of[kind]);
}

void findings_free(struct findings *findings)
{
	free(findings->at);
	loop_list_free(&findings->loops);
	loops_free(findings->loop_detector);
	crashes_free(&findings->crashes);
	leak_watch_free(&findings->leaks);
}

const struct place *finding_places(const struct finding *finding, size_t *count)
{
	if (finding->kind == FINDING_LOOP) {
		*count = finding->loop->streak.place_count;
		return finding->loop->streak.places;
	}
	*count = !finding_kind_is_leak(finding->kind);
	return *count ? &finding->crashes->place : NULL;
}
