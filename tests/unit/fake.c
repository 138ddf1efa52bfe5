// SPDX-License-Identifier: MIT
#include "fake.h"

#include <signal.h>

#include "unit.h"

#define MAX_PID (1 << 18)

const char *fake_text(struct fake *fake, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	assert_true(vasprintf(&text, format, args) >= 0);
	va_end(args);
	fake->texts = grow_array(fake->texts, fake->text_count, sizeof(text));
	return fake->texts[fake->text_count++] = text;
}

static struct row *add_row(struct fake *fake, enum row_kind event)
{
	struct row *row;

	fake->rows = grow_array(fake->rows, fake->count, sizeof(*row));
	row = &fake->rows[fake->count++];
	row_clear(row);
	row->kind = event;
	row->cpus = 2;
	row->total_ticks = 100000 + 200 * fake->sample;
	row->time_us = FAKE_START_US + fake->sample * US_PER_S;
	row->lost = fake->source.sample.measured & HAS_EXITS ? 0 : UNKNOWN;
	return row;
}

struct row *fake_mark(struct fake *fake, enum row_kind event)
{
	struct row *row = add_row(fake, event);

	row->kernel = "6.1.0";
	row->boot_id = fake->boot_id;
	if (event == ROW_END && (fake->source.sample.measured & HAS_DEADLOCKS))
		row->deadlock_rows = fake->deadlock_rows;
	if (event == ROW_START || event == ROW_PART)
		row->measured = (int64_t)fake->source.sample.measured;
	if (event == ROW_PART || event == ROW_END) {
		row->row_count = fake->process_rows;
		row->resource_rows = fake->resource_rows;
	}
	if (event == ROW_END)
		row->end_reason = END_COMMAND;
	if (fake->source.sample.measured & HAS_TAINT)
		row->taint = 0;
	if (known(row->row_count) && (fake->source.sample.measured & HAS_KERNEL_LOG)) {
		row->kernel_reports = fake->kernel_rows;
		row->log_lost = 0;
	}
	return row;
}

struct row *fake_kernel(struct fake *fake, const char *message, int64_t pid, const char *comm)
{
	struct row *row = add_row(fake, ROW_KERNEL);

	fake->kernel_rows++;
	row->sample = fake->sample - fake->earlier_samples;
	row->message = message;
	row->pid = row->tgid = pid;
	row->comm = comm;
	return row;
}

struct row *fake_deadlock(struct fake *fake, int64_t pid, const char *comm)
{
	struct row *row = add_row(fake, ROW_STACK);

	fake->deadlock_rows++;
	row->sample = fake->sample - fake->earlier_samples;
	row->comm = row->thread_name = comm;
	row->why_taken = TAKEN_AT_MUTEX;
	row->tgid = row->tid = row->mutex_owner = row->deadlock_tid = pid;
	return row;
}

struct row *fake_machine(struct fake *fake)
{
	struct row *row = add_row(fake, ROW_MACHINE);

	row->sample = fake->sample - fake->earlier_samples;
	row->busy_ns = row->iowait_ns = row->steal_ns = row->forks = row->swap_used = 0;
	row->mem_total = row->mem_available = 1 << 20;
	row->slab_unreclaimable = 40000;
	return row;
}

struct row *fake_resource(struct fake *fake, enum row_kind kind, const char *name)
{
	struct row *row = add_row(fake, kind);

	row->sample = fake->sample - fake->earlier_samples;
	row->name = name;
	fake->resource_rows++;
	return row;
}

static struct row *add_process(struct fake *fake, enum row_kind event, int64_t pid,
			       const char *comm, int64_t cpu_ms, int64_t mb)
{
	struct row *row = add_row(fake, event);

	assert_in_range(pid, 1, MAX_PID - 1);
	if (!fake->births[pid])
		fake->births[pid] = pid < FAKE_FIRST_PID ? FAKE_START_US - US_PER_S
							 : row->time_us - US_PER_S / 2;
	fake->process_rows++;
	row->sample = fake->sample - fake->earlier_samples;
	row->pid = pid;
	row->comm = comm;
	row->start_us = fake->births[pid];
	row->ppid = 1;
	row->parent_comm = "init";
	row->runtime_ns = cpu_ms * NS_PER_MS;
	row->process_time_us = cpu_ms * 1000;
	row->system_ns = row->runtime_ns / 4;
	row->user_ns = row->runtime_ns - row->system_ns;
	row->memory.rss = row->memory.anonymous = row->peak_rss_kb = mb << 10;
	row->memory.swap = 0;
	row->vss_kb = mb << 11;
	if (fake->source.sample.measured & FAKE_ACTIVITY) {
		row->read_bytes = row->write_bytes = row->wait_ns = 0;
		row->voluntary_switches = row->involuntary_switches = 0;
		row->open_files = 3;
		row->max_open_files = FAKE_MAX_FILES;
		row->zombies = event == ROW_LIVE ? 0 : UNKNOWN;
	}
	return row;
}

