// SPDX-License-Identifier: MIT
/* The reader: time, the order of parts, and what it has to guess. */
#include <signal.h>

#include "capture.h"
#include "commands/report/print.h"
#include "fake_fixture.h"
#include "files.h"
#include "model/columns.h"

#define HOUR_S INT64_C(3600)
#define KEYS                                                                           \
	"Rss,Pss,Pss_Anon,Pss_File,Pss_Shmem,Shared_Clean,Shared_Dirty,Private_Clean," \
	"Private_Dirty,Referenced,Anonymous,LazyFree,AnonHugePages,ShmemPmdMapped,"    \
	"FilePmdMapped,Shared_Hugetlb,Private_Hugetlb,Swap,SwapPss,Locked"
#define HEADER "# Total_CPU_Time,CPU_Threads,PID,Comm," KEYS ",Total_Process_Time,Timestamp\n"

/* An RSS of 90 kB, a PSS of 70 and a USS of 50, as each kernel gives them. */
#define ON_4_19 "90,70,30,10,20,30,90,30,0,0,0,0,0,0,0,0"
#define ON_5_3 "90,70,30,40,0,30,10,20,30,90,30,0,0,0,0,0,0,0,0"
#define ON_5_4 "90,70,30,40,0,30,10,20,30,90,30,0,0,0,0,0,0,0,0,0"
#define ON_6_6 "90,70,30,30,40,0,30,10,20,30,90,30,0,0,0,0,0,0,0,0,0,0"
#define AT(second) ",2026-01-01 00:00:0" #second " +0000\n"

static struct files files;

static size_t format(int index)
{
	return index == 0 ? column_count : index == 1 ? FORMAT_1_COLUMNS : DEFAULT_COLUMNS;
}

/* Reads the files and forgets them. Gives the report as text and as JSON, or else the refusal. */
static const char *read_files(void)
{
	struct report *report = files_report(&files);
	FILE *out;

	files_free(&files);
	if (!report)
		return files_messages();
	out = capture_begin();
	report_text(report, UNKNOWN, out);
	report_json(report, UNKNOWN, out);
	files_free_report(report);
	return capture_end();
}

static const char *read_fake(size_t count)
{
	files_add(&files, fake, count, false);
	return read_files();
}

static const char *read_text(const char *text)
{
	files_add_text(&files, text);
	return read_files();
}

/* A process at half a CPU. Returns the index of the row that comes next. */
static size_t pass(int seconds)
{
	for (; seconds--; fake_next_sample(fake))
		fake_live(fake, 1, "init", 500 * fake->sample, 10);
	return fake->count;
}

static void crash_and_end(void)
{
	fake_live(fake, 1, "init", 500 * fake->sample, 10);
	fake_exit(fake, 200, "app", 1, 1, KILLED_BY(SIGABRT));
	fake_mark(fake, ROW_END);
}

TEST(a_time_is_in_the_zone_of_its_moment)
{
	size_t change = pass(5);

	pass(4);
	crash_and_end();
	files_set_clock(fake, 0, 0, 2 * HOUR_S);
	files_set_clock(fake, change, 0, HOUR_S);
	assert_holds(read_fake(column_count),
		     "PID 200 at 01:00:09*in 10 s, from 2026-01-01 02:00:00 +0200*is complete");
}

TEST(a_step_of_the_clock_is_noted_and_followed)
{
	size_t step = pass(5);

	pass(4);
	crash_and_end();
	for (int index = 0; index < 2; index++) {
		files_set_clock(fake, step, HOUR_S, 0);
		assert_holds(
			read_fake(format(index)),
			"PID 200 at 01:00:09*in 10 s*stepped forward by 60 min, from 00:00:05 to "
			"01:00:05*\"gaps\": 0*\"last_time\":1767229209.75");
		files_set_clock(fake, step, -HOUR_S, 0);
		assert_holds(read_fake(format(index)),
			     "PID 200 at 23:00:09*stepped back by 60 min");
	}
	assert_holds(read_fake(DEFAULT_COLUMNS), "in 9.0 s*stepped back by 60 min");
	files_set_clock(fake, step, HOUR_S, 0);
	assert_holds(read_fake(DEFAULT_COLUMNS), "in 9.0 s*stepped forward by 60 min");
}

TEST(a_clock_row_divides_the_exits_of_one_sample)
{
	size_t step = pass(2);

	fake_mark(fake, ROW_CLOCK)->time_us -= US_PER_S * 2 / 5;
	fake_exit(fake, 201, "early", 1, 1, KILLED_BY(SIGABRT))->time_us -= US_PER_S / 5;
	crash_and_end();
	files_set_clock(fake, step, HOUR_S, 0);
	fake->rows[step].timestamp = "2026-01-01 01:00:02 +0000";
	assert_holds(read_fake(column_count), "PID 200 at 01:00:02*PID 201 at 00:00:02");
}

