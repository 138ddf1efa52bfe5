// SPDX-License-Identifier: MIT
/* docs/findings.md has the rules for pressure. */
#include "findings/pressure.h"

#include "base/hash.h"

#define MIN_JUDGED_US (900 * US_PER_S / 1000) /* a shorter time has too few ticks */
#define MAX_PAUSE_US (5 * US_PER_S)
#define MIN_PERIOD_US (2 * MIN_JUDGED_US)

#define CPU_BUSY 0.9
#define STEAL 0.1
#define MEMORY_PRESSURE 0.1
#define IO_PRESSURE 0.3
#define SWAP_RISE_KB 1024

/* What one program used in a period. */
struct program_use {
	UT_hash_handle hh;
	int64_t wait_ns;
	int64_t io_bytes;
	int64_t held_kb; /* the most that its processes had together in one sample */
	char program[];
};

const char *const shortage_names[SHORTAGE_KINDS] = { "memory", "steal", "cpu", "io" };

static void period_clear(struct period *period)
{
	HASH_RELEASE(period->programs, free);
	*period = (struct period){ .swap_before_kb = UNKNOWN };
	for_each_machine_measure (id)
		period->machine[id] = UNKNOWN;
}

void pressure_init(struct pressure *pressure)
{
	*pressure = (struct pressure){ 0 };
	pressure_free(pressure);
}

void pressure_free(struct pressure *pressure)
{
	period_clear(&pressure->sample);
	period_clear(&pressure->second);
	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		period_clear(&pressure->open[kind]);
		period_clear(&pressure->of[kind].longest);
	}
}

static struct program_use *use_of(struct period *period, const char *program)
{
	size_t length = strlen(program);
	struct program_use *use;

	HASH_FIND(hh, period->programs, program, length, use);
	if (!use) {
		use = xcalloc(1, sizeof(*use) + length + 1);
		memcpy(use->program, program, length + 1);
		HASH_ADD_KEYPTR(hh, period->programs, use->program, length, use);
	}
	return use;
}

void pressure_add(struct pressure *pressure, const struct row *row, const struct delta *delta)
{
	struct program_use *use = use_of(&pressure->sample, row_program(row));
	const int64_t *amount = delta->amount;

	use->wait_ns = add_known(use->wait_ns, amount[MEASURE_WAIT]);
	use->io_bytes =
		add_known(use->io_bytes, add_known(amount[MEASURE_READ], amount[MEASURE_WRITE]));
	use->held_kb = add_known(use->held_kb,
				 amount[known(amount[MEASURE_PSS]) ? MEASURE_PSS : MEASURE_RSS]);
}

/* Appends `later` to `period`. */
static void extend(struct period *period, const struct period *later)
{
	if (!period->us) {
		period->from_us = later->from_us;
		period->swap_before_kb = later->swap_before_kb;
	}
	period->to_us = later->to_us;
	period->us += later->us;
	period->cpus = later->cpus;
	for_each_machine_measure (id)
		period->machine[id] = machine_measures[id].kind == MEASURE_COUNTER
					      ? add_known(period->machine[id], later->machine[id])
					      : MAX(period->machine[id], later->machine[id]);
	for (const struct program_use *later_use = later->programs; later_use;
	     later_use = later_use->hh.next) {
		struct program_use *use = use_of(period, later_use->program);

		use->wait_ns = add_known(use->wait_ns, later_use->wait_ns);
		use->io_bytes = add_known(use->io_bytes, later_use->io_bytes);
		use->held_kb = MAX(use->held_kb, later_use->held_kb);
	}
}

double period_share(const struct period *period, enum machine_measure_id id)
{
	double whole = (double)period->us;

	if (!known(period->machine[id]))
		return -1;
	if (machine_measures[id].unit == UNIT_NS)
		whole *= NS_PER_US * (double)MAX(period->cpus, 1);
	return MIN((double)period->machine[id] / whole, 1);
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

/* SHORTAGE_KINDS if there was no shortage. */
static enum shortage_kind worst_shortage(const struct period *second)
{
	double steal = MAX(period_share(second, MACHINE_STEAL), 0);

	if (lacks_memory(second))
		return SHORT_OF_MEMORY;
	if (steal >= STEAL)
		return SHORT_OF_STEAL;
	if (period_share(second, MACHINE_BUSY) + steal >= CPU_BUSY)
		return SHORT_OF_CPU;
	return waits_for_io(second) ? SHORT_OF_IO : SHORTAGE_KINDS;
}

static void close_period(struct pressure *pressure, enum shortage_kind kind)
{
	struct shortage *shortage = &pressure->of[kind];
	struct period *open = &pressure->open[kind];

	if (open->us >= MIN_PERIOD_US && open->us >= (open->to_us - open->from_us) / 2) {
		shortage->periods++;
		shortage->total_us += open->us;
		if (open->us > shortage->longest.us) {
			const struct period shorter = shortage->longest;

			shortage->longest = *open;
			*open = shorter;
		}
	}
	period_clear(open);
}

static void judge_second(struct pressure *pressure)
{
	struct period *second = &pressure->second;
	enum shortage_kind kind = worst_shortage(second);

	if (kind < SHORTAGE_KINDS) {
		if (second->from_us - pressure->open[kind].to_us > MAX_PAUSE_US)
			close_period(pressure, kind);
		extend(&pressure->open[kind], second);
	}
	period_clear(second);
}

void pressure_end_sample(struct pressure *pressure, const struct resource *machine)
{
	struct period *sample = &pressure->sample;

	if (known(machine->elapsed_us)) {
		sample->us = machine->elapsed_us;
		sample->to_us = machine->time_us;
		sample->from_us = sample->to_us - sample->us;
		sample->cpus = machine->cpus;
		memcpy(sample->machine, machine->now, sizeof(sample->machine));
		extend(&pressure->second, sample);
	} else {
		period_clear(&pressure->second);
	}
	period_clear(sample);
	sample->swap_before_kb = machine->now[MACHINE_SWAP_USED];
	if (pressure->second.us >= MIN_JUDGED_US)
		judge_second(pressure);
}

static void find_top_program(struct shortage *shortage, enum shortage_kind kind)
{
	for (const struct program_use *use = shortage->longest.programs; use; use = use->hh.next) {
		int64_t amount = kind == SHORT_OF_MEMORY ? use->held_kb
				 : kind == SHORT_OF_IO	 ? use->io_bytes
							 : use->wait_ns;

		if (amount > shortage->amount) {
			shortage->amount = amount;
			shortage->program = use->program;
		}
	}
}

void pressure_finish(struct pressure *pressure)
{
	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		close_period(pressure, kind);
		find_top_program(&pressure->of[kind], kind);
	}
}
