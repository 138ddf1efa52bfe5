// SPDX-License-Identifier: MIT
/* docs/limits.md has the rules for pressure. */
#include "findings/pressure/pressure.h"

#include <math.h>

#define MAX_PAUSE_US (5 * US_PER_S)

#define CPU_BUSY 0.9
#define STEAL 0.1
#define MEMORY_PRESSURE 0.1
#define IO_PRESSURE 0.3
#define SWAP_RISE_KB 1024
#define DISK_BUSY_SHARE 0.9
#define SLOW_DISK_US 10000
#define WRITEBACK_US (60 * US_PER_S)

const char *const shortage_names[SHORTAGE_KINDS] = { "memory", "steal", "cpu", "io" };

void pressure_init(struct pressure *pressure)
{
	*pressure = (struct pressure){ 0 };
	pressure_free(pressure);
}

void pressure_free(struct pressure *pressure)
{
	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++)
		free(pressure->of[kind].spans);
	period_clear(&pressure->sample);
	period_clear(&pressure->second);
	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		period_clear(&pressure->open[kind]);
		period_clear(&pressure->of[kind].longest);
	}
}

void pressure_add(struct pressure *pressure, const struct row *row, const struct delta *delta)
{
	period_add_process(&pressure->second, row, delta);
}

/* Without PSI, iowait must reach IO_PRESSURE both of one CPU and of iowait plus busy time. */
static bool waits_for_io(const struct period *second)
{
	double pressure = period_share(second, MACHINE_PRESSURE_IO);
	double iowait = period_share(second, MACHINE_IOWAIT);

	if (pressure >= 0)
		return pressure >= IO_PRESSURE;
	return iowait * (double)second->cpus >= IO_PRESSURE &&
	       iowait >= IO_PRESSURE * (iowait + period_share(second, MACHINE_BUSY));
}

/* PSI alone is not enough: a cgroup at its limit raises it on a machine with memory to spare. */
static bool lacks_memory(const struct period *second)
{
	double pressure = period_share(second, MACHINE_PRESSURE_MEMORY);
	int64_t used = second->machine[MACHINE_MEM_USED],
		total = second->machine[MACHINE_MEM_TOTAL];

	if (!known(used))
		return false;
	if (pressure >= 0)
		return pressure >= MEMORY_PRESSURE && used >= total / 2;
	return used >= total - total / 10 &&
	       (waits_for_io(second) ||
		growth_of(second->swap_before_kb, second->machine[MACHINE_SWAP_USED]) >=
			SWAP_RISE_KB);
}

/* Busy time alone says little of an SSD, which does many things at once. */
static bool has_saturated_disk(const struct period *second)
{
	const struct disk_use *disk = period_busiest_disk(second);

	return period_busy_share(second, disk) >= DISK_BUSY_SHARE &&
	       disk_latency_us(disk->amount) >= SLOW_DISK_US;
}

/* The kernel also books a wait in io_uring as one for I/O, though the server is only idle. */
static bool has_any_io(const struct period *second)
{
	const struct program_use total = period_total(second);

	return !second->has_disks ||
	       period_busy_share(second, period_busiest_disk(second)) >= DISK_AT_WORK ||
	       add_known(total.read_bytes, total.dirtied_bytes) >= second->us; /* 1 MB a second */
}

static bool is_short_of(const struct period *second, enum shortage_kind kind)
{
	double busy = period_share(second, MACHINE_BUSY);
	double steal = MAX(period_share(second, MACHINE_STEAL), 0);

	switch (kind) {
	case SHORT_OF_MEMORY:
		return lacks_memory(second);
	case SHORT_OF_STEAL:
		return steal >= STEAL;
	case SHORT_OF_CPU:
		return busy + steal >= CPU_BUSY && steal < STEAL;
	default: /* a lack of memory causes I/O */
		return !lacks_memory(second) &&
		       (has_saturated_disk(second) || (waits_for_io(second) && has_any_io(second)));
	}
}

static void add_span(struct shortage *shortage, const struct period *period)
{
	if (shortage->span_count < MAX_SHORTAGE_SPANS) {
		shortage->spans =
			grow_array(shortage->spans, shortage->span_count, sizeof(struct span));
		shortage->spans[shortage->span_count++].from_us = period->from_us;
	}
	shortage->spans[shortage->span_count - 1].to_us = period->to_us;
}

static void close_period(struct pressure *pressure, enum shortage_kind kind)
{
	struct shortage *shortage = &pressure->of[kind];
	struct period *open = &pressure->open[kind];

	if (open->us >= MIN_PERIOD_US && open->us >= (open->to_us - open->from_us) / 2) {
		shortage->periods++;
		add_span(shortage, open);
		shortage->total_us += open->us;
		if (open->us > shortage->longest.us) {
			const struct period shorter = shortage->longest;

			shortage->longest = *open;
			*open = shorter;
		}
	}
	period_clear(open);
}

static void judge_second(struct pressure *pressure, const struct members *members)
{
	struct period *second = &pressure->second;

	second->dirtied_before_bytes = (int64_t)MIN(pressure->dirtied_bytes, 1e18);
	if (lacks_memory(second))
		period_add_memory(second, members);
	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		if (!is_short_of(second, kind))
			continue;
		if (second->from_us - pressure->open[kind].to_us > MAX_PAUSE_US)
			close_period(pressure, kind);
		period_extend(&pressure->open[kind], second);
	}
	pressure->dirtied_bytes =
		pressure->dirtied_bytes * exp(-(double)second->us / WRITEBACK_US) +
		(double)period_total(second).dirtied_bytes;
	period_clear(second);
}

void pressure_end_sample(struct pressure *pressure, const struct resources *resources,
			 const struct members *members)
{
	struct period *sample = &pressure->sample;

	if (known(resources->machine->elapsed_us)) {
		period_add_resources(sample, resources);
		period_extend(&pressure->second, sample);
	} else {
		period_clear(&pressure->second);
	}
	period_clear(sample);
	sample->swap_before_kb = resources->machine->now[MACHINE_SWAP_USED];
	if (pressure->second.us >= MIN_JUDGED_US)
		judge_second(pressure, members);
}

void pressure_finish(struct pressure *pressure, const struct limits *limits)
{
	struct shortage *of = pressure->of;

	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++)
		close_period(pressure, kind);
	of[SHORT_OF_MEMORY].blame = blame_for_memory(&of[SHORT_OF_MEMORY].longest);
	of[SHORT_OF_STEAL].blame.waiter = blame_for_cpu(&of[SHORT_OF_STEAL].longest, limits).waiter;
	of[SHORT_OF_CPU].blame = blame_for_cpu(&of[SHORT_OF_CPU].longest, limits);
	of[SHORT_OF_IO].blame = blame_for_io(&of[SHORT_OF_IO].longest);
}