TEST(a_step_shows_in_exit_rows_alone)
{
	size_t step = 0;

	for (int64_t pid = 200; pid < 204; pid++, fake_next_sample(fake)) {
		step = fake->count;
		fake_exit(fake, pid, "app", 1, 1, KILLED_BY(SIGABRT));
	}
	files_set_clock(fake, step, HOUR_S, 0);
	assert_holds(read_fake(FORMAT_1_COLUMNS), "PID 203 at 01:00:03");
}

TEST(a_stall_or_a_sleep_is_no_step)
{
	size_t stalled = pass(3), slept;

	pass(1);
	files_set_clock(fake, 0, 0, 0);
	fake->rows[stalled].time_us += 10 * US_PER_S;
	fake->sample += 100;
	slept = fake->count;
	crash_and_end();
	for (size_t i = slept; i < fake->count; i++)
		fake->rows[i].total_ticks -= 200 * 90;
	assert_lacks(read_fake(column_count), "stepped");
}

TEST(parts_keep_their_order_when_the_clock_is_set_back)
{
	size_t step = 0;

	for (int part = 0; part < 3; part++) {
		pass(3);
		step = part == 1 ? fake->count : step;
		fake_mark(fake, ROW_PART);
	}
	crash_and_end();
	files_set_clock(fake, step, -HOUR_S, 0);
	for (int index = 0; index < 3; index++)
		assert_holds(read_fake(format(index)),
			     "In all, 4.5 s*10 samples*from 2026-01-01 00:00:0[01]*stepped back");
	assert_holds(read_fake(column_count), "\"caveats\": \\[\n    \"The clock*true.\"\n  ]");
}

/* A second run of three samples and a crash, with its last sample in a part of its own. */
static void reboot(int64_t clock_s)
{
	size_t first;

	fake_mark(fake, ROW_END);
	fake->sample = 1;
	fake->process_rows = 0;
	first = fake->count;
	fake_mark(fake, ROW_START)->time_us -= US_PER_S;
	pass(2);
	fake_mark(fake, ROW_PART);
	crash_and_end();
	for (struct row *row = fake->rows + first; row < fake->rows + fake->count; row++) {
		row->time_us += clock_s * US_PER_S;
		row->start_us += known(row->start_us) ? clock_s * US_PER_S : 0;
		row->boot_id = row->boot_id ? "boot-b" : NULL;
	}
}

TEST(a_reboot_with_an_earlier_clock_comes_later)
{
	pass(10);
	fake->sample--;
	reboot(-HOUR_S);
	for (int index = 0; index < 3; index++)
		assert_holds(read_fake(format(index)),
			     "In all, 5.5 s*13 samples*from 2026-01-01 00:00:0[01]*2 runs");
	assert_holds(read_fake(column_count), "PID 200 at 23:00:02*in 13 s");
}

TEST(a_machine_whose_clock_always_starts_alike_is_not_sorted_rows)
{
	assert_holds(read_text(HEADER "100,1,1,init," ON_5_4
				      ",5" AT(1) "900,1,1,init," ON_5_4
						 ",9" AT(9) "110,1,1,init," ON_5_4 ",5" AT(1)),
		     "In all, 40 ms*3 samples*2 runs");
	assert_holds(read_text(HEADER "100,1,1,init," ON_5_4
				      ",5" AT(1) "900,1,1,init," ON_5_4
						 ",9" AT(9) "100,1,2,other," ON_5_4 ",5" AT(1)),
		     "line 4*were the rows sorted");
}

TEST(a_part_that_was_left_out_is_missed)
{
	for (int part = 0; part < 2; part++) {
		pass(6);
		fake_mark(fake, ROW_PART);
	}
	crash_and_end();
	for (int index = 0; index < 2; index++) {
		files_add(&files, fake, format(index), false);
		files.at[1].length = 0;
		assert_holds(read_files(), "7 samples*1 gap*Rows are missing");
		assert_holds(read_fake(format(index)), "13 samples*is complete");
	}
}

TEST(samples_without_rows_are_not_missing_rows)
{
	pass(2);
	fake->sample += 5;
	fake_mark(fake, ROW_PART);
	crash_and_end();
	assert_holds(read_fake(column_count), "8 samples*is complete");
}

TEST(format_1_shows_a_command_that_outlived_it)
{
	struct row *row = fake_live(fake, 100, "make", 0, 1);

	row->parent_comm = "gossip-bpf";
	fake_mark(fake, ROW_END);
	assert_holds(read_fake(FORMAT_1_COLUMNS), "ended before its command");
	fake->count--;
	fake_next_sample(fake);
	fake_exit(fake, 100, "make", 0, 1, 0);
	fake_mark(fake, ROW_END);
	assert_holds(read_fake(FORMAT_1_COLUMNS), "is complete");
}

TEST(format_1_shows_a_vfork_child)
{
	fake_live(fake, 100, "make", 0, 100);
	fake_live(fake, 101, "make", 0, 100)->peak_rss_kb = UNKNOWN;
	assert_holds(read_fake(FORMAT_1_COLUMNS), "total PSS peaked at 100.0 MB");
}

