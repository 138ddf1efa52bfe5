// SPDX-License-Identifier: MIT
#include "commands/check/verdicts.h"

#include <ctype.h>

#include "commands/check/evidence.h"
#include "text/json.h"
#include "text/markup.h"

#define MAX_LINES 100

static const char *const outcome_names[] = { "pass", "unknown", "fail" };

static void add_line(struct result *result, const char *text)
{
	struct words *lines = &result->lines;

	lines->words = grow_array(lines->words, lines->count, sizeof(char *));
	lines->words[lines->count++] = xstrdup(text);
}

void result_add(struct result *result, const struct report *report, const struct verdict *verdict,
		const char *host)
{
	if (verdict->outcome < result->outcome)
		return;
	if (verdict->outcome > result->outcome) {
		words_free(&result->lines);
		*result = (struct result){ .rule = result->rule, .outcome = verdict->outcome };
	}
	if (result->lines.count >= MAX_LINES) {
		result->hosts_omitted += evidence_lines(verdict) > 0;
		return;
	}
	for (size_t i = 0; i < evidence_lines(verdict); i++) {
		struct phrase line = { "" };

		phrase_add(&line, "%s%s%s", host ?: "", host ? ": " : "",
			   fmt_evidence(report, verdict, i).text);
		add_line(result, line.text);
	}
}

void result_finish(struct result *result)
{
	struct phrase line = { "" };

	phrase_add(&line, "and on %s", fmt_counted(result->hosts_omitted, "more host").text);
	if (result->hosts_omitted)
		add_line(result, line.text);
}

void results_ktap(const struct result *results, size_t count, FILE *out)
{
	fprintf(out, "KTAP version 1\n1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		const struct result *result = &results[i];
		const struct phrase name = fmt_name(fmt_rule(result->rule).text);

		/* The rule's name goes first, so that no program's name can begin a line. */
		for (size_t j = 0; j < result->lines.count; j++)
			fprintf(out, "# %.*s: %s\n", (int)strcspn(name.text, " "), name.text,
				fmt_sentence(result->lines.words[j]).text);
		fprintf(out, "%s %zu ", result->outcome == OUTCOME_PASSED ? "ok" : "not ok", i + 1);
		for (const char *at = name.text; *at; at++)
			if (*at == '#') /* would begin a directive */
				fputs("\\x23", out);
			else
				fputc(*at, out);
		fputs(result->outcome == OUTCOME_UNJUDGED ? " # ERROR cannot judge\n" : "\n", out);
	}
}

static size_t count_of(const struct result *results, size_t count, enum outcome outcome)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += results[i].outcome == outcome;
	return found;
}

static void write_test_case(const struct result *result, FILE *out)
{
	static const char *const tags[] = { "system-out", "error", "failure" };

	fputs("    <testcase classname=\"gossip-bpf\" name=\"", out);
	markup_text(out, fmt_rule(result->rule).text, SIZE_MAX);
	fputs("\">", out);
	if (result->lines.count) {
		fprintf(out, "<%s", tags[result->outcome]);
		if (result->outcome != OUTCOME_PASSED) {
			fputs(" message=\"", out);
			markup_text(out, result->lines.words[0], SIZE_MAX);
			fputc('"', out);
		}
		for (size_t i = 0; i < result->lines.count; i++) {
			fputc(i ? '\n' : '>', out);
			markup_text(out, result->lines.words[i], SIZE_MAX);
		}
		fprintf(out, "</%s>", tags[result->outcome]);
	}
	fputs("</testcase>\n", out);
}

void results_junit(const struct result *results, size_t count, FILE *out)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
	fprintf(out,
		"  <testsuite name=\"gossip-bpf\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n",
		count, count_of(results, count, OUTCOME_FAILED),
		count_of(results, count, OUTCOME_UNJUDGED));
	for (size_t i = 0; i < count; i++)
		write_test_case(&results[i], out);
	fputs("  </testsuite>\n</testsuites>\n", out);
}

void results_json(const struct result *results, size_t count, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_bool(&json, "passed", count_of(results, count, OUTCOME_PASSED) == count);
	json_open(&json, "rules", '[');
	for (const struct result *result = results; result < results + count; result++) {
		json_open(&json, NULL, '{');
		json_text(&json, "rule", fmt_rule(result->rule).text);
		json_text(&json, "result", outcome_names[result->outcome]);
		json_open(&json, "evidence", '[');
		for (size_t i = 0; i < result->lines.count; i++)
			json_text(&json, NULL, result->lines.words[i]);
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

/* LAVA finds its signals anywhere in a line, and takes only these characters in a test's name. */
void results_lava(const struct result *results, size_t count, FILE *out)
{
	for (const struct result *result = results; result < results + count; result++) {
		struct phrase name = fmt_rule(result->rule);

		for (size_t i = 0; i < result->lines.count; i++) {
			struct phrase line = fmt_sentence(result->lines.words[i]);

			for (char *at = line.text; (at = strstr(at, "<LAVA_")); at++)
				*at = '(';
			fprintf(out, "# %s: %s\n", result->rule->type->name, line.text);
		}
		for (char *at = name.text; *at; at++)
			if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
				*at = '_';
		fprintf(out, "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s RESULT=%s>\n", name.text,
			outcome_names[result->outcome]);
	}
}
