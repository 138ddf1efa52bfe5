// SPDX-License-Identifier: MIT
/* What machine rows tell: what was scarce, the audit of CPU time, and leaks in the kernel. */
#include "capture.h"
#include "commands/export/trace.h"
#include "commands/report/print.h"
#include "fake.h"

#define GB (INT64_C(1) << 20)

/* What each second adds, in percent of one of the two CPUs or of the time. */
struct load {
	int64_t busy;
	int64_t iowait;
	int64_t steal;
	int64_t memory_pressure;
	int64_t io_pressure;
	int64_t used_percent;
	int64_t slab_kb;
	int64_t own_cpu;   /* cc1's */
	int64_t own_files; /* dd's */
	int64_t workers;   /* of 50 MB each */
	int64_t disk_busy; /* vda's */
	int64_t disk_mb;
	int64_t other_disk_mb;
};

static struct fake *fake;
static struct load sum;
static bool has_pressure;
static bool has_disks;
static int64_t dd_bytes;

static int begin(void **state)
{
	fake = fake_new(FAKE_MEASURED | FAKE_ACTIVITY);
	sum = (struct load){ 0 };
	has_pressure = true;
	has_disks = false;
	dd_bytes = 1 << 20;
	return 0;
}

static int finish(void **state)
{
	fake_free(fake);
	return 0;
}

static void add_disk(const char *name, int64_t busy, int64_t mb)
{
	struct row *disk = fake_resource(fake, ROW_DISK, name);

	disk->reads = disk->disk_read_bytes = disk->read_us = 0;
	disk->writes = mb * 10;
	disk->disk_write_bytes = mb << 20;
	disk->disk_busy_us = disk->write_us = busy * US_PER_TICK;
}

/* In each second cc1 waits for two, and dd writes a megabyte. */
static void run(int seconds, struct load load)
{
	for (int i = 0; i < seconds; i++, fake_next_sample(fake)) {
		struct row *cells = fake_machine(fake);
		struct row *cc1, *dd;

		cells->busy_ns = (sum.busy += load.busy) * NS_PER_TICK;
		cells->iowait_ns = (sum.iowait += load.iowait) * NS_PER_TICK;
		cells->steal_ns = (sum.steal += load.steal) * NS_PER_TICK;
		cells->mem_available = GB - GB * load.used_percent / 100;
		cells->slab_unreclaimable += sum.slab_kb += load.slab_kb;
		if (has_pressure) {
			cells->pressure_memory_us =
				(sum.memory_pressure += load.memory_pressure) * US_PER_TICK;
			cells->pressure_io_us = (sum.io_pressure += load.io_pressure) * US_PER_TICK;
		}
		if (has_disks) {
			add_disk("vda", sum.disk_busy += load.disk_busy,
				 sum.disk_mb += load.disk_mb);
			add_disk("vdb", 0, sum.other_disk_mb += load.other_disk_mb);
		}
		dd = fake_live(fake, 2, "dd", 0, 1);
		dd->write_bytes = fake->sample * dd_bytes;
		dd->open_files = sum.own_files += load.own_files;
		cc1 = fake_live(fake, 3, "cc1", (sum.own_cpu += load.own_cpu) * 10, 300);
		cc1->wait_ns = fake->sample * 2 * NS_PER_S;
		for (int worker = 0; worker < load.workers; worker++)
			fake_live(fake, 10 + worker, "worker", 0, 50);
	}
}

static const char *printed(void (*print)(const struct report *, int64_t, FILE *))
{
	struct report *report = fake_report(fake, NULL);

	print(report, UNKNOWN, capture_begin());
	report_free(report);
	return capture_end();
}

static const char *text(void)
{
	return printed(report_text);
}

static const struct load calm = { .busy = 20, .own_cpu = 19 };
static const struct load flat_out = { .busy = 200, .own_cpu = 195 };

TEST(busy_cpus_are_named_with_their_time_and_who_waited)
{
	run(10, calm);
	run(20, flat_out);
	run(10, calm);
	assert_holds(text(),
		     "\nCPU-bound from 00:00:10 to 00:00:30; cc1 used 39 s and waited 40 s.\n\n");
	assert_holds(printed(report_json),
		     "\"resource\":\"cpu\"*\"program\":\"cc1\"*\"seconds\":20.0");
}

