// SPDX-License-Identifier: MIT
/* The holes between runs, and what a reboot does to a loop. */
#include "unit.h"

#include "files.h"
#include "model/columns.h"

static void add_loop(struct fake *fake, int64_t first_pid)
{
	for (int64_t run = 0; run < 6; run++) {
		fake_next_sample(fake);
		fake_machine(fake);
		fake_live(fake, 1, "init", 0, 1)->state = "S";
		fake_exit(fake, first_pid + run, "service", 0, 1, 1);
	}
}

static struct report *read_back(struct fake *fake)
{
	struct files files = { 0 };
	struct report *report;

	files_add(&files, fake, column_count, false);
	report = files_report(&files);
	files_free(&files);
	fake_free(fake);
	return report;
}

TEST(each_hole_says_how_the_run_before_it_ended)
{
	static const struct {
		const char *boot_id;
		bool ends;
		enum hole_kind kind;
	} restarts[] = {
		{ NULL, true, HOLE_STOPPED },
		{ NULL, false, HOLE_CUT_OFF },
		{ "boot-b", true, HOLE_REBOOT },
		{ "boot-c", false, HOLE_REBOOT },
	};
	struct fake *fake = fake_new(FAKE_MEASURED | FAKE_ACTIVITY);
	const struct downtime *downtime;
	struct report *report;

	for (size_t i = 0; i < ARRAY_SIZE(restarts); i++) {
		add_loop(fake, 100 + 10 * (int64_t)i);
		fake_restart(fake, restarts[i].ends, restarts[i].boot_id);
	}
	add_loop(fake, 200);
	fake_mark(fake, ROW_END);
	report = read_back(fake);
	downtime = &report->findings.downtime;
	assert_int_equal(downtime->count, ARRAY_SIZE(restarts));
	for (size_t i = 0; i < ARRAY_SIZE(restarts); i++) {
		assert_int_equal(downtime->holes[i].kind, restarts[i].kind);
		assert_int_equal(downtime->holes[i].abrupt, !restarts[i].ends);
		assert_int_equal(downtime->holes[i].from_us,
				 FAKE_START_US + (7 + 6 * (int64_t)i) * US_PER_S);
	}

	/* One loop for each of the three boots, and only the last goes on. */
	assert_int_equal(report->findings.loops.count, 3);
	for (size_t i = 0; i < 3; i++) {
		const struct crash_loop *loop = &report->findings.loops.at[i];

		assert_int_equal(streak_period_us(&loop->streak), US_PER_S);
		assert_int_equal(loop->still_going,
				 loop->streak.last_death_us > FAKE_START_US + 30 * US_PER_S);
	}
	files_free_report(report);
}

TEST(a_run_that_breaks_off_shows_what_ran_last_and_the_last_reports)
{
	struct fake *fake = fake_new(FAKE_SUITE);
	const struct last_moments *last;
	struct report *report;

	fake_machine(fake);
	for (int64_t pid = 1; pid < 20; pid++)
		fake_live(fake, pid, pid == 9 ? "stuck" : "daemon", 0, 1)->state =
			pid == 9 ? "D" : "S";
	fake_live(fake, 300, "test_oops", 0, 1)->state = "S";
	fake_live(fake, 301, "gossip-bpf", 0, 1)->state = "R";
	fake_exit(fake, 299, "test_fine", 0, 1, 0);
	fake_next_sample(fake);
	fake_machine(fake);
	for (int i = 0; i < 5; i++)
		fake_kernel(fake, fake_text(fake, "WARNING in f%d", i), 300, "test_oops");
	report = read_back(fake);

	assert_int_equal(report->findings.downtime.count, 1);
	assert_false(downtime_has_hole(&report->findings.downtime));
	last = &report->findings.downtime.holes->last;
	assert_string_equal(last->running[0].name, "stuck");
	assert_string_equal(last->running[1].name, "test_oops");
	assert_string_equal(last->exits->name, "test_fine");
	assert_string_equal(last->reports[LAST_EVENTS - 1].name, "WARNING in f4: test_oops");
	files_free_report(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_hole_says_how_the_run_before_it_ended),
		CASE(a_run_that_breaks_off_shows_what_ran_last_and_the_last_reports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
