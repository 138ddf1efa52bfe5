// SPDX-License-Identifier: MIT
#include "analysis/findings.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "csv/timestamp.h"

const char *const finding_titles[FINDING_KINDS] = {
	"Crash loops",
	"OOM kills",
	"Other crashes",
	"Leaks",
};

static struct word local_time(const struct digest *digest, int64_t time_us, bool in_full)
{
	struct word word = { "-" };
	struct tm parts;
	time_t second;

	if (!known(time_us))
		return word;
	second = (time_us + digest->provenance.zone_us) / US_PER_S;
	if (!gmtime_r(&second, &parts))
		return word;
	parts.tm_gmtoff = digest->provenance.zone_us / US_PER_S;
	if (in_full)
		strftime(word.text, sizeof(word.text), TIMESTAMP_FORMAT, &parts);
	else if (digest->coverage.last_us - digest->coverage.first_us > 86400 * US_PER_S)
		strftime(word.text, sizeof(word.text), "%m-%d %T", &parts);
	else
		strftime(word.text, sizeof(word.text), "%T", &parts);
	return word;
}

struct word fmt_time(const struct digest *digest, int64_t time_us)
{
	return local_time(digest, time_us, false);
}

static void add(struct findings *findings, struct finding finding, const struct phrase *headline,
		const struct phrase *detail)
{
	finding.headline = xstrdup(headline->text);
	finding.detail = xstrdup(detail->text);
	findings->at = grow_array(findings->at, findings->count, sizeof(finding));
	findings->at[findings->count++] = finding;
}

static void add_loop(struct findings *findings, const struct digest *digest,
		     const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	struct phrase headline = fmt_loop(loop), detail = { "" };

	phrase_add(&detail, "every %s from %s; each run lives %s; %s of CPU in all",
		   fmt_duration(streak_period_us(streak)).text,
		   fmt_time(digest, streak->first_start_us).text,
		   fmt_duration(streak->lifetime_us / streak->runs).text,
		   fmt_cpu(streak->cpu_ns).text);
	if (*loop->parent_comm && strcmp(loop->parent_comm, loop->restarter.comm) != 0)
		phrase_add(&detail, "; started through %s", loop->parent_comm);
	add(findings, (struct finding){ FINDING_LOOP, loop->comm, .weight = streak->runs },
	    &headline, &detail);
}

static bool is_in_loop(const struct digest *digest, const struct program *program,
		       const struct crash_group *group)
{
	for (size_t i = 0; i < digest->crash_loop_count && group->exit_reason.cause != CAUSE_OOM;
	     i++) {
		const struct crash_loop *loop = &digest->crash_loops[i];

		if (strcmp(loop->comm, program->comm) == 0 &&
		    exit_reason_equal(&loop->streak.exit_reason, &group->exit_reason))
			return true;
	}
	return false;
}

static void add_crashes(struct findings *findings, const struct digest *digest,
			const struct program *program, const struct crash_group *group)
{
	struct phrase headline = { "" }, detail = { "" };
	const struct finding finding = {
		.kind = group->exit_reason.cause == CAUSE_OOM ? FINDING_OOM : FINDING_CRASH,
		.comm = program->comm,
		.in_loop = is_in_loop(digest, program, group),
		.weight = group->count,
	};

	phrase_add(&headline, "%.256s: %s", program->comm,
		   group->assorted ? "further causes" : fmt_exit_reason(&group->exit_reason).text);
	if (group->count > 1)
		phrase_add(&headline, ", %s times", fmt_count(group->count).text);
	phrase_add(&detail, "%sPID %" PRId64 " at %s", group->count > 1 ? "last " : "", group->pid,
		   fmt_time(digest, group->time_us).text);
	if (known(group->peak_rss_kb))
		phrase_add(&detail, ", with a peak RSS of %s", fmt_size(group->peak_rss_kb).text);
	add(findings, finding, &headline, &detail);
}

static void add_leak(struct findings *findings, const struct digest *digest,
		     const struct leak *leak)
{
	const struct growth *growth = &leak->growth;
	double rate = growth->kb_per_second;
	struct phrase headline = { "" }, detail = { "" };

	phrase_add(&headline, "%.256s (%" PRId64 "): grows by %s/%s", leak->comm, leak->pid,
		   fmt_size(llround(rate < 10 ? rate * 3600 : rate)).text, rate < 10 ? "h" : "s");
	phrase_add(&detail, "private memory from %s to %s in %s, until %s",
		   fmt_size(growth->from.kb).text, fmt_size(growth->to.kb).text,
		   fmt_duration(growth->to.time_us - growth->from.time_us).text,
		   fmt_time(digest, growth->to.time_us).text);
	add(findings, (struct finding){ FINDING_LEAK, leak->comm, .weight = digest->leaks - leak },
	    &headline, &detail);
}

