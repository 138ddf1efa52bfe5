// SPDX-License-Identifier: MIT
#include "findings/pressure/blame.h"

#include "base/globs.h"

#define REAL_SHARE 0.1
#define REAL_SHARE_OF_DISK 0.25
#define REAL_BYTES_A_SECOND 100000 /* where it is not known what the disks did */

/* Each gives a program's part of something in the period. */
typedef double part_fn(const struct program_use *use, const struct period *period,
		       const void *context);

/* The program with the largest part, if that is above `least`. Ties go by name. */
static const struct program_use *find_leader(const struct period *period, part_fn *part_of,
					     const void *context, double least)
{
	const struct program_use *leader = NULL;

	for (const struct program_use *use = period->programs; use; use = use->hh.next) {
		double part = part_of(use, period, context);

		if (part > least ||
		    (leader && part == least && strcmp(use->program, leader->program) < 0)) {
			least = part;
			leader = use;
		}
	}
	return leader;
}

static double cpu_of(const struct program_use *use, const struct period *period,
		     const void *context)
{
	return (double)use->cpu_ns;
}

static double wait_of(const struct program_use *use, const struct period *period,
		      const void *limits)
{
	for (const struct limit *limit = ((const struct limits *)limits)->all; limit;
	     limit = limit->hh.next)
		if (limit->last.kind == LIMIT_CPU_QUOTA && limit->last.who.comm &&
		    limit_span(limit).from_us < period->to_us &&
		    limit_span(limit).to_us > period->from_us &&
		    strcmp(identity_name(&limit->last.who), use->program) == 0)
			return 0;
	return (double)use->wait_ns;
}

struct blame blame_for_cpu(const struct period *period, const struct limits *limits)
{
	int64_t busy_ns = period->machine[MACHINE_BUSY];

	return (struct blame){
		.user = find_leader(period, cpu_of, NULL, REAL_SHARE * (double)MAX(busy_ns, 0)),
		.waiter = find_leader(period, wait_of, limits,
				      REAL_SHARE * (double)period->us * NS_PER_US),
		.is_outside = period_total(period).cpu_ns < busy_ns / 2,
	};
}

static double memory_of(const struct program_use *use, const struct period *period,
			const void *context)
{
	return (double)use->held_kb;
}

struct blame blame_for_memory(const struct period *period)
{
	int64_t used_kb = period->machine[MACHINE_MEM_USED];

	return (struct blame){
		.user = find_leader(period, memory_of, NULL, REAL_SHARE * (double)used_kb),
		.is_outside = period_total(period).held_kb < used_kb / 2,
	};
}

static double io_of(const struct program_use *use, const struct period *period, const void *context)
{
	return (double)use->read_bytes + (double)use->dirtied_bytes;
}

/*
 * The kernel does not count a process's I/O by disk. But what the other disks cannot have taken of
 * it must have been for this one. A loop device's traffic is on the disk under it too, and zram's
 * is swap, so neither counts as another disk's.
 */
static double least_on_disk(int64_t bytes, const struct period *period, const struct disk_use *disk,
			    enum disk_measure_id id)
{
	for (const struct disk_use *other = period->disks; other; other = other->hh.next)
		if (other != disk && !globs_match("loop* zram* ", other->name))
			bytes = growth_of(other->amount[id], bytes);
	return (double)MIN(bytes, disk->amount[id]);
}

static double traffic_of(const struct program_use *use, const struct period *period,
			 const void *disk)
{
	return least_on_disk(use->read_bytes, period, disk, DISK_READ) +
	       least_on_disk(use->dirtied_bytes, period, disk, DISK_WRITTEN);
}

struct blame blame_for_io(const struct period *period)
{
	const struct program_use total = period_total(period);
	const struct disk_use *disk = period_busiest_disk(period);
	double own = io_of(&total, period, NULL), traffic;

	if (period_busy_share(period, disk) < DISK_AT_WORK)
		return (struct blame){
			.user = find_leader(
				period, io_of, NULL,
				MAX(REAL_SHARE_OF_DISK * own,
				    REAL_BYTES_A_SECOND * (double)period->us / US_PER_S)),
		};
	traffic = (double)disk->amount[DISK_READ] + (double)disk->amount[DISK_WRITTEN];
	return (struct blame){
		.user = find_leader(period, traffic_of, disk, REAL_SHARE_OF_DISK * traffic),
		.disk = disk,
		.is_outside = own + (double)period->dirtied_before_bytes < traffic / 2,
	};
}
