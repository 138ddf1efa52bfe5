// SPDX-License-Identifier: MIT
#include "text/findings.h"

#include <inttypes.h>
#include <stdio.h>

#include "text/downtime.h"
#include "text/kernel.h"
#include "text/leaks.h"
#include "text/limits.h"
#include "text/threads.h"

#define ENDINGS_SHOWN 4

const char *const finding_titles[FINDING_KINDS] = {
	[FINDING_DOWNTIME] = "Downtime",
	[FINDING_KERNEL] = "Kernel reports",
	[FINDING_DEADLOCK] = "Deadlocks",
	[FINDING_HOT] = "Hot threads",
	[FINDING_HUNG] = "Hung threads",
	[FINDING_TIMED_OUT] = "Running at the timeout",
	[FINDING_LOOP] = "Crash loops",
	[FINDING_OOM] = "OOM kills",
	[FINDING_CRASH] = "Other crashes",
	[FINDING_LIMIT] = "Limits reached",
	[FINDING_LEAK] = "Leaks",
	[FINDING_OTHER_LEAK] = "Other leaks",
	[FINDING_LEFTOVER] = "Left running",
	[FINDING_FAILURE] = "Failed and stayed down",
	[FINDING_OUTSIDE] = "Outside the recording or the filter",
};

const struct finding *findings_next(const struct findings *findings, enum finding_kind kind,
				    const struct finding *previous)
{
	do
		previous = findings_after(findings, BIT(kind), previous);
	while (previous && previous->unlisted);
	return previous;
}

size_t findings_listed(const struct findings *findings)
{
	size_t count = 0;

	for (size_t i = 0; i < findings->count; i++)
		count += !findings->at[i].unlisted;
	return count;
}

bool findings_any_listed(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (!findings->at[i].unlisted && findings->at[i].kind != FINDING_DOWNTIME &&
		    findings->at[i].kind < FINDING_HOT)
			return true;
	return false;
}

struct phrase fmt_program(const struct identity *identity)
{
	return fmt_in_folder(identity->shown_folder, identity_name(identity));
}

struct phrase fmt_identity(const struct identity *identity)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%.256s", fmt_program(identity).text);
	if (identity->service)
		phrase_add(&phrase, " (%.128s)", identity->service);
	return phrase;
}

/* Adds Comm, which ps and the kernel's log show, unless it is just the start of the Program. */
static void add_comm(struct phrase *phrase, const struct identity *identity)
{
	if (strncmp(identity_name(identity), identity->comm, strlen(identity->comm)) != 0)
		phrase_add(phrase, "; ps shows it as %.64s", identity->comm);
}

static void add_stop(struct phrase *phrase, const struct exit_reason *reason)
{
	const char *signal = signal_name(reason->handled_signal);

	if (*reason->killer)
		phrase_add(phrase, "stopped by %s (%s)", reason->killer, signal);
	else
		phrase_add(phrase, "stopped by %s", signal);
	if (reason->exit_code)
		phrase_add(phrase, " with exit code %s", fmt_count(reason->exit_code).text);
}

struct phrase fmt_exit_reason(const struct exit_reason *reason)
{
	const char *signal = signal_name(exit_reason_signal(reason));
	struct phrase phrase = { "" };

	if (reason->memory_max_kb)
		phrase_add(&phrase, "killed by the OOM killer at a limit of %s",
			   fmt_size(reason->memory_max_kb).text);
	else if (reason->cause == CAUSE_OOM)
		phrase_add(&phrase, "killed by the OOM killer");
	else if (reason->cause == CAUSE_OOPS)
		phrase_add(&phrase, "killed by the kernel in an oops, with %s", signal);
	else if (reason->oom_kill)
		phrase_add(&phrase, "killed by %s for lack of memory, with %s", reason->killer,
			   signal);
	else if (known(reason->handled_signal))
		add_stop(&phrase, reason);
	else if (reason->stack_overflow && known(reason->signal))
		phrase_add(&phrase, "%s from a stack overflow", signal);
	else if (reason->stack_overflow)
		phrase_add(&phrase, "exit code %s after a stack overflow",
			   fmt_count(reason->exit_code).text);
	else if (!known(reason->signal))
		phrase_add(&phrase, "exit code %s%s%s%s", fmt_count(reason->exit_code).text,
			   reason->cause == CAUSE_FAULT ? " after a fault" : "",
			   *reason->site ? " at " : "", reason->site);
	else
		phrase_add(&phrase, "%s%s%s%s%s", signal,
			   !*reason->site		  ? ""
			   : reason->cause == CAUSE_FAULT ? " at "
							  : " after a fault at ",
			   reason->site, *reason->killer ? " from " : "", reason->killer);
	return phrase;
}

/* Each ending gets a count, unless all lives ended alike. */
static void add_endings(struct phrase *phrase, const struct streak *streak)
{
	int64_t others = streak->lives;

	for (size_t i = 0; i < MIN(streak->ending_count, ENDINGS_SHOWN); i++) {
		const struct ending *ending = &streak->endings[i];

		phrase_add(phrase, ", %.200s", fmt_exit_reason(&ending->exit_reason).text);
		if (ending->count < streak->lives)
			phrase_add(phrase, " (%s)", fmt_counted(ending->count, "run").text);
		others -= ending->count;
	}
	if (others)
		phrase_add(phrase, ", other endings (%s)", fmt_counted(others, "run").text);
}

