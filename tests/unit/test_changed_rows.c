// SPDX-License-Identifier: MIT
/* A reader says the same of a file of changed rows as of one with all rows. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture.h"
#include "commands/diff/changes.h"
#include "commands/report/print.h"
#include "csv/read/replay.h"
#include "csv/write/row_file.h"
#include "files.h"

#define MACHINES 40
#define SLOTS 24
#define MEASURED (FAKE_MEASURED | FAKE_ACTIVITY | HAS_RESOURCES | HAS_CGROUPS | HAS_KERNEL_LOG)

static const char *const programs[] = { "db", "web", "cron", "sh", "worker" };
static const char *const cgroups[] = { "/a.service", "/b.service", NULL };

struct process {
	int64_t pid; /* 0 for a free slot */
	int64_t ppid;
	int64_t cpu_ms;
	int64_t mb;
	int64_t files;
	const char *program;
	const char *cgroup;
	size_t wakes_one_in;
	bool leaks;
	bool is_hidden; /* as by a filter: it has no row, and no exit row */
};

struct machine {
	struct fake *fake;
	struct process processes[SLOTS];
	int64_t next_pid;
	int64_t stalled_us;
	int64_t throttled_us;
};

static bool one_in(size_t count)
{
	return !random_below(count);
}

static void start(struct machine *machine, struct process *process)
{
	int64_t first_pid = machine->processes->pid;

	*process = (struct process){ .pid = machine->next_pid++,
				     .ppid = first_pid && !one_in(3) ? first_pid : 1,
				     .mb = 1 + (int64_t)random_below(90),
				     .files = one_in(15) ? FAKE_MAX_FILES : 3,
				     .program = programs[random_below(ARRAY_SIZE(programs))],
				     .cgroup = cgroups[random_below(ARRAY_SIZE(cgroups))],
				     .wakes_one_in = (size_t)1 << random_below(8),
				     .leaks = one_in(4) };
}

static void describe(struct row *row, const struct process *process)
{
	row->ppid = process->ppid;
	row->program = process->program;
	row->cgroup = process->cgroup;
	row->open_files = process->files;
	row->socket = row->kind == ROW_EXIT ? SOCKET_LISTENING : UNKNOWN;
}

static void live(struct machine *machine, struct process *process)
{
	if (one_in(process->wakes_one_in)) {
		process->cpu_ms += 10 * (int64_t)random_below(30);
		process->mb += process->leaks;
		if (one_in(40))
			process->program = programs[random_below(ARRAY_SIZE(programs))];
	}
	process->is_hidden ^= one_in(process->is_hidden ? 15 : 300);
	if (!process->is_hidden)
		describe(fake_live(machine->fake, process->pid, "comm", process->cpu_ms,
				   process->mb),
			 process);
}

static void die(struct machine *machine, struct process *process)
{
	static const int endings[] = { 0, 0, 1, KILLED_BY(SIGSEGV) };

	describe(fake_exit(machine->fake, process->pid, "comm", process->cpu_ms, process->mb,
			   endings[random_below(ARRAY_SIZE(endings))]),
		 process);
	process->pid = 0;
}

/* Memory is short, and a cgroup is throttled, by turns. */
static void add_resources(struct machine *machine)
{
	struct row *row = fake_machine(machine->fake);
	int64_t turn = machine->fake->sample / 20 % 3;

	row->mem_available = 1000 * (100 + (int64_t)random_below(50));
	row->pressure_memory_us = machine->stalled_us += turn == 1 ? US_PER_S / 2 : 0;
	row = fake_resource(machine->fake, ROW_CGROUP, cgroups[0]);
	row->quota_us = US_PER_S;
	row->throttled_us = machine->throttled_us += turn == 2 ? US_PER_S / 2 : 0;
}

static int compare_pids(const void *a, const void *b)
{
	return descending(((const struct row *)b)->pid, ((const struct row *)a)->pid);
}

static void add_sample(struct machine *machine)
{
	struct process *all = machine->processes;
	struct fake *fake = machine->fake;
	bool dies[SLOTS];
	size_t first_live;

	add_resources(machine);
	if (one_in(50) && all[1].pid)
		fake_kernel(fake, "WARNING in probe", all[1].pid, "comm");
	first_live = fake->count;
	for (size_t i = 0; i < SLOTS; i++) {
		dies[i] = i && all[i].pid && one_in(120);
		if (!all[i].pid && (!i || one_in(fake->sample == 1 ? 4 : 40)))
			start(machine, &all[i]);
		if (all[i].pid && !dies[i])
			live(machine, &all[i]);
	}
	qsort(fake->rows + first_live, fake->count - first_live, sizeof(struct row), compare_pids);
	for (size_t i = 0; i < SLOTS; i++)
		if (dies[i])
			die(machine, &all[i]);
}

/* Some have a second run, and some are cut off. */
static struct fake *random_machine(int64_t samples)
{
	struct machine machine = { .fake = fake_new(MEASURED), .next_pid = FAKE_FIRST_PID };
	int64_t restart_at = 1 + (int64_t)random_below(3 * (size_t)samples);

