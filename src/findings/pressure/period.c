// SPDX-License-Identifier: MIT
#include "findings/pressure/period.h"

void period_clear(struct period *period)
{
	HASH_RELEASE(period->programs, free);
	HASH_RELEASE(period->disks, free);
	*period = (struct period){ .swap_before_kb = UNKNOWN };
	for_each_machine_measure (id)
		period->machine[id] = UNKNOWN;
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

static void add_counters(struct program_use *use, const struct program_use *more)
{
	use->cpu_ns = add_known(use->cpu_ns, more->cpu_ns);
	use->wait_ns = add_known(use->wait_ns, more->wait_ns);
	use->read_bytes = add_known(use->read_bytes, more->read_bytes);
	use->dirtied_bytes = add_known(use->dirtied_bytes, more->dirtied_bytes);
}

void period_add_process(struct period *period, const struct row *row, const struct delta *delta)
{
	struct program_use *use = use_of(period, row_program(row));
	const int64_t *amount = delta->amount;

	add_counters(use, &(struct program_use){ .cpu_ns = amount[MEASURE_CPU],
						 .wait_ns = amount[MEASURE_WAIT],
						 .read_bytes = amount[MEASURE_READ],
						 .dirtied_bytes = amount[MEASURE_WRITE] });
}

void period_add_memory(struct period *period, const struct members *members)
{
	for (const struct cgroup_member *member = members->all; member; member = member->hh.next) {
		struct program_use *use = use_of(period, identity_name(&member->identity));

		use->held_kb = add_known(use->held_kb, member->live.held_kb);
	}
}

static void add_disk(struct period *period, const char *name, const int64_t *amount)
{
	size_t length = strlen(name);
	struct disk_use *disk;

	HASH_FIND(hh, period->disks, name, length, disk);
	if (!disk) {
		disk = xcalloc(1, sizeof(*disk) + length + 1);
		memcpy(disk->name, name, length + 1);
		HASH_ADD_KEYPTR(hh, period->disks, disk->name, length, disk);
	}
	for (size_t i = 0; i < DISK_MEASURES; i++)
		disk->amount[i] = add_known(disk->amount[i], amount[i]);
}

void period_add_resources(struct period *period, const struct resources *resources)
{
	const struct resource *machine = resources->machine;

	period->us = machine->elapsed_us;
	period->to_us = machine->time_us;
	period->from_us = period->to_us - period->us;
	period->cpus = machine->cpus;
	memcpy(period->machine, machine->now, sizeof(period->machine));
	for_each_resource (disk, resources, ROW_DISK) {
		period->has_disks = true;
		if (known(disk->elapsed_us) && disk_has_worked(disk->now))
			add_disk(period, disk->name, disk->now);
	}
}

void period_extend(struct period *period, const struct period *later)
{
	if (!period->us) {
		period->from_us = later->from_us;
		period->swap_before_kb = later->swap_before_kb;
		period->dirtied_before_bytes = later->dirtied_before_bytes;
	}
	period->to_us = later->to_us;
	period->us += later->us;
	period->cpus = later->cpus;
	period->has_disks |= later->has_disks;
	for_each_machine_measure (id)
		period->machine[id] = measure_total(&machine_measures[id], period->machine[id],
						    later->machine[id]);
	for (const struct program_use *more = later->programs; more; more = more->hh.next) {
		struct program_use *use = use_of(period, more->program);

		add_counters(use, more);
		use->held_kb = MAX(use->held_kb, more->held_kb);
	}
	for (const struct disk_use *disk = later->disks; disk; disk = disk->hh.next)
		add_disk(period, disk->name, disk->amount);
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

struct program_use period_total(const struct period *period)
{
	struct program_use total = { .cpu_ns = 0 };

	for (const struct program_use *use = period->programs; use; use = use->hh.next) {
		add_counters(&total, use);
		total.held_kb = add_known(total.held_kb, use->held_kb);
	}
	return total;
}

const struct disk_use *period_busiest_disk(const struct period *period)
{
	const struct disk_use *busiest = period->disks;

	for (const struct disk_use *disk = busiest; disk; disk = disk->hh.next)
		if (disk->amount[DISK_BUSY] > busiest->amount[DISK_BUSY])
			busiest = disk;
	return busiest;
}

double period_busy_share(const struct period *period, const struct disk_use *disk)
{
	return disk ? MIN((double)disk->amount[DISK_BUSY] / (double)period->us, 1) : 0;
}
