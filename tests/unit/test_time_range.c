// SPDX-License-Identifier: MIT
/* TIMEs, stretches, and rows that are kept. */
#include "unit.h"

#include <signal.h>

#include "commands/top/keys.h"
#include "fake_fixture.h"
#include "model/columns.h"
#include "model/packed_row.h"
#include "pipeline/outline.h"

#define HOUR_US (3600 * US_PER_S)
#define SECONDS 40

static struct occurrences find(const struct outline *outline, const char *text)
{
	struct moment moment;

	assert_true(moment_parse(&moment, text));
	return outline_find(outline, &moment);
}

static int64_t seconds_to(const struct outline *outline, const char *text)
{
	const struct occurrences found = find(outline, text);

	assert_int_equal(found.count, 1);
	return (found.at_us[0] - FAKE_START_US) / US_PER_S;
}

TEST(a_time_is_in_the_zone_that_the_recording_had_then)
{
	/* From 02:00:07.5 at +0200; an hour in, summer time ends. */
	struct outline_run run = { FAKE_START_US + 7500000, FAKE_START_US + 3 * HOUR_US, 0 };
	struct clock_setting settings[] = { { run.first_us, 0, 2 * HOUR_US },
					    { FAKE_START_US + HOUR_US, 0, HOUR_US } };
	const struct outline outline = { &run, 1, { .settings = settings, .count = 2 }, true };

	assert_int_equal(seconds_to(&outline, "03:12"), 2 * 3600 + 720);
	assert_int_equal(seconds_to(&outline, "3:12:07.9"), 2 * 3600 + 727);
	assert_int_equal(seconds_to(&outline, "2026-01-01T03:12"), 2 * 3600 + 720);
	assert_int_equal(seconds_to(&outline, "2026-01-01 02:30:00 +0200"), 1800);
	assert_int_equal(seconds_to(&outline, "2026-01-01 02:30 +0100"), 5400);
	assert_int_equal(seconds_to(&outline, "+90s"), 97);
	assert_int_equal(seconds_to(&outline, "-10m"), 3 * 3600 - 600);
	assert_int_equal(seconds_to(&outline, "@1767225607"), 7);
	assert_int_equal(find(&outline, "02:30").count, 2);
	assert_int_equal(find(&outline, "02:00").count, 2);
	assert_int_equal(find(&outline, "02:00:06").count, 1);
	for (const char *const *outside = (const char *[]){ "01:59", "04:00:01", "+3h", "-3h", "@5",
							    "2026-01-02 03:12", NULL };
	     *outside; outside++)
		assert_int_equal(find(&outline, *outside).count, 0);
}

TEST(a_time_within_a_run_hides_those_between_runs)
{
	struct outline_run runs[] = { { FAKE_START_US, FAKE_START_US + HOUR_US, 0 },
				      { FAKE_START_US + 50 * HOUR_US, FAKE_START_US + 51 * HOUR_US,
					0 } };
	struct clock_setting setting = { .since_us = FAKE_START_US };
	const struct outline outline = { runs, 2, { .settings = &setting, .count = 1 }, true };

	assert_int_equal(seconds_to(&outline, "00:30"), 1800);
	assert_int_equal(seconds_to(&outline, "02:30"), 50 * 3600 + 1800);
	assert_true(find(&outline, "2026-01-02 12:00").between_runs);
}

TEST(junk_is_no_time)
{
	static const char *const junk[] = { "",
					    "90",
					    "25:00",
					    "03:61",
					    "03:12:",
					    "03:12x",
					    "03:12.5",
					    "+",
					    "-x",
					    "@",
					    "2026-02-30 03:12",
					    "2026-01-01",
					    "12/25 03:12",
					    "@99999999999999999999" };
	struct moment moment;

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		assert_false(moment_parse(&moment, junk[i]));
}

/* Exits come up to eight samples late, which is more than a stack is waited for. */
static void play_at_random(void)
{
	for (int64_t second = 1; second <= SECONDS; second++, fake_next_sample(fake)) {
		fake_machine(fake)->busy_ns = second * second * NS_PER_MS;
		fake_live(fake, 7, "old", 9000 + second * second, 10)->write_bytes = second * 512;
		if (second > 10 && second < 30)
			fake_live(fake, 100, "middle", second * 7, 5);
		if (second == 30)
			fake_exit(fake, 100, "middle", 333, 5, 0);
		for (int64_t i = 0; i < 3 && second > 10; i++) {
			struct row *exit = fake_exit(fake, 200 + 3 * second + i, "short", 1 + i, 1,
						     random_below(4) ? 0 : KILLED_BY(SIGSEGV));

			exit->time_us -= (int64_t)random_below(i ? US_PER_S : 8 * US_PER_S);
			exit->start_us = exit->time_us - 1000;
		}
	}
	fake->sample--;
	fake_mark(fake, ROW_END);
}