TEST(quick_samples_of_a_restarting_process_stay_apart)
{
	assert_holds(
		read_text(HEADER "100,2,7,w," ON_5_4 ",0" AT(1) "200,2,8,w," ON_5_4 ",0" AT(1)),
		"peaked at 70 kB*2 samples");
	assert_holds(read_text(HEADER "100,2,7,w," ON_5_4 ",0" AT(1) "104,2,8,w," ON_5_4 ",0" AT(
			     1) "104,2,7,w,90,,,,,,,,,,30,,,,,,,0,,,0.5000" AT(1)),
		     "peaked at 70 kB*2 samples");
	assert_holds(
		read_text(HEADER "100,2,7,w," ON_5_4 ",0" AT(1) "100,2,7,w," ON_5_4 ",0" AT(1)),
		"peaked at 70 kB*2 samples");
}

TEST(a_slow_sample_of_the_original_stays_whole)
{
	assert_holds(
		read_text(HEADER "100,2,7,w," ON_5_4 ",0" AT(1) "104,2,8,w," ON_5_4 ",0" AT(1)),
		"peaked at 140 kB*1 sample ");
	assert_holds(read_text(HEADER "100,2,7,w," ON_6_6 ",0" AT(1) "200,2,8,w," ON_6_6 ",0" AT(
			     1) "300,2,9,w," ON_6_6 ",0" AT(2)),
		     "peaked at 210 kB*1 sample ");
}

TEST(the_original_is_read_from_any_kernel_and_version)
{
	static const char *const kernels[] = { ON_4_19, ON_5_3, ON_5_4, ON_6_6 };

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		const char *memory = kernels[i];

		assert_holds(read_text(fake_text(fake, HEADER "100,2,7,a,b,c,%s,3" AT(1), memory)),
			     "\"a,b,c\"*\"peak_rss_kb\":90,\"peak_pss_kb\":70,\"peak_uss_kb\":50");
		assert_holds(read_text(fake_text(fake,
						 "# PID,Comm," KEYS ",Timestamp\n7,w,%s" AT(
							 1) "8,x\ny,%s" AT(1) "7,w,%s" AT(2),
						 memory, memory, memory)),
			     "CPU time was not recorded; total PSS peaked at 140 kB*2 samples*"
			     "\"cpu_seconds\":null*\"peak_uss_kb\":50");
	}
}

TEST(the_originals_ticks_overflow)
{
	assert_holds(read_text(HEADER "2147483600,2,7,w," ON_6_6
				      ",10" AT(1) "-2147483496,2,7,w," ON_6_6 ",20" AT(2)),
		     "In all, 100 ms*2 samples in 1.0 s*\"gaps\": 0");
	assert_holds(
		read_text(HEADER "-100,2,7,w," ON_6_6 ",10" AT(1) "100,2,7,w," ON_6_6 ",20" AT(2)),
		"In all, 100 ms*2 samples in 1.0 s*\"gaps\": 0");
}

TEST(an_exponent_is_read_if_no_digit_is_lost)
{
	static const struct {
		const char *cell;
		const char *expected;
	} cases[] = {
		{ "1.2e-03", "0.000012000" },	 { "1e-04", "0.000001000" },
		{ "1.2345E+2", "1.234500000" },	 { "1.199999999999999895e-03", "0.000012000" },
		{ "1.2E+11", "all its digits" }, { "1.2e-05", "all its digits" },
		{ "1e", "all its digits" },	 { "0x1e", "all its digits" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_holds(read_text(fake_text(
				     fake,
				     HEADER "100,2,7,w," ON_5_4 ",0" AT(
					     1) "300,2,8,w,90,,,,,,,,,,30,,,,,,,0,,,%s" AT(2),
				     cases[i].cell)),
			     cases[i].expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(a_time_is_in_the_zone_of_its_moment),
		FIXTURE_CASE(a_step_of_the_clock_is_noted_and_followed),
		FIXTURE_CASE(a_clock_row_divides_the_exits_of_one_sample),
		FIXTURE_CASE(a_step_shows_in_exit_rows_alone),
		FIXTURE_CASE(a_stall_or_a_sleep_is_no_step),
		FIXTURE_CASE(parts_keep_their_order_when_the_clock_is_set_back),
		FIXTURE_CASE(a_reboot_with_an_earlier_clock_comes_later),
		FIXTURE_CASE(a_machine_whose_clock_always_starts_alike_is_not_sorted_rows),
		FIXTURE_CASE(a_part_that_was_left_out_is_missed),
		FIXTURE_CASE(samples_without_rows_are_not_missing_rows),
		FIXTURE_CASE(format_1_shows_a_command_that_outlived_it),
		FIXTURE_CASE(format_1_shows_a_vfork_child),
		FIXTURE_CASE(quick_samples_of_a_restarting_process_stay_apart),
		FIXTURE_CASE(a_slow_sample_of_the_original_stays_whole),
		FIXTURE_CASE(the_original_is_read_from_any_kernel_and_version),
		FIXTURE_CASE(the_originals_ticks_overflow),
		FIXTURE_CASE(an_exponent_is_read_if_no_digit_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