struct row *fake_live(struct fake *fake, int64_t pid, const char *comm, int64_t cpu_ms, int64_t mb)
{
	struct row *row = add_process(fake, ROW_LIVE, pid, comm, cpu_ms, mb);
	struct rollup *memory = &row->memory;

	if (fake->source.sample.measured & HAS_PSS) {
		memory->pss = memory->private_dirty = memory->rss;
		memory->private_clean = memory->shared_clean = memory->shared_dirty = 0;
		memory->swap_pss = memory->private_hugetlb = 0;
	}
	return row;
}

struct row *fake_exit(struct fake *fake, int64_t pid, const char *comm, int64_t cpu_ms, int64_t mb,
		      int status)
{
	struct row *row = add_process(fake, ROW_EXIT, pid, comm, cpu_ms, mb);

	row->time_us -= US_PER_S / 4;
	row->cause = status >= 0 ? CAUSE_EXIT : status == -SIGSEGV ? CAUSE_FAULT : CAUSE_SIGNAL;
	*(status < 0 ? &row->signal : &row->exit_code) = abs(status);
	return row;
}

void fake_next_sample(struct fake *fake)
{
	fake->sample++;
}

void fake_restart(struct fake *fake, bool ends, const char *new_boot_id)
{
	if (ends)
		fake_mark(fake, ROW_END);
	fake->boot_id = new_boot_id ?: fake->boot_id;
	fake->process_rows = fake->kernel_rows = fake->resource_rows = 0;
	fake->earlier_samples = fake->sample;
	fake_mark(fake, ROW_START)->time_us += US_PER_S / 10;
}

/* The rows of a sample are those with one Total_CPU_Time; the start row goes with the first. */
static int next(struct source *source, bool may_skip)
{
	struct fake *fake = (struct fake *)source;
	const struct row *row = &fake->rows[fake->at];

	if (fake->at == fake->count)
		return 0;
	source->sample.new_run = !fake->at;
	source->sample.time_us = row[!fake->at && fake->count > 1].time_us;
	source->sample.cpus = row->cpus;
	source->sample.extra = row->sample == fake->extra_sample;
	return 1;
}

static int read_rows(struct source *source, row_fn *take, void *context)
{
	struct fake *fake = (struct fake *)source;
	int64_t ticks = fake->rows[fake->at].total_ticks;
	int err = 0;

	for (; !err && fake->at < fake->count && fake->rows[fake->at].total_ticks == ticks;
	     fake->at++) {
		source->sample.lost = fake->rows[fake->at].lost;
		err = take(context, &fake->rows[fake->at]);
	}
	return err;
}

static int64_t read_pss(struct source *source, const struct process_key *key)
{
	((struct fake *)source)->pss_reads++;
	return key->pid;
}

static void close_fake(struct source *source)
{
	struct fake *fake = (struct fake *)source;

	while (fake->text_count)
		free(fake->texts[--fake->text_count]);
	free(fake->texts);
	free(fake->births);
	free(fake->rows);
	free(fake);
}

struct fake *fake_new(uint64_t measured)
{
	static const struct source_ops ops = {
		.next = next, .read_rows = read_rows, .read_pss = read_pss, .close = close_fake
	};
	struct fake *fake = xcalloc(1, sizeof(*fake));

	fake->source = (struct source){ .ops = &ops, .ready_fd = -1, .sample.measured = measured };
	fake->births = xcalloc(MAX_PID, sizeof(*fake->births));
	fake->sample = 1;
	fake->boot_id = "boot-a";
	fake_mark(fake, ROW_START)->time_us = FAKE_START_US;
	return fake;
}

void fake_free(struct fake *fake)
{
	source_close(&fake->source);
}

struct source *fake_source(struct fake *fake)
{
	fake->at = 0;
	return &fake->source;
}

static struct report *read_report(struct fake *fake, const struct report_config *config)
{
	struct report *report = NULL;

	assert_int_equal(report_read(&report, fake_source(fake), config), 0);
	return report;
}

struct report *fake_report(struct fake *fake, const struct filter *filter)
{
	struct report_config config = { .also_by = BIT(BY_COMM), .plot = true };

	if (filter)
		config.filter = *filter;
	return read_report(fake, &config);
}

struct report *fake_report_for_rules(struct fake *fake)
{
	return read_report(fake, &(struct report_config){ .by = BY_BOTH_NAMES,
							  .for_rules = true,
							  .to_compare = true });
}

const struct group *group_in(const struct report *report, const char *name)
{
	const struct group *group = group_table_find(&report->totals->groups, group_named(name));

	assert_non_null(group);
	return group;
}
