/* SPDX-License-Identifier: MIT */
/*
 * What reading has found wrong with a recording: a set of the bits in problems.def. Each rule and
 * each view lists the problems that make its answer unreliable, and names any that the recording
 * has.
 */
#pragma once

#include "model/measured.h"

enum {
#define PROBLEM(name, ...) name##_BIT,
#include "model/problems.def"
	PROBLEM_BITS
};

_Static_assert(PROBLEM_BITS <= 64, "the set is one number");

#define PROBLEM(name, ...) static const uint64_t name = BIT(name##_BIT);
#include "model/problems.def"

/* No rule passes with one of these, since some of the time may be missing. */
#define MISSING_TIME                                                                         \
	(NO_FULL_RECORDING | NO_START_ROW | NO_END_ROW | TORN_ROW | DAMAGED | MISSING_ROWS | \
	 COMMAND_UNFINISHED | DOWNTIME_IN_RANGE | RANGE_PAST_EDGE)

/* The problems that stop a rule about live processes, about all processes, or about the kernel. */
#define MISSING_LIVE_PROCESSES (MISSING_TIME | PART_OF_PROC | NO_PROCESSES | NO_NAMES)
#define MISSING_PROCESSES (MISSING_LIVE_PROCESSES | NO_EXITS | LOST_EXITS | NO_CGROUP_FOR_FILTER)
#define MISSING_KERNEL_ERRORS                                                                  \
	(MISSING_TIME | NO_TAINT | NO_KERNEL_LOG | KERNEL_LOG_OVERRUN | KERNEL_LOG_UNCOUNTED | \
	 HUNG_TASKS_UNREPORTED)
#define MISSING_LIMITS                                                                          \
	(NO_RESOURCES | NO_CGROUP_ROWS | UNREAD_FILE_SYSTEM | NO_OPEN_FILES | NO_MACHINE_ROWS | \
	 INCOMPLETE_LIMITS | ONE_SAMPLE)

struct problem {
	/* Bits of Measured. A problem that has neither is found in the rows. */
	uint64_t without; /* a run that lacks one of these has the problem */
	uint64_t with;	  /* a run that has one of these has the problem */

	uint64_t hidden_by;   /* problems that imply this one, and are named instead */
	const char *reason;   /* why a rule cannot judge, to follow "the recording" */
	const char *sentence; /* a report's caveat; NULL if a report says it in another place */
};

extern const struct problem problem_table[PROBLEM_BITS];

/*
 * The problems implied by Measured: `lacked` has the bits that any run lacks, `had` that any has.
 */
uint64_t problems_from_measured(uint64_t lacked, uint64_t had);
