// SPDX-License-Identifier: MIT
/*
 * Writes a long recording in a short time, through the recorder's own writer: a sample a second
 * from 2026-03-01 00:00:00 UTC. A tenth of the processes are busy, and `leaker` grows. Five
 * compilers live and die each second, `flaky` runs every 100 s and aborts every 1,000, and for ten
 * minutes from a third of the way `thumbd` is in a crash loop.
 *
 * With "eventful", the kernel warns at an eighth, the clock is set an hour ahead at a quarter, a
 * new run without stacks begins at the half, and summer time ends at three quarters.
 *
 * Usage: synthetic FILE SECONDS PROCESSES [default|eventful|changed|eventful,changed]
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/number.h"
#include "csv/write/output.h"
#include "model/measured.h"
#include "model/wall_clock.h"

#define START_S INT64_C(1772323200)
#define PHASE_US 250000
#define CPUS 8
#define FIRST_PID 100
#define MEASURED                                                                             \
	(HAS_LIVE | HAS_EXITS | HAS_CAUSES | HAS_TIMES | HAS_CPU | HAS_CPU_SPLIT | HAS_RSS | \
	 HAS_PEAKS | HAS_PSS | HAS_SHARING | HAS_IO | HAS_WAIT | HAS_SWITCHES | HAS_FILES |  \
	 HAS_ZOMBIES | HAS_MACHINE | HAS_HANGS | HAS_TAINT | HAS_KERNEL_LOG)

struct process {
	char name[16];
	char cgroup[48];
	int64_t runtime_ns;
	int64_t write_bytes;
	int64_t peak_kb;
};

static struct output *output;
static int64_t second, run_began, next_pid = 10000, kernel_reports, busy_ns;
static int64_t step_s, zone_s, run_step_s; /* a run's Time has the steps from before it */
static bool stacks = true;

static int64_t below(int64_t limit)
{
	static uint64_t state = 1;

	state = state * UINT64_C(6364136223846793005) + 1;
	return (int64_t)(state >> 33) % limit;
}

static struct row row_of(enum row_kind event)
{
	static char stamp[32];
	static time_t stamped;
	time_t local = START_S + second + step_s + zone_s;
	struct row row;
	struct tm parts;

	if (local != stamped && gmtime_r(&local, &parts)) {
		parts.tm_gmtoff = zone_s;
		strftime(stamp, sizeof(stamp), TIMESTAMP_FORMAT, &parts);
		stamped = local;
	}
	row_clear(&row);
	row.kind = event;
	row.timestamp = stamp;
	row.total_ticks = (second + 1000) * 100 * CPUS;
	row.cpus = CPUS;
	row.time_us = (START_S + second + run_step_s) * US_PER_S + PHASE_US;
	row.lost = 0;
	if (row_is_of_sample(&row))
		row.sample = second - run_began + 1;
	return row;
}

static void put(const struct row *row)
{
	if (output_row(output, row))
		exit(EXIT_FAILURE);
}

static void put_mark(enum row_kind event)
{
	struct row row = row_of(event);

	row.time_us += event == ROW_END ? 50000 : -50000;
	row.kernel = "6.12.0";
	row.host = "synthetic";
	row.boot_id = "00000000-0000-4000-8000-000000000001";
	row.taint = 0;
	if (event == ROW_START)
		row.measured = (int64_t)(MEASURED | (stacks ? HAS_STACKS : 0));
	if (event == ROW_END) {
		row.end_reason = END_INTERRUPT;
		row.kernel_reports = kernel_reports;
		row.skipped_hooks = row.log_lost = 0;
	}
	put(&row);
}

static struct row process_row(enum row_kind event, int64_t pid, const char *name,
			      int64_t runtime_ns, int64_t kb)
{
	struct row row = row_of(event);

	row.pid = pid;
	row.comm = row.program = name;
	row.ppid = 1;
	row.parent_comm = "systemd";
	row.uid = 0;
	row.exe = "/usr/bin/synthetic";
	row.runtime_ns = runtime_ns;
	row.process_time_us = runtime_ns / NS_PER_US;
	row.system_ns = runtime_ns / 4;
	row.user_ns = runtime_ns - row.system_ns;
	row.wait_ns = runtime_ns / 20;
	row.voluntary_switches = runtime_ns / 700001;
	row.involuntary_switches = runtime_ns / 9000011;
	row.minor_faults = kb / 4;
	row.major_faults = row.read_bytes = row.write_bytes = row.memory.swap = 0;
	row.memory.rss = row.peak_rss_kb = kb + 1500;
	row.memory.anonymous = kb;
	row.vss_kb = 3 * kb + 9000;
	row.open_files = 3 + pid % 40;
	return row;
}

