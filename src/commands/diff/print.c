// SPDX-License-Identifier: MIT
#include "commands/diff/print.h"

#include <math.h>

#include "commands/diff/words.h"
#include "commands/report/overview.h"
#include "commands/report/print.h"
#include "findings/same_finding.h"
#include "text/crash_sites.h"
#include "text/findings.h"

#define FAULTS ((BIT(FINDING_HOT) - 1) & ~BIT(FINDING_DOWNTIME))

const struct finding *diff_next_finding(const struct comparison *comparison, enum side_id side,
					const struct finding *previous)
{
	const struct findings *own = &comparison->of[side]->findings;
	const struct finding_index *other =
		&comparison->findings[side == SIDE_OLD ? SIDE_NEW : SIDE_OLD];
	const struct finding *finding = previous;

	do
		finding = findings_after(own, FAULTS, finding);
	while (finding && (finding->unlisted || finding_index_has(other, finding)));
	return finding;
}

static struct word fmt_ratio(const struct change *change)
{
	double ratio = change->value[SIDE_NEW] / change->value[SIDE_OLD];
	struct word word = { "more" };

	if (ratio < 2)
		snprintf(word.text, sizeof(word.text), "%+.0f%%", (ratio - 1) * 100);
	else if (ratio < 1000)
		snprintf(word.text, sizeof(word.text), "%.1f times", ratio);
	return word;
}

int64_t diff_fill_changes(struct table *table, const struct comparison *comparison, int64_t top)
{
	int64_t count = 0;

	for (size_t i = 0; i < comparison->change_count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->certainty != CHANGE_CERTAIN || count++ >= top)
			continue;
		if (count == 1) {
			*table = (struct table){ .alignments = "llrrr" };
			table_row(table, "PROGRAM", "WHAT", "OLD", "NEW", "CHANGE");
		}
		table_row(table, fmt_pair(comparison, change->pair).text,
			  aspect_titles[change->aspect],
			  fmt_aspect(change->aspect, change->value[SIDE_OLD], change->by_rate).text,
			  fmt_aspect(change->aspect, change->value[SIDE_NEW], change->by_rate).text,
			  fmt_ratio(change).text);
	}
	return count;
}

int64_t diff_fill_only_in(struct table *table, const struct comparison *comparison,
			  enum side_id side, int64_t top)
{
	int64_t count = 0;

	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = comparison->pairs[i];

		if (!pair_is_only_in(comparison, pair, side) || count++ >= top)
			continue;
		if (count == 1) {
			*table = (struct table){ .alignments = "lrr" };
			table_row(table, "PROGRAM", "CPU", "PEAK RSS");
		}
		table_row(table, fmt_pair(comparison, pair).text,
			  fmt_cpu(pool_total(&pair->of[side], ASPECT_CPU)).text,
			  fmt_size(pool_total(&pair->of[side], ASPECT_RSS)).text);
	}
	return count;
}

bool diff_finds_anything(const struct comparison *comparison)
{
	return diff_fill_changes(NULL, comparison, 0) ||
	       diff_fill_only_in(NULL, comparison, SIDE_OLD, 0) ||
	       diff_fill_only_in(NULL, comparison, SIDE_NEW, 0) ||
	       diff_next_finding(comparison, SIDE_OLD, NULL) ||
	       diff_next_finding(comparison, SIDE_NEW, NULL);
}

struct phrase fmt_side(const struct comparison *comparison, enum side_id side)
{
	const struct report *report = comparison->of[side];
	struct phrase phrase = { "" }, filter = overview_filter(report);

	phrase_add(&phrase, "%s: %s.%s%s", side == SIDE_OLD ? "Old" : "New",
		   overview_recording(report).text, *filter.text ? " " : "", filter.text);
	return phrase;
}

static void print_findings(const struct comparison *comparison, enum side_id side, FILE *out)
{
	const struct finding *first = diff_next_finding(comparison, side, NULL);
	const struct report *report = comparison->of[side];

	if (!first)
		return;
	fprintf(out, "%s%s%s\n", style(out, side == SIDE_NEW ? STYLE_ALARM : STYLE_BOLD),
		side == SIDE_NEW ? "New findings" : "Findings that are gone",
		style(out, STYLE_PLAIN));
	for (const struct finding *finding = first; finding;
	     finding = diff_next_finding(comparison, side, finding))
		if (side == SIDE_NEW)
			finding_print(report, finding, out);
		else
			fprintf(out, "  %s\n",
				fmt_sentence(fmt_in_one_line(report_coverage(report), finding).text)
					.text);
	fputc('\n', out);
}

