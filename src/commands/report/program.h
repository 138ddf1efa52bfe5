/* SPDX-License-Identifier: MIT */
/* A report's group, with what the rules and the page need to know of it beyond its totals. */
#pragma once

#include "pipeline/group_table.h"
#include "text/fmt.h"

/* A bound that nothing in the recording gives. */
#define UNBOUNDED INT64_MAX

/* The highest value of any one process; 0 until one has been measured. */
struct process_peak {
	int64_t kb;
	int64_t pid;
	int64_t bound_kb;     /* the most that it may have been between samples */
	int64_t bound_rss_kb; /* the RSS that this bound comes from */
};

/* Exits with a code other than 0 that were no crash. */
struct error_exits {
	int64_t count;
	int64_t pid; /* of the latest */
	int64_t exit_code;
	struct chain *chain;
};

struct program {
	struct group group;
	struct process_peak rss;
	struct process_peak pss;
	int64_t unseen_cpu_ns; /* the most that rows without CPU time can have used */
	char *comm;	       /* NULL unless all its processes have the same */
	bool mixed_comms;
	struct error_exits *error_exits; /* NULL if it has none */
};

static inline struct program *program_of(struct group *group)
{
	return (struct program *)group;
}

static inline struct phrase program_name(const struct program *program)
{
	return fmt_in_folder(program->group.shown_folder, program->group.key.name);
}

/*
 * Call after the row has been added to the group. `shared_kb` is the part of this process's RSS
 * that is not in its PSS, as last read; or 0.
 */
void program_add(struct program *program, const struct row *row, const struct delta *delta,
		 int64_t shared_kb);

/* Takes the row's Earlier_Peak_Rss. No PSS was read at that size. */
void program_add_earlier_peak(struct program *program, const struct row *row);

/* Frees the program's members. The group table frees the program. */
void program_release(struct program *program);
