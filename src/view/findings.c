// SPDX-License-Identifier: MIT
#include "view/findings.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

const char *const finding_titles[FINDING_KINDS] = {
	"Crash loops",
	"OOM kills",
	"Other crashes",
	"Leaks",
};

struct phrase fmt_exit_reason(const struct exit_reason *reason)
{
	struct phrase phrase = { "killed by the OOM killer" };

	if (reason->cause == CAUSE_OOM)
		return phrase;
	if (!known(reason->signal)) {
		snprintf(phrase.text, sizeof(phrase.text), "exit code %s",
			 fmt_count(reason->exit_code).text);
		return phrase;
	}
	snprintf(phrase.text, sizeof(phrase.text), "%s%s%s%s%s", signal_name(reason->signal),
		 !*reason->site			? ""
		 : reason->cause == CAUSE_FAULT ? " at "
						: " after a fault at ",
		 reason->site, *reason->killer ? " from " : "", reason->killer);
	return phrase;
}

struct phrase fmt_loop(const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%.256s: %s in %s, %s%.200s", loop->comm,
		   fmt_counted(streak->runs, "run").text,
		   fmt_duration(streak->last_death_us - streak->first_start_us).text,
		   streak->mixed_exit_reasons ? "often " : "",
		   fmt_exit_reason(&streak->exit_reason).text);
	if (loop->restarter.pid > 0)
		phrase_add(&phrase, ", restarted by %s (%" PRId64 ")", loop->restarter.comm,
			   loop->restarter.pid);
	return phrase;
}

static void word_loop(struct finding_text *text, const struct coverage *coverage,
		      const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;

	text->headline = fmt_loop(loop);
	phrase_add(&text->detail, "every %s from %s; each run lives %s; %s of CPU in all",
		   fmt_duration(streak_period_us(streak)).text,
		   fmt_time(coverage, streak->first_start_us).text,
		   fmt_duration(streak->lifetime_us / streak->runs).text,
		   fmt_cpu(streak->cpu_ns).text);
	if (*loop->parent_comm && strcmp(loop->parent_comm, loop->restarter.comm) != 0)
		phrase_add(&text->detail, "; started through %s", loop->parent_comm);
}

static void word_crashes(struct finding_text *text, const struct coverage *coverage,
			 const char *comm, const struct crash_group *group)
{
	phrase_add(&text->headline, "%.256s: %s", comm,
		   group->assorted ? "further causes" : fmt_exit_reason(&group->exit_reason).text);
	if (group->count > 1)
		phrase_add(&text->headline, ", %s times", fmt_count(group->count).text);
	phrase_add(&text->detail, "%sPID %" PRId64 " at %s", group->count > 1 ? "last " : "",
		   group->pid, fmt_time(coverage, group->time_us).text);
	if (known(group->peak_rss_kb))
		phrase_add(&text->detail, ", with a peak RSS of %s",
			   fmt_size(group->peak_rss_kb).text);
}

static void word_leak(struct finding_text *text, const struct coverage *coverage,
		      const struct leak *leak)
{
	const struct growth *growth = &leak->growth;
	double rate = growth->kb_per_second;

	phrase_add(&text->headline, "%.256s (%" PRId64 "): grows by %s/%s", leak->comm, leak->pid,
		   fmt_size(llround(rate < 10 ? rate * 3600 : rate)).text, rate < 10 ? "h" : "s");
	phrase_add(&text->detail, "private memory from %s to %s in %s, until %s",
		   fmt_size(growth->from.kb).text, fmt_size(growth->to.kb).text,
		   fmt_duration(growth->to.time_us - growth->from.time_us).text,
		   fmt_time(coverage, growth->to.time_us).text);
}

struct finding_text fmt_finding(const struct report *report, const struct finding *finding)
{
	const struct coverage *coverage = report_coverage(report);
	struct finding_text text = { 0 };

	if (finding->kind == FINDING_LOOP)
		word_loop(&text, coverage, finding->loop);
	else if (finding->kind == FINDING_LEAK)
		word_leak(&text, coverage, finding->leak);
	else
		word_crashes(&text, coverage, finding->comm, finding->crashes);
	return text;
}
