// SPDX-License-Identifier: MIT
#include "commands/check/evidence.h"

#include <inttypes.h>

#include "commands/diff/words.h"
#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/leaks.h"
#include "text/moments.h"

struct phrase fmt_rule(const struct rule *rule)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s%s%s", rule->type->name, rule->argument ? " " : "",
		   rule->argument ? rule->argument : "");
	return phrase;
}

size_t evidence_lines(const struct verdict *verdict)
{
	return verdict->evidence_count + (verdict->evidence_omitted > 0);
}

/* Whichever of the program's two names the rule's glob matches. See group_by_both_names(). */
static const char *name_of(const struct rule *rule, const struct program *program)
{
	const struct group_key *key = &program->group.key;

	return rule->type->argument != ARGUMENT_FILE && key->qualifier &&
			       name_matches(rule->glob, key->qualifier, key->qualifier)
		       ? key->qualifier
		       : key->name;
}

static void add_error_exits(struct phrase *line, const char *name, const struct error_exits *exits)
{
	const struct phrase chain = fmt_chain(exits->chain);

	phrase_add(line, "%.256s (%" PRId64 ") exited with %" PRId64, name, exits->pid,
		   exits->exit_code);
	if (exits->count > 1)
		phrase_add(line, ", the last of %s", fmt_counted(exits->count, "failure").text);
	phrase_add(line, "%s%s", *chain.text ? "; " : "", chain.text);
}

static void add_about_program(struct phrase *line, const struct rule *rule,
			      const struct evidence *evidence)
{
	const char *name = name_of(rule, evidence->program);
	struct word cpu = fmt_cpu(evidence->program->group.total[MEASURE_CPU]);
	const char *measure = evidence->measure == MEASURE_CPU ? "CPU time" : "peak RSS";

	switch (evidence->kind) {
	case EVIDENCE_UNMEASURED:
		phrase_add(line, "the %s of %.256s was not measured in all its rows", measure,
			   name);
		break;
	case EVIDENCE_PEAK:
		phrase_add(line, "%.256s (%" PRId64 ") peaked at %s kB, above %s kB", name,
			   evidence->pid, fmt_count(evidence->value).text,
			   fmt_count(rule->limit).text);
		break;
	case EVIDENCE_UNREAD_PSS:
		phrase_add(line,
			   "%.256s reached an RSS of %s, and its PSS was never read at that size",
			   name, fmt_size(evidence->value).text);
		break;
	case EVIDENCE_CPU:
		phrase_add(line, "used %.3f s of %.3f s; the most by %.256s, %s",
			   (double)evidence->value / NS_PER_S, (double)rule->limit / NS_PER_S, name,
			   cpu.text);
		break;
	case EVIDENCE_FAILURES:
		add_error_exits(line, name, evidence->program->error_exits);
		break;
	case EVIDENCE_NEW_PROGRAM:
		phrase_add(line, "%.256s is not in the baseline; it used %s of CPU", name,
			   cpu.text);
		break;
	default:
		phrase_add(line, "%.256s: %s", name, fmt_growth(&evidence->change).text);
	}
}

static void add_finding(struct phrase *line, const struct report *report,
			const struct evidence *evidence)
{
	static const char *const openings[] = {
		[EVIDENCE_FINDING] = "",
		[EVIDENCE_NOT_JUDGED] = "not judged: ",
		[EVIDENCE_EXPECTED] = "expected: ",
		[EVIDENCE_AS_BEFORE] = "as before: ",
		[EVIDENCE_PERHAPS_NEW] = ", so this may not be new: ",
		[EVIDENCE_MAY_HAVE_HUNG] =
			"this may have reached the limit, between samples or after the last: ",
	};
	struct finding_text text = fmt_finding(report_coverage(report), evidence->finding);
	struct site_lines sites;

	fmt_sites(&sites, report_coverage(report), evidence->finding, true);
	add_leak_command(&sites, evidence->finding);
	if (evidence->problems)
		phrase_add(line, "the baseline %s", fmt_reason(evidence->problems));
	phrase_add(line, "%s%s", openings[evidence->kind], text.headline.text);
	for (size_t i = 0; i < sites.count; i++)
		phrase_add(line, "; %s", sites.at[i].text + strspn(sites.at[i].text, " "));
	phrase_add(line, " (%s)", text.detail.text);
}

struct phrase fmt_evidence(const struct report *report, const struct verdict *verdict, size_t line)
{
	const struct evidence *evidence = verdict->evidence + line;
	struct phrase phrase = { "" };

	if (line == verdict->evidence_count) {
		phrase_add(&phrase, "and %s more", fmt_count(verdict->evidence_omitted).text);
		return phrase;
	}
	switch (evidence->kind) {
	case EVIDENCE_PROBLEM:
		phrase_add(&phrase, "the recording %s", fmt_reason(evidence->problems));
		break;
	case EVIDENCE_BASELINE_PROBLEM:
		phrase_add(&phrase, "the baseline %s", fmt_reason(evidence->problems));
		break;
	case EVIDENCE_FILTERED:
		phrase_add(&phrase, "the recording was made with the filter %s",
			   fmt_filter_kinds(coverage_any(report_coverage(report))).text);
		break;
	case EVIDENCE_NARROWED:
		phrase_add(&phrase, "only processes that match %s were judged",
			   fmt_filter(&report->config.filter).text);
		break;
	case EVIDENCE_RANGE:
		phrase_add(&phrase, "only the time %s was judged",
			   fmt_range(report_coverage(report)->source).text);
		break;
	case EVIDENCE_SPARSE_SAMPLES:
		phrase_add(
			&phrase,
			"samples were up to %s apart, so such a wait could go unseen: record with a shorter -i",
			fmt_duration(evidence->value).text);
		break;
	case EVIDENCE_TOO_MANY:
		phrase_add(&phrase, "there are more different findings than can be kept apart");
		break;
	case EVIDENCE_NO_MATCH:
		phrase_add(&phrase, "no process matches '%.256s'", verdict->rule->glob);
		break;
	case EVIDENCE_NOTHING_IN_COMMON:
		phrase_add(&phrase, "no program is in both recordings");
		break;
	default:
		if (evidence->finding)
			add_finding(&phrase, report, evidence);
		else
			add_about_program(&phrase, verdict->rule, evidence);
	}
	return phrase;
}
