/* SPDX-License-Identifier: MIT */
/*
 * Follows each entity from row to row: the processes, and resources such as the machine. It turns
 * their running totals into what they used between two rows.
 */
#pragma once

#include "model/row_kinds.h"

/* The most processes that are remembered after their rows stopped without an exit row. */
#define MAX_IDLE_ENTITIES 16384

/* So many users of the table can each keep a pointer for every process. */
#define ENTITY_DATA_SLOTS 7

/* What processes are grouped by. Each can change during a process's life. */
enum label {
	LABEL_COMM,
	LABEL_PROGRAM,
	LABEL_SERVICE,
	LABEL_USER,
	LABEL_CGROUP,
	LABELS,
};

#define LABEL_BIT(label) (1U << (label))

/* What one row adds. Nothing from before the recording is part of it. */
struct delta {
	/*
	 * A counter's growth since the previous row, or a gauge's level (UNKNOWN in an exit row).
	 * Memory is 0 for a process in another's address space, so that it counts once.
	 */
	int64_t amount[MAX_MEASURES];
	int64_t peak[MAX_MEASURES]; /* of a gauge, the highest that it is known to have been */
	int64_t since_us;	    /* the previous row's time, the birth, or this row's time */
	bool first;		    /* the process's first row */
	unsigned int changed;	    /* a bit for each label that differs from the row before */
};

/* A process's `data` is all NULL at first, and again if it comes back after `release`. */
struct entity_visitor {
	void *context;
	/*
	 * Each row of an entity, and each exit row. A resource has no `data`, and its delta has
	 * only `amount` and `since_us`, which is UNKNOWN at first unless the resource is new.
	 */
	void (*visit)(void *context, const struct row *row, const struct delta *delta,
		      void *data[ENTITY_DATA_SLOTS]);
	/* A process's latest live row held until `last_us`, and no exit row has followed it. */
	void (*absent)(void *context, int64_t last_us, void *data[ENTITY_DATA_SLOTS]);
	/* It has exited, or has been absent for long. */
	void (*release)(void *context, void *data[ENTITY_DATA_SLOTS]);
};

struct entity_table;

struct entity_table *entity_table_new(struct entity_visitor visitor);
void entity_table_free(struct entity_table *table);

/* Forgets every process: the run is over. */
void entity_table_clear(struct entity_table *table);

/* Takes rows of every kind. */
void entity_table_add(struct entity_table *table, const struct row *row);

/* If the sample had `all_rows`, a process without one is absent. */
void entity_table_end_sample(struct entity_table *table, bool all_rows);

/* Whether a process came back after it had been forgotten, so that some of its use is missing. */
bool entity_table_overflowed(const struct entity_table *table);