static struct report *report_of(int64_t since_us, int64_t until_us)
{
	fake->source.range = (struct time_range){ .since_us = since_us, .until_us = until_us };
	return fake_report(fake, NULL);
}

TEST(two_halves_add_up_to_the_whole)
{
	struct report *whole;

	fake->source.sample.measured |= HAS_STACKS | HAS_MACHINE;
	play_at_random();
	whole = report_of(0, 0);
	for (int round = 0; round < 200; round++) {
		int64_t cut_us =
			FAKE_START_US + 2 * US_PER_S + (int64_t)random_below(37 * US_PER_S);
		struct report *first, *second;

		cut_us = round % 2 ? cut_us : floor_to(cut_us, US_PER_S);
		first = report_of(0, cut_us);
		second = report_of(cut_us, 0);
#define ADDS_UP(member) assert_int_equal(first->member + second->member, whole->member)
		ADDS_UP(totals->groups.all.total[MEASURE_CPU]);
		ADDS_UP(totals->groups.all.total[MEASURE_WRITE]);
		ADDS_UP(totals->groups.all.exits);
		ADDS_UP(totals->groups.all.crashes);
		ADDS_UP(resources.machine->total[MACHINE_BUSY]);
		ADDS_UP(feed.coverage.samples);
		ADDS_UP(feed.coverage.recorded_us);
		assert_int_equal(group_in(second, "old")->processes, 1);
		assert_int_equal(MISSING_TIME & (first->problems | second->problems), 0);
		report_free(first);
		report_free(second);
	}
	report_free(whole);
}

TEST(a_loss_counts_only_for_a_range_that_it_may_be_in)
{
	static const struct {
		int64_t since, until, lost;
	} periods[] = { { 0, 18, 0 }, { 0, 19, 5 }, { 19, 0, 5 }, { 20, 0, 0 } };

	play_at_random();
	for (size_t i = 0; i < fake->count; i++)
		fake->rows[i].lost = fake->rows[i].sample >= 20 || i + 1 == fake->count ? 5 : 0;
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		int64_t half_past_us = FAKE_START_US + US_PER_S / 2;
		struct report *report = report_of(
			periods[i].since ? half_past_us + periods[i].since * US_PER_S : 0,
			periods[i].until ? half_past_us + periods[i].until * US_PER_S : 0);

		assert_int_equal(coverage_lost(report_coverage(report)), periods[i].lost);
		report_free(report);
	}
}

TEST(a_packed_row_comes_back_whole)
{
	for (int round = 0; round < 200; round++) {
		struct buffer packed = { 0 };
		struct row row, back;
		char text[40];

		random_text(text, sizeof(text));
		row_clear(&row);
		for (const struct column *column = columns; column < columns + column_count;
		     column++)
			if (random_below(2) && column->type == COLUMN_TEXT)
				*column_text(column, &row) = text;
			else if (random_below(2) && column->type != COLUMN_TEXT)
				*column_number(column, &row) = (INT64_MAX >> random_below(64)) - 2;
		row.derived.copied_signal = round % 2;
		row_pack(&packed, &row);
		assert_ptr_equal(row_unpack(&back, packed.data), packed.data + packed.length);
		for (const struct column *column = columns; column < columns + column_count;
		     column++)
			if (column->type == COLUMN_TEXT && *column_text(column, &row))
				assert_string_equal(*column_text(column, &back), text);
			else
				assert_int_equal(*column_number(column, &back),
						 *column_number(column, &row));
		assert_int_equal(back.derived.copied_signal, round % 2);
		buffer_free(&packed);
	}
}

TEST(keys_are_taken_one_by_one)
{
	static const int keys[] = { KEY_LEFT,  KEY_RIGHT, 'n',	     KEY_PAGE_UP,
				    KEY_OTHER, KEY_END,	  KEY_ESCAPE };
	const char *typed = "\033[D\033OCn\033[5~\033[1;5A\033[4~\033";

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		assert_int_equal(key_take(&typed), keys[i]);
	assert_string_equal(typed, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_time_is_in_the_zone_that_the_recording_had_then),
		CASE(a_time_within_a_run_hides_those_between_runs),
		CASE(junk_is_no_time),
		FIXTURE_CASE(two_halves_add_up_to_the_whole),
		FIXTURE_CASE(a_loss_counts_only_for_a_range_that_it_may_be_in),
		CASE(a_packed_row_comes_back_whole),
		CASE(keys_are_taken_one_by_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
