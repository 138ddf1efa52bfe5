// SPDX-License-Identifier: MIT
/* Damage never turns a failure into a pass, and costs no more rows than it touches. */
#include <signal.h>

#include "capture.h"
#include "commands/check/rules.h"
#include "files.h"
#include "model/columns.h"

#define SAMPLES 18
#define PARTS 3
#define ROUNDS 60
#define LIMIT_MB 50

static const struct rule_case {
	const char *rule;
	int64_t limit;
	enum leak_kind leak;
	enum limit_kind reached;
	bool needs_later_format;
} cases[] = {
	{ .rule = "no-crashes" },
	{ .rule = "no-oom" },
	{ .rule = "no-crash-loops" },
	{ .rule = "no-leaks" },
	{ .rule = "no-failures" },
	{ .rule = "no-new-crashes" },
	{ "no-kernel-errors", .needs_later_format = true },
	{ "no-downtime", .needs_later_format = true },
	{ "no-hung", .limit = 3 * NS_PER_S, .needs_later_format = true },
	{ "no-deadlocks", .needs_later_format = true },
	{ "no-limits-hit", .reached = LIMIT_FILES, .needs_later_format = true },
	{ "no-limits-hit", .reached = LIMIT_DISK_FULL, .needs_later_format = true },
	{ "no-limits-hit", .reached = LIMIT_CPU_QUOTA, .needs_later_format = true },
	{ "no-leftovers", .needs_later_format = true },
	{ "no-leaks-of", .leak = LEAK_FILES, .needs_later_format = true },
	{ "no-leaks-of", .leak = LEAK_PROCESSES },
	{ "no-leaks-of", .leak = LEAK_ZOMBIES, .needs_later_format = true },
	{ "no-leaks-of", .leak = LEAK_SLAB, .needs_later_format = true },
	{ "max-rss", .limit = LIMIT_MB << 10 },
	{ "max-pss", .limit = LIMIT_MB << 10 },
	{ "max-cpu", .limit = NS_PER_S },
	{ .rule = "baseline" },
}, no_fault = { .rule = "" };

static void add_other_leak(struct fake *fake, enum leak_kind kind, int64_t since)
{
	struct row *row;

	if (since < 0 || since >= 7)
		return;
	row = fake_live(fake, 300, "app", 0, 1);
	row->open_files += kind == LEAK_FILES ? 2 * since : 0;
	row->zombies += kind == LEAK_ZOMBIES ? 1 + since : 0;
	for (int64_t child = 0; kind == LEAK_PROCESSES && child <= since; child++)
		fake_live(fake, 301 + child, "child", 0, 1)->ppid = 300;
}

static void add_limit(struct fake *fake, enum limit_kind kind, int64_t since)
{
	struct row *row;

	if (kind == LIMIT_FILES && since == 1)
		fake_live(fake, 300, "app", 0, 1)->open_files = FAKE_MAX_FILES;
	if (kind == LIMIT_DISK_FULL) {
		row = fake_resource(fake, ROW_FS, "/var");
		row->size_kb = 1000;
		row->available_kb = since == 1 ? 0 : 500;
	}
	if (kind == LIMIT_CPU_QUOTA) {
		row = fake_resource(fake, ROW_CGROUP, "/app.service");
		row->quota_us = US_PER_S;
		row->throttled_us = since >= 1 ? US_PER_S : 0;
	}
}

/* The fault is in as few rows as can be, so that a little damage hides it. */
static void add_fault(struct fake *fake, const char *rule, int64_t since)
{
	if (strcmp(rule, "no-leaks") == 0 && since >= 0 && since < 7)
		fake_live(fake, 300, "app", 0, 10 + since);
	if (strcmp(rule, "no-crash-loops") == 0 && since >= 0 && since < 5)
		fake_exit(fake, 300 + since, "service", 0, 1, 1);
	if (strcmp(rule, "max-pss") == 0 && since == 0)
		fake_live(fake, 300, "app", 0, LIMIT_MB + 1);
	if (strcmp(rule, "no-hung") == 0 && since >= 0 && since < 4) {
		struct row *row = fake_live(fake, 300, "app", 0, 1);

		row->blocked_tid = 300;
		row->blocked_us = since * US_PER_S;
	}
	if (strcmp(rule, "no-leftovers") == 0 && fake->sample == SAMPLES)
		fake_live(fake, 300, "app", 0, 1);
	if (since != 1)
		return;
	if (strcmp(rule, "no-kernel-errors") == 0)
		fake_kernel(fake, "lockdep in take_lock", 300, "app");
	if (strcmp(rule, "no-deadlocks") == 0)
		fake_deadlock(fake, 300, "app");
	if (strcmp(rule, "no-failures") == 0)
		fake_exit(fake, 300, "app", 0, 1, 3);
	if (strcmp(rule, "no-crashes") == 0 || strcmp(rule, "no-new-crashes") == 0)
		fake_exit(fake, 300, "app", 0, 1, KILLED_BY(SIGABRT));
	if (strcmp(rule, "no-oom") == 0)
		fake_exit(fake, 300, "app", 0, 1, KILLED_BY(SIGKILL))->cause = CAUSE_OOM;
	if (strcmp(rule, "max-rss") == 0 || strcmp(rule, "max-pss") == 0)
		fake_exit(fake, 300, "app", 0, 1, 0)->peak_rss_kb = (LIMIT_MB + 1) << 10;
	if (strcmp(rule, "max-cpu") == 0)
		fake_exit(fake, 300, "app", 1010, 1, 0);
}

