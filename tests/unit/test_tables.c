// SPDX-License-Identifier: MIT
/* The process table and the group table, as a report sees them. */
#include <signal.h>

#include "fake.h"
#include "model/columns.h"
#include "unit.h"

static struct fake *fake;
static struct report *report;

static int64_t cpu_ms(const char *name)
{
	return group_in(report, name)->total[MEASURE_CPU] / NS_PER_MS;
}

static int64_t peak_mb(const char *name, enum measure_id id)
{
	return (name ? group_in(report, name) : &report->totals->groups.all)->total[id] >> 10;
}

/* As in the default format. */
static void forget_start_times(void)
{
	for (size_t i = 0; i < fake->count; i++)
		fake->rows[i].start_us = UNKNOWN;
	memmove(fake->rows, fake->rows + 1, --fake->count * sizeof(*fake->rows));
}

TEST(each_measure_names_number_columns)
{
	for_each_measure (id) {
		size_t found = 0;

		for (const struct column *column = columns; column < columns + column_count;
		     column++)
			found += column->offset == measures[id].column &&
				 column->type == COLUMN_INTEGER;
		assert_int_equal(found, 1);
		assert_true(measures[id].name && measures[id].key && measures[id].title);
		assert_true(!measures[id].metric == !measures[id].help);
		/* Prometheus tells a counter by its name. */
		if (measures[id].metric)
			assert_true(!strstr(measures[id].metric, "_total") ==
				    !measure_is_counter(id));
	}
}

TEST(only_use_during_the_run_counts)
{
	fake_live(fake, 7, "old", 5000, 10)->peak_rss_kb = 900 << 10;
	fake_live(fake, 100, "new", 30, 10);
	fake_next_sample(fake);
	fake_live(fake, 7, "old", 5100, 20)->peak_rss_kb = 900 << 10;
	fake_exit(fake, 100, "new", 70, 10, 0)->peak_rss_kb = 80 << 10;
	report = fake_report(fake, NULL);
	assert_int_equal(cpu_ms("old"), 100);
	assert_int_equal(cpu_ms("new"), 70);
	assert_int_equal(peak_mb("old", MEASURE_RSS), 20);
	assert_int_equal(peak_mb("new", MEASURE_RSS), 80);
	assert_int_equal(peak_mb("new", MEASURE_PSS), 10);
}

TEST(a_group_peaks_with_its_processes_together)
{
	fake_live(fake, 100, "web", 0, 10);
	fake_live(fake, 101, "web", 0, 30);
	fake_next_sample(fake);
	fake_live(fake, 100, "web", 0, 35);
	fake_live(fake, 102, "db", 0, 20);
	report = fake_report(fake, NULL);
	assert_int_equal(peak_mb("web", MEASURE_USS), 40);
	assert_int_equal(peak_mb(NULL, MEASURE_PSS), 55);
	assert_int_equal(report->peak_pss_us, FAKE_START_US + 2 * US_PER_S);
	assert_int_equal(group_in(report, "web")->processes, 2);
}

TEST(user_and_system_add_up_even_if_one_falls)
{
	struct row *row;

	fake_live(fake, 100, "app", 100, 1);
	fake_next_sample(fake);
	row = fake_exit(fake, 100, "app", 110, 1, 0);
	row->user_ns = 50 * NS_PER_MS;
	row->system_ns = 60 * NS_PER_MS;
	report = fake_report(fake, NULL);
	assert_int_equal(group_in(report, "app")->total[MEASURE_USER], 75 * NS_PER_MS);
	assert_int_equal(group_in(report, "app")->total[MEASURE_SYSTEM], 35 * NS_PER_MS);
}

TEST(one_address_space_counts_once)
{
	fake_live(fake, 100, "parent", 0, 100);
	fake_live(fake, 101, "parent", 0, 100)->memory_owner = 100;
	fake_live(fake, 102, "renamed", 0, 100)->memory_owner = 100;
	report = fake_report(fake, NULL);
	assert_int_equal(peak_mb(NULL, MEASURE_PSS), 100);
	assert_int_equal(peak_mb("parent", MEASURE_RSS), 100);
	assert_int_equal(peak_mb("renamed", MEASURE_PSS), 100);
}

static void go_without_rows_for_a_minute(void)
{
	fake_live(fake, 7, "init", 0, 1);
	fake_next_sample(fake);
	fake_live(fake, 100, "slow", 400, 1);
	for (int i = 0; i < 60; i++) {
		fake_next_sample(fake);
		fake_live(fake, 7, "init", 0, 1);
	}
}

TEST(a_process_that_comes_back_counts_once)
{
	go_without_rows_for_a_minute();
	fake_exit(fake, 100, "slow", 500, 1, 0);
	for (int round = 0; round < 2; round++) {
		report_free(report);
		report = fake_report(fake, NULL);
		assert_int_equal(cpu_ms("slow"), 500);
		assert_int_equal(group_in(report, "slow")->processes, 1);
		forget_start_times();
	}
}

TEST(without_start_times_another_name_is_another_process)
{
	go_without_rows_for_a_minute();
	fake_live(fake, 100, "other", 500, 1);
	forget_start_times();
	report = fake_report(fake, NULL);
	assert_int_equal(cpu_ms("other"), 500);
}