TEST(a_pause_joins_two_periods_and_a_longer_one_parts_them)
{
	run(1, calm);
	run(5, flat_out);
	run(3, calm);
	run(5, flat_out);
	run(20, calm);
	run(4, flat_out);
	assert_holds(text(), "from 00:00:01 to 00:00:14*the longest of 2 stretches, 14 s in all");
}

TEST(spikes_are_no_shortage)
{
	for (int i = 0; i < 10; i++) {
		run(4, calm);
		run(1, flat_out);
	}
	run(10, (struct load){ .busy = 100, .own_cpu = 99 });
	assert_lacks(text(), " from 00:");
}

TEST(each_resource_is_told_from_the_others)
{
	run(11, (struct load){ .busy = 20, .iowait = 90, .io_pressure = 80 });
	run(8, (struct load){
		       .busy = 100, .memory_pressure = 40, .io_pressure = 80, .used_percent = 95 });
	run(6, (struct load){ .busy = 150, .steal = 50 });
	assert_holds(
		text(),
		"\nShort of memory from 00:00:11 to 00:00:19; 972.8 MB of 1.0 GB in use; tasks stalled 40% of the time; most of the load is not in the recording; cc1 held 300.0 MB.\n"
		"I/O-bound from 00:00:01 to 00:00:11; tasks stalled 80% of the time; dd dirtied 10.0 MB.\n"
		"Slowed by steal time from 00:00:19 to 00:00:25; the hypervisor took 25% of the CPUs' time; cc1 waited 12 s.\n\n");
}

TEST(two_resources_can_be_short_at_once)
{
	has_disks = true;
	run(11, (struct load){ .busy = 200,
			       .own_cpu = 195,
			       .io_pressure = 80,
			       .disk_busy = 95,
			       .disk_mb = 1 });
	assert_holds(text(), "CPU-bound from 00:00:01 to 00:00:11");
	assert_holds(
		text(),
		"I/O-bound from 00:00:01 to 00:00:11; tasks stalled 80% of the time; vda was 95% busy, read 0 kB and wrote 10.0 MB, at 95 ms an operation; dd dirtied 10.0 MB.");
}

TEST(load_from_outside_is_said_to_be_so)
{
	has_disks = true;
	run(11,
	    (struct load){
		    .busy = 200, .own_cpu = 5, .io_pressure = 80, .disk_busy = 95, .disk_mb = 50 });
	assert_holds(
		text(),
		"CPU-bound from 00:00:01 to 00:00:11; most of the load is not in the recording; cc1 waited 20 s.");
	assert_holds(text(), "an operation; most of the load is not in the recording.\n");
}

TEST(io_that_may_have_been_for_another_disk_is_no_evidence)
{
	has_disks = true;
	run(11,
	    (struct load){ .io_pressure = 80, .disk_busy = 95, .disk_mb = 1, .other_disk_mb = 1 });
	assert_holds(text(), "I/O-bound*vda was 95% busy*an operation.\n");
}

TEST(pressure_without_io_blames_nobody)
{
	dd_bytes = 4096;
	run(5, (struct load){ .io_pressure = 90 });
	assert_holds(text(), "I/O-bound*90% of the time.\n");
}

TEST(pressure_beside_idle_disks_is_no_shortage)
{
	has_disks = true;
	dd_bytes = 4096;
	run(5, (struct load){ .io_pressure = 90 });
	assert_lacks(text(), "I/O-bound");
}

TEST(many_small_processes_hold_more_than_one_large)
{
	run(5, (struct load){ .memory_pressure = 40, .used_percent = 95, .workers = 8 });
	assert_holds(text(), "Short of memory*; worker held 400.0 MB.");
}

TEST(without_pressure_iowait_and_available_memory_tell)
{
	has_pressure = false;
	run(11, (struct load){ .busy = 20, .iowait = 90 });
	run(8, (struct load){ .busy = 20, .iowait = 90, .used_percent = 95 });
	run(8, (struct load){ .busy = 20, .used_percent = 95 });
	assert_holds(text(),
		     "Short of memory from 00:00:11 to 00:00:19*\nI/O-bound*iowait was 45% of");
	assert_holds(printed(report_json), "\"pressure_io_seconds\": null");
}