static void put_live(struct process *process, int64_t index)
{
	int64_t used_ns = index % 10 == 1 ? below(100 * NS_PER_MS) : 0;
	int64_t kb = 500 + index * 7919 % 90000 + (used_ns ? below(400) : 0);
	struct row row;

	if (!index)
		kb = 2000 + second / 2;
	busy_ns += used_ns;
	process->runtime_ns += used_ns;
	process->write_bytes += used_ns ? below(16) * 4096 : 0;
	row = process_row(ROW_LIVE, FIRST_PID + index, process->name, process->runtime_ns, kb);
	row.time_us += 20 * index + below(20);
	row.start_us = (START_S - 900 + run_step_s) * US_PER_S + index * 1000;
	row.cgroup = process->cgroup;
	row.peak_rss_kb = process->peak_kb = MAX(process->peak_kb, row.peak_rss_kb);
	row.state = "S";
	row.threads = 1;
	row.age_us = row.zombies = 0;
	row.write_bytes = process->write_bytes;
	row.memory = (struct rollup){ .rss = kb + 1500,
				      .pss = kb + 30,
				      .pss_anon = kb,
				      .pss_file = 30,
				      .pss_dirty = kb,
				      .shared_clean = 1500,
				      .private_dirty = kb,
				      .referenced = kb + 1500,
				      .anonymous = kb };
	put(&row);
}

/* It died so many milliseconds before the sample. */
static void put_exit(const char *name, const char *cgroup, int64_t ago_ms, int64_t signal)
{
	int64_t life_us = 20000 + below(80000);
	struct row row =
		process_row(ROW_EXIT, next_pid++, name, life_us * 900, 1000 + below(40000));

	busy_ns += row.runtime_ns;
	row.time_us -= ago_ms * 1000;
	row.start_us = row.time_us - life_us;
	row.cgroup = cgroup;
	row.parent_program = row.parent_comm;
	row.first_ppid = row.ppid;
	row.execs = 1;
	row.cause = signal == SIGSEGV ? CAUSE_FAULT : signal ? CAUSE_SIGNAL : CAUSE_EXIT;
	*(signal ? &row.signal : &row.exit_code) = signal;
	if (signal && stacks)
		row.stack =
			"parse_header (image+0x11a9) header.c:41 | main (image+0x1300) main.c:9";
	put(&row);
}

static void put_machine(void)
{
	struct row row = row_of(ROW_MACHINE);

	row.busy_ns = busy_ns;
	row.forks = next_pid;
	row.mem_total = 64 << 20;
	row.mem_available = (30 << 20) - second / 2 - below(9000);
	row.slab_unreclaimable = 200000;
	row.pressure_cpu_us = busy_ns / 100000;
	row.iowait_ns = row.steal_ns = row.swap_used = 0;
	row.pressure_memory_us = row.pressure_io_us = 0;
	put(&row);
}

static void put_sample(struct process *processes, int64_t count, int64_t seconds)
{
	for (int64_t i = 0; i < count; i++)
		put_live(&processes[i], i);
	for (int64_t i = 5; i && second > run_began; i--)
		put_exit("cc1", "/system.slice/build.service", 150 * i, 0);
	if (second > seconds / 3 && second <= seconds / 3 + 600 && second > run_began)
		put_exit("thumbd", "/system.slice/thumbd.service", 100, SIGSEGV);
	if (second % 100 == 77)
		put_exit("flaky", "/system.slice/cron.service", 50,
			 second % 1000 == 777 ? SIGABRT : 0);
}

static void put_events_before(int64_t seconds)
{
	if (second == seconds / 4) {
		step_s = 3600;
		put_mark(ROW_CLOCK);
	}
	if (second == seconds / 2) {
		run_began = second;
		run_step_s = step_s;
		kernel_reports = 0;
		stacks = false;
		put_mark(ROW_START);
	}
	if (second == seconds * 3 / 4)
		zone_s = 0;
}

static void put_warning(void)
{
	struct row row = row_of(ROW_KERNEL);

	row.time_us -= 1000;
	row.message = "WARNING in synthetic_probe";
	row.taint = 0;
	kernel_reports++;
	put(&row);
}

static void put_all(int64_t seconds, int64_t count, bool eventful)
{
	struct process *processes = xcalloc((size_t)count, sizeof(*processes));

	for (int i = 0; i < count; i++) {
		snprintf(processes[i].name, sizeof(processes->name), i ? "daemon%d" : "leaker",
			 i % 251);
		snprintf(processes[i].cgroup, sizeof(processes->cgroup),
			 "/system.slice/unit%d.service", i % 251 / 3);
	}
	put_mark(ROW_START);
	for (; second < seconds; second++) {
		if (eventful)
			put_events_before(seconds);
		put_machine();
		if (eventful && second == seconds / 8)
			put_warning();
		put_sample(processes, count, seconds);
		if (second == seconds - 1 || (eventful && second == seconds / 2 - 1))
			put_mark(ROW_END);
		if (output_end_sample(output, 0))
			exit(EXIT_FAILURE);
	}
	free(processes);
}

int main(int argc, char **argv)
{
	const char *kind = argc > 4 ? argv[4] : "";
	struct output_config config = { .extended = strcmp(kind, "default") != 0 };
	bool eventful = strstr(kind, "eventful");

	if (argc < 4 || number_parse(argv[2], 0) < 1 || number_parse(argv[3], 0) < 1) {
		fputs("Usage: synthetic FILE SECONDS PROCESSES [default|eventful|changed|eventful,changed]\n",
		      stderr);
		return EXIT_FAILURE;
	}
	config.path = argv[1];
	config.rows = strstr(kind, "changed") ? ROWS_CHANGED : ROWS_ALL;
	zone_s = eventful ? 3600 : 0;
	if (output_open(&output, &config) || output_begin(output))
		return EXIT_FAILURE;
	put_all(number_parse(argv[2], 0), number_parse(argv[3], 0), eventful);
	return output_close(output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