static struct fake *record(const struct rule_case *rule_case)
{
	int64_t fault_sample = 1 + (int64_t)random_below(SAMPLES - 7);
	struct fake *fake = fake_new(FAKE_SUITE);

	for (int64_t sample = 1; sample <= SAMPLES; sample++, fake_next_sample(fake)) {
		bool is_slower =
			strcmp(rule_case->rule, "baseline") == 0 && sample == fault_sample + 1;

		if (sample > 1 && sample % (SAMPLES / PARTS) == 1)
			fake_mark(fake, ROW_PART);
		fake_machine(fake)->slab_unreclaimable +=
			rule_case->leak == LEAK_SLAB ? MAX(sample - SAMPLES + 6, 0) << 11 : 0;
		if (sample < SAMPLES)
			fake_live(fake, 1, "init", 0, 5);
		add_fault(fake, rule_case->rule, sample - fault_sample);
		add_limit(fake, rule_case->reached, sample - fault_sample);
		if (rule_case->leak)
			add_other_leak(fake, rule_case->leak, sample - fault_sample);
		/* As many runs as the baseline has, since a further one may be chance. */
		fake_exit(fake, 1000 + sample, "app", is_slower ? 1010 : 0, 1, 0);
		if (strcmp(rule_case->rule, "no-downtime") == 0 && sample == SAMPLES / 2)
			fake_restart(fake, true, NULL);
	}
	fake->sample--;
	fake_mark(fake, ROW_END);
	return fake;
}

static void empty_column(struct fake *fake, const struct column *column)
{
	for (struct row *row = fake->rows; row < fake->rows + fake->count; row++) {
		if (column->type == COLUMN_TEXT)
			*column_text(column, row) = "";
		else
			*column_number(column, row) = UNKNOWN;
	}
}

static void remove_bytes(struct buffer *file, size_t at, size_t bytes)
{
	file->length -= bytes;
	memmove(file->data + at, file->data + at + bytes, file->length - at);
}

static void remove_row(struct buffer *file, size_t at)
{
	const char *text = buffer_string(file), *end = strchr(text + at, '\n');

	while (at && text[at - 1] != '\n')
		at--;
	remove_bytes(file, at, (size_t)(end + 1 - text) - at);
}

enum damage {
	CUT,
	ZEROES,
	PART_LEFT_OUT,
	BAD_BYTE_OR_ROW_LEFT_OUT,
	DAMAGES,
};

/*
 * What cannot be told is left out: a changed digit in plain text; and in format 1, which has no
 * Row_Count, a row or the end of a sample that has been removed cleanly.
 */
static void damage_at_random(struct files *files, bool counted, bool gzip)
{
	enum damage damage = (enum damage)random_below(counted || gzip ? DAMAGES : DAMAGES - 1);
	struct buffer *file =
		&files->at[damage == CUT && !counted ? PARTS - 1 : random_below(PARTS)];
	size_t at = random_below(file->length), rest = file->length - at;

	if (damage == CUT)
		file->length = at;
	else if (damage == ZEROES)
		memset(file->data + at, 0,
		       1 + random_below(random_below(2) ? MIN(rest, 40) : rest));
	else if (damage == PART_LEFT_OUT)
		file->length = 0;
	else if (gzip)
		file->data[at] = (char)(file->data[at] ^ 1 << random_below(8));
	else
		remove_row(file, at);
}