TEST(a_cgroup_at_its_limit_is_not_the_machine)
{
	run(10, (struct load){ .busy = 50, .memory_pressure = 60, .used_percent = 10 });
	assert_lacks(text(), "Short of memory");
}

TEST(the_audit_says_what_is_left)
{
	run(11, flat_out);
	assert_holds(
		text(),
		"busy for 20 s, and all processes account for 20 s; that leaves 500 ms (2%) for the kernel's");
	assert_lacks(text(), "in no process's rows");
	run(10, (struct load){ .busy = 200, .own_cpu = 50 });
	assert_holds(
		text(),
		"16 s of the machine's CPU time is in no process's rows: record with --kthreads");
}

TEST(a_part_of_the_machine_gets_no_audit)
{
	const uint64_t whole = fake->source.sample.measured;

	run(10, (struct load){ .busy = 100 });
	for (uint64_t bit = ONLY_COMMAND; bit <= IN_PID_NAMESPACE; bit <<= 1) {
		fake->source.sample.measured = whole | bit;
		assert_lacks(text(), "The machine was busy");
		assert_lacks(text(), "in no process's rows");
		assert_holds(printed(report_json),
			     "\"busy_seconds\": 9.0*\"unattributed_seconds\": null");
	}
}

TEST(slab_that_keeps_growing_is_the_kernels_leak)
{
	run(10, (struct load){ .slab_kb = 2048 });
	assert_holds(text(), "Other leaks\n  The kernel: its unreclaimable slab grows by 2.0 MB/s");
	assert_holds(printed(report_json), "\"comm\":null*\"kind\":\"kernel\"*\"pid\":null");
	run(30, calm);
	assert_lacks(text(), "Other leaks");
}

TEST(slab_that_leaked_files_hold_is_their_owners)
{
	run(10, (struct load){ .slab_kb = 2048, .own_files = 1000 });
	assert_holds(text(), "dd: its open files grow by 1,000 a second");
	assert_lacks(text(), "The kernel:");
}

TEST(the_trace_has_the_machine_and_each_programs_waiting_and_io)
{
	const char *trace;

	run(3, (struct load){ .busy = 150, .io_pressure = 25 });
	assert_int_equal(trace_write(fake_source(fake), &(struct filter){ 0 }, capture_begin()), 0);
	trace = capture_end();
	assert_holds(trace, "\"name\":\"busy\"*{\"percent\":150.0}");
	assert_holds(trace, "\"name\":\"I/O pressure\"*{\"percent\":25.0}");
	assert_holds(trace, "\"name\":\"Wait of cc1\"*{\"percent\":200.0}");
	assert_holds(trace, "\"name\":\"Writes of dd\"*{\"kB/s\":1024}");
	assert_holds(trace, "\"wait_seconds\":4.0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(busy_cpus_are_named_with_their_time_and_who_waited),
		FIXTURE_CASE(a_pause_joins_two_periods_and_a_longer_one_parts_them),
		FIXTURE_CASE(spikes_are_no_shortage),
		FIXTURE_CASE(each_resource_is_told_from_the_others),
		FIXTURE_CASE(two_resources_can_be_short_at_once),
		FIXTURE_CASE(load_from_outside_is_said_to_be_so),
		FIXTURE_CASE(io_that_may_have_been_for_another_disk_is_no_evidence),
		FIXTURE_CASE(pressure_without_io_blames_nobody),
		FIXTURE_CASE(pressure_beside_idle_disks_is_no_shortage),
		FIXTURE_CASE(many_small_processes_hold_more_than_one_large),
		FIXTURE_CASE(without_pressure_iowait_and_available_memory_tell),
		FIXTURE_CASE(a_cgroup_at_its_limit_is_not_the_machine),
		FIXTURE_CASE(the_audit_says_what_is_left),
		FIXTURE_CASE(a_part_of_the_machine_gets_no_audit),
		FIXTURE_CASE(slab_that_keeps_growing_is_the_kernels_leak),
		FIXTURE_CASE(slab_that_leaked_files_hold_is_their_owners),
		FIXTURE_CASE(the_trace_has_the_machine_and_each_programs_waiting_and_io),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
