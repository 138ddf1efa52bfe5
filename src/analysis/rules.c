// SPDX-License-Identifier: MIT
#include "analysis/rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Growth below these is noise, whatever its percentage. */
#define CPU_FLOOR_NS (100 * NS_PER_MS)
#define MEMORY_FLOOR_KB 4096

const char *const rule_names[RULE_KINDS] = {
	"no-crashes", "no-oom",	 "no-crash-loops", "no-leaks",
	"max-rss",    "max-pss", "max-cpu",	   "baseline",
};

/* Evidence for a worse outcome replaces that for a milder one. */
PRINTF_LIKE(3)
static void note(struct verdict *verdict, enum outcome outcome, const char *format, ...)
{
	struct phrase line;
	va_list args;

	if (outcome < verdict->outcome)
		return;
	if (outcome > verdict->outcome) {
		while (verdict->evidence_count)
			free(verdict->evidence[--verdict->evidence_count]);
		verdict->evidence_omitted = 0;
		verdict->outcome = outcome;
	}
	if (verdict->evidence_count == MAX_EVIDENCE) {
		verdict->evidence_omitted++;
		return;
	}
	va_start(args, format);
	vsnprintf(line.text, sizeof(line.text), format, args);
	va_end(args);
	verdict->evidence[verdict->evidence_count++] = xstrdup(line.text);
}

static bool breaks(enum rule_kind rule, enum finding_kind finding)
{
	switch (rule) {
	case RULE_NO_CRASHES:
		return finding == FINDING_CRASH || finding == FINDING_OOM;
	case RULE_NO_OOM:
		return finding == FINDING_OOM;
	case RULE_NO_CRASH_LOOPS:
		return finding == FINDING_LOOP;
	default:
		return finding == FINDING_LEAK;
	}
}

static void judge_findings(struct verdict *verdict, enum rule_kind rule,
			   const struct check_input *check_input)
{
	struct findings findings = findings_gather(check_input->digest);

	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.at[i];
		bool excused = rule != RULE_NO_LEAKS &&
			       comm_matches_any(&check_input->excused, finding->comm);

		if (breaks(rule, finding->kind))
			note(verdict, excused ? OUTCOME_PASSED : OUTCOME_FAILED, "%s%s (%s)",
			     excused ? "expected: " : "", finding->headline, finding->detail);
	}
	if (rule == RULE_NO_CRASH_LOOPS && check_input->digest->findings_dropped)
		note(verdict, OUTCOME_UNJUDGED, "there were more findings than can be listed");
	findings_free(&findings);
}

/* Returns whether there was a figure to go by. */
static bool judge_memory(struct verdict *verdict, const struct rule *rule,
			 const struct program *program)
{
	bool pss = rule->kind == RULE_MAX_PSS;
	struct record_holder peak = pss ? program->largest_pss : program->largest_rss;

	if (peak.kb > rule->limit)
		note(verdict, OUTCOME_FAILED, "%.256s (%" PRId64 ") peaked at %s kB, above %s kB",
		     program->comm, peak.pid, fmt_count(peak.kb).text, fmt_count(rule->limit).text);
	/* PSS is never above RSS, which is known even of a process that no sample saw. */
	else if (pss && program->unseen_rss_kb > rule->limit)
		note(verdict, OUTCOME_UNJUDGED,
		     "%.256s reached an RSS of %s, and its PSS was never read", program->comm,
		     fmt_size(program->unseen_rss_kb).text);
	return known(program->largest_rss.kb);
}

static void judge_limit(struct verdict *verdict, const struct rule *rule,
			const struct digest *digest)
{
	const struct program *busiest = NULL;
	bool measured = false;
	int64_t cpu_ns = 0;
	struct phrase glob = { "*" };

	if (rule->glob_length)
		snprintf(glob.text, sizeof(glob.text), "%.*s", (int)rule->glob_length,
			 rule->argument);
	for (size_t i = 0; i < digest->program_count; i++) {
		const struct program *program = digest->programs[i];

		if (!comm_matches(glob.text, program->comm))
			continue;
		busiest = busiest ? busiest : program;
		cpu_ns = add_known(cpu_ns, program->cpu.total_ns);
		measured |= rule->kind == RULE_MAX_CPU || judge_memory(verdict, rule, program);
	}
	if (!busiest)
		note(verdict, OUTCOME_UNJUDGED, "no process matches '%.256s'", glob.text);
	else if (!measured)
		note(verdict, OUTCOME_UNJUDGED, "the memory of '%.256s' was never measured",
		     glob.text);
	else if (rule->kind == RULE_MAX_CPU)
		note(verdict, cpu_ns > rule->limit ? OUTCOME_FAILED : OUTCOME_PASSED,
		     "used %.3f s of %.3f s; the most by %.256s, %s", (double)cpu_ns / NS_PER_S,
		     (double)rule->limit / NS_PER_S, busiest->comm,
		     fmt_cpu(busiest->cpu.total_ns).text);
}

