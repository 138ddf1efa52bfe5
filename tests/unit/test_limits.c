// SPDX-License-Identifier: MIT
/* Which limits are findings, whom they name, and which deaths they explain. */
#include <signal.h>

#include "capture.h"
#include "commands/report/print.h"
#include "fake.h"

#define UNIT "/system.slice/redis.service"

static struct fake *fake;
static int64_t throttled_us;

static int begin(void **state)
{
	fake = fake_new(FAKE_MEASURED | FAKE_ACTIVITY | HAS_RESOURCES | HAS_CGROUPS);
	throttled_us = 0;
	return 0;
}

static int finish(void **state)
{
	fake_free(fake);
	return 0;
}

static const char *text(void)
{
	struct report *report = fake_report(fake, NULL);

	report_text(report, UNKNOWN, capture_begin());
	report_free(report);
	return capture_end();
}

/* The machine's CPUs are all busy, and redis waits all the time. */
static void throttle(int seconds, int64_t percent)
{
	for (int i = 0; i < seconds; i++, fake_next_sample(fake)) {
		struct row *row;

		fake_machine(fake)->busy_ns = fake->sample * 2 * NS_PER_S;
		fake_live(fake, 2, "logger", fake->sample, 1)->cgroup = UNIT;
		fake_live(fake, 3, "cc1", fake->sample * 1900, 1);
		row = fake_live(fake, 4, "redis", fake->sample * 50, 1);
		row->cgroup = UNIT;
		row->wait_ns = fake->sample * NS_PER_S;
		row = fake_resource(fake, ROW_CGROUP, UNIT);
		row->quota_us = 50000;
		row->throttled_us = throttled_us += percent * US_PER_S / 100;
	}
}

TEST(a_quota_is_named_with_its_cost_and_its_waiting_is_not_the_machines)
{
	throttle(5, 0);
	throttle(20, 90);
	throttle(5, 0);
	assert_holds(text(), "redis (redis.service) lost 18 s to its unit's quota of 0.05 CPUs\n"
			     "    from 00:00:05 to 00:00:25; the cgroup is " UNIT "\n");
	assert_holds(text(), "CPU-bound*; cc1 used 55 s.\n");
}

TEST(a_little_throttling_is_no_finding_however_often_it_comes)
{
	throttle(60, 5);
	for (int i = 0; i < 10; i++) {
		throttle(1, 50);
		throttle(10, 0);
	}
	assert_lacks(text(), "Limits reached");
}

TEST(slowness_explains_a_kill_but_not_a_fault)
{
	struct row *row;

	throttle(5, 90);
	fake_machine(fake);
	fake_exit(fake, 2, "logger", 9, 1, KILLED_BY(SIGSEGV))->cgroup = UNIT;
	row = fake_exit(fake, 4, "redis", 300, 1, KILLED_BY(SIGABRT));
	row->cgroup = UNIT;
	row->killer_pid = 1;
	row->killer_comm = "systemd";
	assert_holds(text(),
		     "SIGABRT from systemd\n    at the time, it was held back by its unit's quota");
	assert_holds(text(), "logger (redis.service): SIGSEGV\n    PID");
}

static void kill_at(int64_t pid, int64_t limit_kb, const char *cgroup)
{
	struct row *row;

	fake_machine(fake);
	row = fake_exit(fake, pid, "etl.py", 10, 48, KILLED_BY(SIGKILL));
	row->cause = CAUSE_OOM;
	row->cgroup = cgroup;
	row->memory_max = limit_kb;
	row->name = known(limit_kb) ? cgroup : NULL;
	fake_next_sample(fake);
}

TEST(containers_that_are_killed_in_turn_are_told_of_once)
{
	for (int i = 0; i < 6; i++)
		kill_at(200 + i, 48 << 10, fake_text(fake, "/docker/%d%063d", i, 0));
	assert_holds(text(),
		     "etl.py (docker:*): 6 runs*killed by the OOM killer at a limit of 48.0 MB*"
		     "the limit is its container's; the machine had 1.0 GB free");
	assert_lacks(text(), "OOM kills");
	assert_lacks(text(), "Limits reached");
}

TEST(a_kill_for_the_whole_machine_is_kept_apart)
{
	kill_at(200, 48 << 10, UNIT);
	kill_at(201, UNKNOWN, UNIT);
	assert_holds(text(), "killed by the OOM killer\n    PID 201");
	assert_holds(text(), "at a limit of 48.0 MB\n    the limit is its unit's");
}

/* Each second the file system loses 10 MB, and two programs dirty so many. */
static void fill(int64_t postgres_mb, int64_t rival_mb)
{
	for (int64_t left = 5; left >= 0; left--, fake_next_sample(fake)) {
		struct row *row;

		fake_machine(fake);
		row = fake_resource(fake, ROW_FS, "/var");
		row->size_kb = 1 << 20;
		row->available_kb = left * 10 << 10;
		fake_live(fake, 2, "postgres", 0, 1)->write_bytes = fake->sample * postgres_mb
								    << 20;
		fake_live(fake, 3, "rival", 0, 1)->write_bytes = fake->sample * rival_mb << 20;
	}
}

TEST(a_full_disk_names_who_wrote_most)
{
	fill(9, 1);
	assert_holds(text(), "/var was full (1.0 GB) from 00:00:06; postgres wrote most\n");
}

TEST(it_names_nobody_for_a_small_share)
{
	fill(2, 1);
	assert_holds(text(), "/var was full (1.0 GB) from 00:00:06\n");
}

TEST(it_names_nobody_if_another_could_have_done_it_too)
{
	fill(10, 100);
	assert_holds(text(), "/var was full (1.0 GB) from 00:00:06\n");
}

TEST(the_oldest_limits_give_way_and_are_counted)
{
	for (int i = 0; i < MAX_LIMITS + 3; i++, fake_next_sample(fake)) {
		fake_machine(fake);
		fake_live(fake, 200 + i, fake_text(fake, "server%d", i), 0, 1)->open_files =
			FAKE_MAX_FILES;
	}
	assert_lacks(text(), "server2 was at");
	assert_holds(text(), "server3 was at*3 more findings were made than can be listed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(a_quota_is_named_with_its_cost_and_its_waiting_is_not_the_machines),
		FIXTURE_CASE(a_little_throttling_is_no_finding_however_often_it_comes),
		FIXTURE_CASE(slowness_explains_a_kill_but_not_a_fault),
		FIXTURE_CASE(containers_that_are_killed_in_turn_are_told_of_once),
		FIXTURE_CASE(a_kill_for_the_whole_machine_is_kept_apart),
		FIXTURE_CASE(a_full_disk_names_who_wrote_most),
		FIXTURE_CASE(it_names_nobody_for_a_small_share),
		FIXTURE_CASE(it_names_nobody_if_another_could_have_done_it_too),
		FIXTURE_CASE(the_oldest_limits_give_way_and_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