/* A refusal is status 2, like "cannot judge". */
static enum outcome judge(struct files *files, const struct rule_case *rule_case,
			  const struct report *baseline)
{
	const struct rule rule = { rule_type_named(rule_case->rule), NULL, "*", rule_case->limit,
				   .leak_kinds = BIT(rule_case->leak) };
	struct report *report = files_report(files);
	enum outcome outcome = OUTCOME_UNJUDGED;

	if (report)
		outcome = rule_judge(&rule, &(struct check_input){ report, baseline,
								   .tolerance_permille = 100 })
				  .outcome;
	files_free_report(report);
	files_free(files);
	return outcome;
}

static void try_rule(const struct rule_case *rule_case, struct fake *healthy, size_t count,
		     bool gzip)
{
	struct report *baseline = fake_report_for_rules(healthy);
	struct files files = { 0 };

	files_add(&files, healthy, count, gzip);
	assert_int_equal(judge(&files, rule_case, baseline), OUTCOME_PASSED);
	for (size_t round = 0; round <= ROUNDS + (gzip ? 0 : count); round++) {
		struct fake *fake = record(rule_case);
		enum outcome outcome;

		if (round > ROUNDS)
			empty_column(fake, &columns[round - ROUNDS - 1]);
		files_add(&files, fake, count, gzip);
		if (round && round <= ROUNDS)
			damage_at_random(&files, count == column_count, gzip);
		outcome = judge(&files, rule_case, baseline);
		if (round ? outcome == OUTCOME_PASSED : outcome != OUTCOME_FAILED)
			fail_msg("%s, %zu columns, gzip %d, round %zu: outcome %d", rule_case->rule,
				 count, gzip, round, outcome);
		fake_free(fake);
	}
	report_free(baseline);
}

TEST(a_failing_recording_never_passes_however_it_is_damaged)
{
	struct fake *healthy = record(&no_fault);

	for (const struct rule_type *type = rule_types; type->name; type++) {
		size_t i = 0;

		while (strcmp(cases[i].rule, type->name) != 0)
			assert_true(++i < ARRAY_SIZE(cases));
	}
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int gzip = 0; gzip < 2; gzip++) {
			try_rule(&cases[i], healthy, column_count, gzip);
			if (!cases[i].needs_later_format)
				try_rule(&cases[i], healthy, FORMAT_1_COLUMNS, gzip);
		}
	}
	fake_free(healthy);
}

static void assert_exits_read(struct files *files, int64_t least, int64_t most)
{
	struct report *report = files_report(files);

	assert_non_null(report);
	assert_in_range(report_coverage(report)->exits, least, most);
	assert_int_equal(report->problems & (NO_END_ROW | DAMAGED), DAMAGED);
	files_free_report(report);
	files_free(files);
}

static void insert_bytes(struct buffer *file, size_t at, char byte, size_t bytes)
{
	buffer_reserve(file, bytes);
	memmove(file->data + at + bytes, file->data + at, file->length - at);
	memset(file->data + at, byte, bytes);
	file->length += bytes;
}

/* Where a row or a gzip member begins, in the second half of the file. */
static size_t find_start(const struct buffer *file, bool gzip)
{
	const char *from = file->data + file->length / 2;
	const char *found =
		memmem(from, file->length / 2, gzip ? "\x1f\x8b\x08" : "\n", gzip ? 3 : 1);

	assert_non_null(found);
	return (size_t)(found - file->data) + !gzip;
}

TEST(all_that_is_whole_is_read)
{
	struct fake *fake = record(&no_fault);
	struct files files = { 0 };
	struct buffer *middle = &files.at[1];

	for (int gzip = 0; gzip < 2; gzip++) {
		for (size_t bytes = 1; bytes < 1000000; bytes *= 30) {
			files_add(&files, fake, column_count, gzip);
			insert_bytes(middle, find_start(middle, gzip), 0, bytes);
			assert_exits_read(&files, SAMPLES, SAMPLES);
		}
		for (int round = 0; round < 200; round++) {
			files_add(&files, fake, column_count, gzip);
			memset(middle->data + find_start(middle, gzip) - random_below(100), 0,
			       20 + random_below(60));
			assert_exits_read(&files, SAMPLES - 2, SAMPLES);
		}
	}
	files_add(&files, fake, column_count, true);
	insert_bytes(middle, find_start(middle, true), 'x', 1);
	assert_exits_read(&files, SAMPLES, SAMPLES);
	fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_failing_recording_never_passes_however_it_is_damaged),
		CASE(all_that_is_whole_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