	for (int64_t sample = 1; sample <= samples; sample++) {
		add_sample(&machine);
		if (sample == restart_at && sample < samples)
			fake_restart(machine.fake, one_in(2), NULL);
		if (sample < samples)
			fake_next_sample(machine.fake);
	}
	if (one_in(2))
		fake_mark(machine.fake, ROW_END);
	files_set_clock(machine.fake, 0, 0, 0);
	return machine.fake;
}

struct file {
	int fd;
	char path[32];
};

static struct file write_file(const struct fake *fake, enum rows rows)
{
	struct file file = { .fd = memfd_create("recording", 0) };
	struct row_file *out;

	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	assert_false(row_file_open(
		&out,
		&(struct row_file_config){ .path = file.path, .extended = true, .rows = rows }));
	assert_false(row_file_begin(out, false));
	for (const struct row *row = fake->rows; row < fake->rows + fake->count; row++) {
		if (row->kind == ROW_MACHINE || row->kind == ROW_START)
			assert_false(row_file_end_sample(out, 0));
		assert_false(row_file_add(out, row));
	}
	assert_false(row_file_end_sample(out, 0));
	assert_false(row_file_close(out));
	return file;
}

static struct report *read_file(struct file *file, struct filter filter, struct time_range range)
{
	struct report_config config = { .by = BY_PROGRAM, .plot = true, .to_compare = true };
	char *paths[] = { file->path };
	struct source *source;
	struct report *report;

	config.filter = filter;
	assert_false(replay_open(&source, paths, 1));
	source->range = range;
	assert_false(report_read(&report, source, &config));
	return report;
}

static char *json_of(const struct report *report)
{
	report_json(report, 100, capture_begin());
	return xstrdup(capture_end());
}

/* So that a failure shows the line that differs. */
static void assert_same_lines(char *got, char *expected)
{
	while (got && expected) {
		const char *line = strsep(&got, "\n");

		assert_string_equal(line, strsep(&expected, "\n"));
	}
	assert_ptr_equal(got, expected);
}

static void assert_same_tracks(const struct plot *all, const struct plot *changed)
{
	assert_int_equal(group_table_count(&all->members), group_table_count(&changed->members));
	for (const struct group *group = all->members.groups; group; group = group->hh.next) {
		const struct member *a = (const struct member *)group;
		const struct member *b =
			(const struct member *)group_table_find(&changed->members, group->key);

		assert_int_equal(a->track.count, b->track.count);
		assert_memory_equal(a->track.points, b->track.points,
				    a->track.count * sizeof(*a->track.points));
	}
}

static void assert_same_usages(const struct usages *all, const struct usages *changed)
{
	for (struct group *group = all->groups.groups; group; group = group->hh.next) {
		const struct program_usage *other =
			usage_of(group_table_find(&changed->groups, group->key));

		assert_int_equal(usage_of(group)->samples, other->samples);
		assert_memory_equal(usage_of(group)->sum, other->sum, sizeof(other->sum));
	}
}

static int64_t random_time_us(int64_t from, int64_t to)
{
	return FAKE_START_US + from * US_PER_S +
	       (int64_t)random_below((size_t)(to - from) * 10) * 100000;
}

TEST(leaving_out_unchanged_rows_changes_no_answer)
{
	uint64_t kinds_found = 0;

	for (int i = 0; i < MACHINES; i++) {
		int64_t samples = 60 + (int64_t)random_below(i % 8 ? 100 : 600);
		struct fake *fake = random_machine(samples);
		struct file all = write_file(fake, ROWS_ALL),
			    changed = write_file(fake, ROWS_CHANGED);
		const char *program = programs[random_below(ARRAY_SIZE(programs))];
		const struct filter filter = { .comms = { &program, one_in(3) } };
		const struct time_range range = {
			.since_us = one_in(3) ? random_time_us(2, samples / 2) : 0,
			.until_us = one_in(3) ? random_time_us(samples / 2 + 5, samples) : 0,
		};
		struct report *a = read_file(&all, filter, range),
			      *b = read_file(&changed, filter, range);
		char *expected = json_of(a), *got = json_of(b);

		assert_true(lseek(changed.fd, 0, SEEK_END) < lseek(all.fd, 0, SEEK_END));
		assert_same_lines(got, expected);
		assert_same_tracks(&a->plot, &b->plot);
		assert_same_usages(&a->usages, &b->usages);
		for_each_finding (finding, &b->findings, ~UINT64_C(0))
			kinds_found |= BIT(finding->kind);
		free(expected);
		free(got);
		files_free_report(a);
		files_free_report(b);
		close(all.fd);
		close(changed.fd);
		fake_free(fake);
	}
	assert_false(~kinds_found &
		     (BIT(FINDING_LEAK) | BIT(FINDING_OTHER_LEAK) | BIT(FINDING_LIMIT) |
		      BIT(FINDING_FAILURE) | BIT(FINDING_DOWNTIME) | BIT(FINDING_KERNEL)));
}

int main(void)
{
	const struct CMUnitTest tests[] = { CASE(leaving_out_unchanged_rows_changes_no_answer) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
