/* SPDX-License-Identifier: MIT */
/* Follows each process from row to row, and turns its running totals into what it used in between.
 */
#pragma once

#include "model/row.h"

struct cpu_use {
	int64_t total_ns;
	int64_t user_ns; /* UNKNOWN without -x */
	int64_t system_ns;
};

#define NO_CPU_USE ((struct cpu_use){ 0, UNKNOWN, UNKNOWN })

void cpu_use_add(struct cpu_use *sum, struct cpu_use more);

/* What one row adds. Time from before the recording is never part of it. */
struct charge {
	struct cpu_use cpu;
	int64_t since_us;    /* the process's row before, its birth, or else this row's own time */
	int64_t peak_rss_kb; /* the highest that this row shows to lie within the recording */
	bool first;	     /* the process's first row */
	bool repeated;	     /* it begins a sample whose cells are those of the one before */
	void **data;	     /* the caller's, for this process; NULL at first */
};

/* Receives a process's data once no more rows will come for it. */
typedef void release_fn(void *context, void *data);

struct ledger;

struct ledger *ledger_new(release_fn *release, void *context);
void ledger_free(struct ledger *ledger);

/* Takes every row. Returns true, with the charge, for a row that describes a process. */
bool ledger_add(struct ledger *ledger, const struct row *row, struct charge *charge);

/* For a row that is filtered out, of which only the time matters. */
void ledger_pass(struct ledger *ledger, const struct row *row);