struct phrase fmt_loop(const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s in %s", fmt_counted(streak->lives, "run").text,
		   fmt_duration(streak->last_death_us - streak->first_start_us).text);
	add_endings(&phrase, streak);
	if (streak->restarter.pid)
		phrase_add(&phrase, ", restarted by %s (%" PRId64 ")", streak->restarter.comm,
			   streak->restarter.pid);
	return phrase;
}

static void describe_loop(struct finding_text *text, const struct coverage *coverage,
			  const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;

	phrase_add(&text->headline, ": %s", fmt_loop(loop).text);
	if (loop->still_going)
		phrase_add(&text->headline, ", still going");
	else
		phrase_add(&text->headline, ", ended at %s",
			   fmt_time(coverage, streak->last_death_us).text);
	phrase_add(&text->detail, "every %s from %s; each run lives %s; %s of CPU in all",
		   fmt_duration(streak_period_us(streak)).text,
		   fmt_time(coverage, streak->first_start_us).text,
		   fmt_duration(streak->lifetime_us / streak->lives).text,
		   fmt_cpu(streak->cpu_ns).text);
	if (*loop->parent_comm && strcmp(loop->parent_comm, streak->restarter.comm) != 0)
		phrase_add(&text->detail, "; started through %s", loop->parent_comm);
}

static void describe_failure(struct finding_text *text, const struct coverage *coverage,
			     const struct failure *failure)
{
	phrase_add(&text->headline, ": %s at %s, after %s",
		   fmt_exit_reason(&failure->exit_reason).text,
		   fmt_time(coverage, failure->death_us).text,
		   fmt_duration(failure->death_us - failure->start_us).text);
	if (failure->restarts)
		phrase_add(&text->headline, "; %s failed too",
			   fmt_counted(failure->restarts, "restart").text);
	phrase_add(&text->detail, "PID %" PRId64 "; not back %s later, at the end of the recording",
		   failure->pid, fmt_duration(coverage->last_us - failure->death_us).text);
}

static void describe_crashes(struct finding_text *text, const struct coverage *coverage,
			     const struct crash_group *group)
{
	phrase_add(&text->headline, ": %s",
		   group->assorted ? "further causes" : fmt_exit_reason(&group->exit_reason).text);
	if (group->count > 1)
		phrase_add(&text->headline, ", %s times", fmt_count(group->count).text);
	if (group->in_loop && group->in_loop < group->count)
		phrase_add(&text->headline, ", %s of them outside its loop",
			   fmt_count(group->count - group->in_loop).text);
	phrase_add(&text->detail, "%sPID %" PRId64 " at %s", group->count > 1 ? "last " : "",
		   group->pid, fmt_time(coverage, group->time_us).text);
	if (known(group->peak_rss_kb))
		phrase_add(&text->detail, ", with a peak RSS of %s",
			   fmt_size(group->peak_rss_kb).text);
}

static void describe_survivor(struct finding_text *text, const struct coverage *coverage,
			      const struct finding *finding)
{
	phrase_add(&text->headline, " (%" PRId64 ") %s", finding->survivor->key.pid,
		   finding->kind == FINDING_LEFTOVER ? "outlived the command" : "had not ended");
	phrase_add(&text->detail, "started at %s",
		   fmt_time(coverage, finding->survivor->key.start_us).text);
}

struct finding_text fmt_finding(const struct coverage *coverage, const struct finding *finding)
{
	struct finding_text text = { .headline = fmt_identity(&finding->identity) };

	if (finding->kind == FINDING_DOWNTIME)
		return fmt_hole(coverage, finding->hole);
	if (finding->kind == FINDING_KERNEL || finding->kind == FINDING_OUTSIDE)
		return fmt_kernel_error(coverage, finding->kernel);
	if (finding->kind == FINDING_LIMIT)
		return fmt_limit(coverage, finding);
	if (finding->kind == FINDING_HUNG)
		describe_hang(&text, coverage, finding->hang);
	else if (finding->kind == FINDING_DEADLOCK)
		describe_deadlock(&text, coverage, finding->deadlock);
	else if (finding->kind == FINDING_HOT)
		describe_hot_thread(&text, coverage, finding->hot);
	else if (finding->kind == FINDING_TIMED_OUT || finding->kind == FINDING_LEFTOVER)
		describe_survivor(&text, coverage, finding);
	else if (finding->kind == FINDING_FAILURE)
		describe_failure(&text, coverage, finding->failure);
	else if (finding->kind == FINDING_LOOP)
		describe_loop(&text, coverage, finding->loop);
	else if (finding_kind_is_leak(finding->kind))
		describe_leak(&text, coverage, finding->leak);
	else
		describe_crashes(&text, coverage, finding->crashes);
	add_comm(&text.detail, &finding->identity);
	return text;
}