static bool grew(int64_t before, int64_t now, int64_t floor, const struct check_input *check_input)
{
	return known(before) && known(now) && now - before > floor &&
	       (double)(now - before) * 1000 >
		       (double)before * (double)check_input->tolerance_permille;
}

static void judge_growth(struct verdict *verdict, const struct check_input *check_input)
{
	bool any_shared = false;

	for (size_t i = 0; i < check_input->digest->program_count; i++) {
		const struct program *now = check_input->digest->programs[i];
		const struct program *old = digest_find(check_input->baseline, now->comm);

		if (!old) {
			note(verdict, OUTCOME_PASSED,
			     "%.256s is not in the baseline; it used %s of CPU", now->comm,
			     fmt_cpu(now->cpu.total_ns).text);
			continue;
		}
		any_shared = true;
		if (grew(old->cpu.total_ns, now->cpu.total_ns, CPU_FLOOR_NS, check_input))
			note(verdict, OUTCOME_FAILED, "%.256s: CPU time grew from %s to %s",
			     now->comm, fmt_cpu(old->cpu.total_ns).text,
			     fmt_cpu(now->cpu.total_ns).text);
		if (grew(old->largest_rss.kb, now->largest_rss.kb, MEMORY_FLOOR_KB, check_input))
			note(verdict, OUTCOME_FAILED, "%.256s: peak RSS grew from %s to %s",
			     now->comm, fmt_size(old->largest_rss.kb).text,
			     fmt_size(now->largest_rss.kb).text);
	}
	if (!any_shared)
		note(verdict, OUTCOME_UNJUDGED, "no program is in both recordings");
}

/* Why a fault might have escaped the recording, or NULL. */
static const char *blind_spot(const struct digest *digest)
{
	const struct coverage *coverage = &digest->coverage;

	if (digest->provenance.plain)
		return "was made without -x";
	if (coverage->unfinished_runs || digest->provenance.torn || !known(coverage->first_us))
		return "has no end row: it was cut off, or goes on";
	if (coverage->begins_midway)
		return "has no start row: an earlier part is missing";
	if (coverage->exits_unwatched)
		return "did not watch exits: use --backend bpf, without --no-exits";
	if (coverage->lost > 0)
		return "lost exits";
	return digest->program_count ? NULL : "holds no process";
}

struct verdict rule_judge(const struct rule *rule, const struct check_input *check_input)
{
	struct phrase name = { "" };
	struct verdict verdict = { 0 };

	phrase_add(&name, "%s%s%s", rule_names[rule->kind], rule->argument ? " " : "",
		   rule->argument ? rule->argument : "");
	verdict.name = xstrdup(name.text);
	if (blind_spot(check_input->digest))
		note(&verdict, OUTCOME_UNJUDGED, "the recording %s",
		     blind_spot(check_input->digest));

	if (rule->kind <= RULE_NO_LEAKS)
		judge_findings(&verdict, rule->kind, check_input);
	else if (rule->kind != RULE_BASELINE)
		judge_limit(&verdict, rule, check_input->digest);
	else if (blind_spot(check_input->baseline))
		note(&verdict, OUTCOME_UNJUDGED, "the baseline %s",
		     blind_spot(check_input->baseline));
	else
		judge_growth(&verdict, check_input);

	if (verdict.evidence_omitted) {
		name = (struct phrase){ "" };
		phrase_add(&name, "and %s more", fmt_count(verdict.evidence_omitted).text);
		verdict.evidence[verdict.evidence_count++] = xstrdup(name.text);
	}
	return verdict;
}

void verdict_free(struct verdict *verdict)
{
	free(verdict->name);
	for (size_t i = 0; i < verdict->evidence_count; i++)
		free(verdict->evidence[i]);
}