static void print_table(const char *title, struct table *table, int64_t count, int64_t top,
			FILE *out)
{
	if (!count)
		return;
	fprintf(out, "%s%s%s\n", style(out, STYLE_BOLD), title, style(out, STYLE_PLAIN));
	if (top)
		table_print(table, out);
	if (count > top)
		fprintf(out, "and %s more; --top N shows them\n", fmt_count(count - top).text);
	fputc('\n', out);
}

static void print_sentences(struct phrase sentences, FILE *out)
{
	for (char *rest = sentences.text; rest && *rest;)
		fprintf(out, "%s\n", fmt_sentence(strsep(&rest, "\n")).text);
}

void diff_text(const struct comparison *comparison, int64_t top, FILE *out)
{
	struct table table;

	if (!diff_finds_anything(comparison))
		fputs("Nothing changed by more than the noise.\n\n", out);
	print_findings(comparison, SIDE_NEW, out);
	print_table("Changed", &table, diff_fill_changes(&table, comparison, top), top, out);
	print_table("Came", &table, diff_fill_only_in(&table, comparison, SIDE_NEW, top), top, out);
	print_table("Went", &table, diff_fill_only_in(&table, comparison, SIDE_OLD, top), top, out);
	print_findings(comparison, SIDE_OLD, out);
	for (enum side_id side = 0; side < SIDES; side++)
		fprintf(out, "%s\n", fmt_sentence(fmt_side(comparison, side).text).text);
	print_sentences(fmt_method(comparison), out);
	print_sentences(fmt_doubts(comparison), out);
}

static void write_pair(struct json *json, const struct pair *pair)
{
	const struct identity *identity = &pair_usage(pair)->identity;

	json_text(json, "program", identity_name(identity));
	json_text(json, "program_folder", identity->folder);
	json_text(json, "service", identity->service);
}

/* In the unit of the measure's key in `report`: seconds, kB or bytes. */
static void write_value(struct json *json, const char *key, enum aspect id, double value)
{
	bool is_time = id != ASPECT_RUNS && measures[aspect_measures[id]].unit == UNIT_NS;

	json_fixed(json, key, llround(MIN(is_time ? value : value * 1000, (double)(INT64_MAX / 2))),
		   is_time ? 9 : 3);
}

static void write_changes(struct json *json, const char *key, const struct comparison *comparison,
			  bool certain)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < comparison->change_count; i++) {
		const struct change *change = &comparison->changes[i];

		if ((change->certainty == CHANGE_CERTAIN) != certain)
			continue;
		json_open(json, NULL, '{');
		write_pair(json, change->pair);
		json_text(json, "measure",
			  change->aspect == ASPECT_RUNS
				  ? "runs"
				  : fmt_total_key(aspect_measures[change->aspect]).text);
		json_bool(json, "per_second", change->by_rate);
		write_value(json, "old", change->aspect, change->value[SIDE_OLD]);
		write_value(json, "new", change->aspect, change->value[SIDE_NEW]);
		write_value(json, "noise", change->aspect, change->noise);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_only_in(struct json *json, const char *key, const struct comparison *comparison,
			  enum side_id side)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = comparison->pairs[i];

		if (!pair_is_only_in(comparison, pair, side))
			continue;
		json_open(json, NULL, '{');
		write_pair(json, pair);
		json_measure(json, "cpu_seconds", MEASURE_CPU,
			     pool_total(&pair->of[side], ASPECT_CPU));
		json_measure(json, "peak_rss_kb", MEASURE_RSS,
			     pool_total(&pair->of[side], ASPECT_RSS));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_findings(struct json *json, const char *key, const struct comparison *comparison,
			   enum side_id side)
{
	const struct report *report = comparison->of[side];
	const struct finding *finding = NULL;

	json_open(json, key, '[');
	while ((finding = diff_next_finding(comparison, side, finding))) {
		json_open(json, NULL, '{');
		json_text(json, "list", finding_json_keys[finding->kind]);
		json_text(json, "headline",
			  fmt_finding(report_coverage(report), finding).headline.text);
		finding_json(json, report, finding);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void diff_json(const struct comparison *comparison, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	write_changes(&json, "changes", comparison, true);
	write_changes(&json, "unclear", comparison, false);
	write_only_in(&json, "new_programs", comparison, SIDE_NEW);
	write_only_in(&json, "gone_programs", comparison, SIDE_OLD);
	write_findings(&json, "new_findings", comparison, SIDE_NEW);
	write_findings(&json, "gone_findings", comparison, SIDE_OLD);
	sentences_json(&json, "method", fmt_method(comparison));
	sentences_json(&json, "caveats", fmt_doubts(comparison));
	json_close(&json, '}');
}
