/* SPDX-License-Identifier: MIT */
/* A span of time, and what the machine, each disk and each program used in it. */
#pragma once

#include "findings/limits/members.h"
#include "pipeline/resources.h"

#define DISK_AT_WORK 0.2 /* of the time; a disk that is less busy explains no waiting */

struct program_use {
	UT_hash_handle hh;
	int64_t cpu_ns;
	int64_t wait_ns;
	int64_t read_bytes;
	int64_t dirtied_bytes;
	int64_t held_kb; /* the most that its processes had together in a second that lacked memory
			  */
	char program[];
};

struct disk_use {
	UT_hash_handle hh;
	int64_t amount[DISK_MEASURES];
	char name[];
};

struct period {
	int64_t from_us;
	int64_t to_us;
	int64_t us; /* the time summed here, without pauses; 0 for an empty period */
	int64_t cpus;
	int64_t machine[MACHINE_MEASURES]; /* as `total` in struct resource */
	int64_t swap_before_kb;
	int64_t dirtied_before_bytes; /* in about the minute before, so it may be written now */
	bool has_disks;		      /* the recording has their rows */
	struct program_use *programs;
	struct disk_use *disks; /* those that had any work */
};

/* Also makes an empty period of one that is all zeroes. */
void period_clear(struct period *period);

void period_add_process(struct period *period, const struct row *row, const struct delta *delta);
void period_add_memory(struct period *period, const struct members *members);

/* Completes a period of one sample. The machine must have an `elapsed_us`. */
void period_add_resources(struct period *period, const struct resources *resources);

void period_extend(struct period *period, const struct period *later);

/* From 0 to 1: a CPU time over all CPUs' time, or a PSI stall over the time. -1 if unknown. */
double period_share(const struct period *period, enum machine_measure_id id);

/* The sums over all programs. */
struct program_use period_total(const struct period *period);

/* NULL if no disk had any work. */
const struct disk_use *period_busiest_disk(const struct period *period);
double period_busy_share(const struct period *period, const struct disk_use *disk);
