// SPDX-License-Identifier: MIT
#include "commands/check/verdicts.h"

#include <ctype.h>

#include "commands/check/evidence.h"
#include "text/json.h"
#include "text/markup.h"

static const char *const results[] = { "pass", "unknown", "fail" };

void verdicts_ktap(const struct report *report, const struct verdict *verdicts, size_t count,
		   FILE *out)
{
	fprintf(out, "KTAP version 1\n1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		const struct verdict *verdict = &verdicts[i];
		const struct phrase name = fmt_name(fmt_rule(verdict->rule).text);

		/* The rule's name goes first, so that no program's name can begin a line. */
		for (size_t j = 0; j < evidence_lines(verdict); j++)
			fprintf(out, "# %.*s: %s\n", (int)strcspn(name.text, " "), name.text,
				fmt_sentence(fmt_evidence(report, verdict, j).text).text);
		fprintf(out, "%s %zu ", verdict->outcome == OUTCOME_PASSED ? "ok" : "not ok",
			i + 1);
		for (const char *at = name.text; *at; at++)
			if (*at == '#') /* would begin a directive */
				fputs("\\x23", out);
			else
				fputc(*at, out);
		fputs(verdict->outcome == OUTCOME_UNJUDGED ? " # ERROR cannot judge\n" : "\n", out);
	}
}

static size_t count_of(const struct verdict *verdicts, size_t count, enum outcome outcome)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += verdicts[i].outcome == outcome;
	return found;
}

static void write_test_case(const struct report *report, const struct verdict *verdict, FILE *out)
{
	static const char *const tags[] = { "system-out", "error", "failure" };

	fputs("    <testcase classname=\"gossip-bpf\" name=\"", out);
	markup_text(out, fmt_rule(verdict->rule).text, SIZE_MAX);
	fputs("\">", out);
	if (evidence_lines(verdict)) {
		fprintf(out, "<%s", tags[verdict->outcome]);
		if (verdict->outcome != OUTCOME_PASSED) {
			fputs(" message=\"", out);
			markup_text(out, fmt_evidence(report, verdict, 0).text, SIZE_MAX);
			fputc('"', out);
		}
		for (size_t i = 0; i < evidence_lines(verdict); i++) {
			fputc(i ? '\n' : '>', out);
			markup_text(out, fmt_evidence(report, verdict, i).text, SIZE_MAX);
		}
		fprintf(out, "</%s>", tags[verdict->outcome]);
	}
	fputs("</testcase>\n", out);
}

void verdicts_junit(const struct report *report, const struct verdict *verdicts, size_t count,
		    FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
	fprintf(out,
		"  <testsuite name=\"gossip-bpf\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n",
		count, count_of(verdicts, count, OUTCOME_FAILED),
		count_of(verdicts, count, OUTCOME_UNJUDGED));
	for (size_t i = 0; i < count; i++)
		write_test_case(report, &verdicts[i], out);
	fputs("  </testsuite>\n</testsuites>\n", out);
}

void verdicts_json(const struct report *report, const struct verdict *verdicts, size_t count,
		   FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_bool(&json, "passed", count_of(verdicts, count, OUTCOME_PASSED) == count);
	json_open(&json, "rules", '[');
	for (const struct verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
		json_open(&json, NULL, '{');
		json_text(&json, "rule", fmt_rule(verdict->rule).text);
		json_text(&json, "result", results[verdict->outcome]);
		json_open(&json, "evidence", '[');
		for (size_t i = 0; i < evidence_lines(verdict); i++)
			json_text(&json, NULL, fmt_evidence(report, verdict, i).text);
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

/* LAVA finds its signals anywhere in a line, and takes only these characters in a test's name. */
void verdicts_lava(const struct report *report, const struct verdict *verdicts, size_t count,
		   FILE *out)
{
	for (const struct verdict *verdict = verdicts; verdict < verdicts + count; verdict++) {
		struct phrase name = fmt_rule(verdict->rule);

		for (size_t i = 0; i < evidence_lines(verdict); i++) {
			struct phrase line = fmt_sentence(fmt_evidence(report, verdict, i).text);

			for (char *at = line.text; (at = strstr(at, "<LAVA_")); at++)
				*at = '(';
			fprintf(out, "# %s: %s\n", verdict->rule->type->name, line.text);
		}
		for (char *at = name.text; *at; at++)
			if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
				*at = '_';
		fprintf(out, "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s RESULT=%s>\n", name.text,
			results[verdict->outcome]);
	}
}