static int compare_findings(const void *a, const void *b)
{
	const struct finding *first = a, *second = b;
	int order = descending(second->kind, first->kind);

	if (!order)
		order = descending(first->weight, second->weight);
	return order ? order : strcmp(first->headline, second->headline);
}

struct findings findings_gather(const struct digest *digest)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < digest->crash_loop_count; i++)
		add_loop(&findings, digest, &digest->crash_loops[i]);
	for (size_t i = 0; i < digest->program_count; i++) {
		const struct program *program = digest->programs[i];

		for (size_t j = 0; j < program->crash_group_count; j++)
			add_crashes(&findings, digest, program, &program->crash_groups[j]);
	}
	for (size_t i = 0; i < digest->leak_count; i++)
		add_leak(&findings, digest, &digest->leaks[i]);
	if (findings.count)
		qsort(findings.at, findings.count, sizeof(*findings.at), compare_findings);
	return findings;
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->at[i].headline);
		free(findings->at[i].detail);
	}
	free(findings->at);
}

const char *findings_all_clear(const struct digest *digest)
{
	if (!digest->program_count)
		return "No process is in this recording, or none matches.";
	if (digest->provenance.plain || !digest_saw_exits(digest))
		return "No leaks found. This recording cannot show crashes.";
	return "No crashes, crash loops or leaks found.";
}

struct phrase findings_overview(const struct digest *digest)
{
	const struct coverage *coverage = &digest->coverage;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s", fmt_counted(coverage->samples, "sample").text);
	if (digest_saw_exits(digest))
		phrase_add(&phrase, " and %s", fmt_counted(coverage->exits, "exit").text);
	if (known(coverage->first_us))
		phrase_add(&phrase, " in %s, from %s", fmt_duration(coverage->recorded_us).text,
			   local_time(digest, coverage->first_us, true).text);
	if (*coverage->kernel)
		phrase_add(&phrase, ", on Linux %s", coverage->kernel);
	return phrase;
}

struct phrase findings_totals(const struct digest *digest)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "In all, %s of CPU", fmt_cpu(digest->cpu.total_ns).text);
	if (known(digest->cpu.user_ns))
		phrase_add(&phrase, " (%s user, %s system)", fmt_cpu(digest->cpu.user_ns).text,
			   fmt_cpu(digest->cpu.system_ns).text);
	if (known(digest->peak_pss_kb))
		phrase_add(&phrase, "; total PSS peaked at %s at %s",
			   fmt_size(digest->peak_pss_kb).text,
			   fmt_time(digest, digest->peak_pss_us).text);
	phrase_add(&phrase, ".");
	return phrase;
}

struct phrase findings_caveats(const struct digest *digest)
{
	const struct coverage *coverage = &digest->coverage;
	struct pace pace = coverage_pace(coverage);
	struct phrase phrase = { "" };

	if (coverage->lost > 0)
		phrase_add(&phrase, "%s lost, and with them their CPU time and causes.\n",
			   fmt_counted(coverage->lost, "exit").text);
	if (pace.gaps)
		phrase_add(&phrase, "%s between samples %s apart; the longest is %s, from %s.\n",
			   fmt_counted(pace.gaps, "gap").text, fmt_duration(pace.interval_us).text,
			   fmt_duration(pace.longest_gap_us).text,
			   fmt_time(digest, pace.longest_gap_at_us).text);
	if (coverage->runs > 1)
		phrase_add(&phrase, "%s; nothing is known of the time between them.\n",
			   fmt_counted(coverage->runs, "run").text);
	if (coverage->begins_midway)
		phrase_add(&phrase, "It has no start row: an earlier part is missing.\n");
	if (coverage->unfinished_runs)
		phrase_add(&phrase, "A run has no end row: it was cut off, or goes on.\n");
	if (digest->provenance.torn)
		phrase_add(&phrase, "The last row is torn, and was left out.\n");
	if (digest->provenance.plain)
		phrase_add(
			&phrase,
			"It has no causes of death, peaks or losses, so it cannot show crashes: record with -x.\n");
	if (coverage->exits_unwatched || (coverage->samples && !digest_saw_exits(digest)))
		phrase_add(
			&phrase,
			"%s, so short-lived processes may be missing: record with --backend bpf, without --no-exits.\n",
			coverage->exits_unwatched ? "Exits were not watched"
						  : "It has no exit rows");
	if (coverage->pss_missing)
		phrase_add(&phrase,
			   "Some processes have no PSS: record as root, without --no-smaps.\n");
	if (digest->findings_dropped)
		phrase_add(&phrase, "%s more loops and leaks were found than can be listed.\n",
			   fmt_count(digest->findings_dropped).text);
	return phrase;
}