TEST(a_process_that_was_forgotten_is_said)
{
	for (int64_t pid = 100; pid <= 100 + MAX_IDLE_ENTITIES; pid++)
		fake_live(fake, pid, "many", 10, 1);
	for (int i = 0; i < 60; i++) {
		fake_next_sample(fake);
		fake_live(fake, 7, "init", 0, 1);
	}
	fake_live(fake, 100, "many", 20, 1);
	report = fake_report(fake, NULL);
	assert_int_equal(cpu_ms("many"), 10 * (MAX_IDLE_ENTITIES + 1));
	assert_true(report->problems & TOO_MANY_PROCESSES);
}

TEST(a_reused_pid_carries_nothing_over)
{
	fake_live(fake, 7, "first", 5000, 1);
	fake_next_sample(fake);
	fake_live(fake, 7, "first", 5100, 1);
	fake_next_sample(fake);
	fake_live(fake, 7, "second", 30, 1);
	fake_exit(fake, 7, "first", 5150, 1, 0);
	fake_next_sample(fake);
	fake_exit(fake, 7, "second", 70, 1, 0);
	fake_exit(fake, 7, "third", 9, 1, 0);
	forget_start_times();
	report = fake_report(fake, NULL);
	assert_int_equal(cpu_ms("first"), 150);
	assert_int_equal(cpu_ms("second"), 70);
	assert_int_equal(cpu_ms("third"), 9);
	assert_int_equal(group_in(report, "first")->processes, 1);
}

static const char *names[] = { "app", "sh", "make", "worker" };

/*
 * Processes that come, grow, call exec, go without rows and end; some under a shell that
 * ends too.
 */
static void play_at_random(void)
{
	struct {
		int64_t pid, cpu_ms, mb;
		const char *comm;
	} procs[6] = { 0 };
	int64_t next_pid = 97;

	for (int sample = 0; sample < 80; sample++, fake_next_sample(fake)) {
		for (size_t i = 0; i < ARRAY_SIZE(procs); i++) {
			if (!procs[i].pid)
				procs[i].pid = next_pid++;
			if (!procs[i].comm || !random_below(30))
				procs[i].comm = names[random_below(ARRAY_SIZE(names))];
			procs[i].cpu_ms += 10 * (int64_t)random_below(50);
			procs[i].mb += (int64_t)random_below(3);
			if (!random_below(40)) {
				fake_exit(fake, procs[i].pid, procs[i].comm, procs[i].cpu_ms, 1, 0);
				memset(&procs[i], 0, sizeof(procs[i]));
			} else if (i || sample % 60 < 10) {
				fake_live(fake, procs[i].pid, procs[i].comm, procs[i].cpu_ms,
					  procs[i].mb);
			}
		}
		fake_exit(fake, next_pid + 1, "app", 1, 1, KILLED_BY(SIGSEGV))->ppid = next_pid;
		fake_exit(fake, next_pid, "sh", 1, 1, 128 + SIGSEGV);
		next_pid += 2;
	}
}

static void assert_same_findings(const struct report *filtered, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < report->findings.count; i++) {
		const struct finding *finding = &report->findings.at[i], *other;

		if (strcmp(finding->identity.comm, name) != 0)
			continue;
		assert_true(count < filtered->findings.count);
		other = &filtered->findings.at[count++];
		assert_int_equal(other->kind, finding->kind);
		if (finding->kind == FINDING_LOOP)
			assert_int_equal(other->loop->streak.lives, finding->loop->streak.lives);
	}
	assert_int_equal(filtered->findings.count, count);
}

TEST(filters_commute_with_totals_and_findings)
{
	for (int round = 0; round < 20; round++) {
		report_free(report);
		fake_free(fake);
		fake = fake_new(FAKE_MEASURED);
		play_at_random();
		if (round % 2)
			forget_start_times();
		report = fake_report(fake, NULL);
		assert_true(round % 2 || report->findings.loops.count);
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			const struct filter filter = { .comms = { &names[i], 1 } };
			struct report *filtered = fake_report(fake, &filter);
			const struct group *all = group_in(report, names[i]);
			const struct group *one = group_in(filtered, names[i]);

			assert_int_equal(filtered->totals->count, 1);
			assert_memory_equal(one->total, all->total, sizeof(one->total));
			assert_memory_equal(filtered->totals->groups.all.total, all->total,
					    sizeof(one->total));
			assert_int_equal(one->processes, all->processes);
			assert_int_equal(one->crashes, all->crashes);
			assert_same_findings(filtered, names[i]);
			report_free(filtered);
		}
	}
}

static int begin(void **state)
{
	fake = fake_new(FAKE_MEASURED);
	report = NULL;
	return 0;
}

static int finish(void **state)
{
	report_free(report);
	fake_free(fake);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(each_measure_names_number_columns),
		FIXTURE_CASE(only_use_during_the_run_counts),
		FIXTURE_CASE(a_group_peaks_with_its_processes_together),
		FIXTURE_CASE(user_and_system_add_up_even_if_one_falls),
		FIXTURE_CASE(one_address_space_counts_once),
		FIXTURE_CASE(a_process_that_comes_back_counts_once),
		FIXTURE_CASE(without_start_times_another_name_is_another_process),
		FIXTURE_CASE(a_process_that_was_forgotten_is_said),
		FIXTURE_CASE(a_reused_pid_carries_nothing_over),
		FIXTURE_CASE(filters_commute_with_totals_and_findings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
