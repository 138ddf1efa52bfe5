/* SPDX-License-Identifier: MIT */
/* Running totals by program, for a recorder that never stops: no count falls, and few names are
 * kept. */
#pragma once

#include "analysis/ledger.h"
#include "analysis/loops.h"
#include "base/hash.h"

#define METERED_PROGRAMS 200
#define METERED_TROUBLEMAKERS 50 /* further places, for programs that crash or loop */
#define METER_OVERFLOW "(other)"
#define METER_NAME_BYTES 128

struct metered {
	UT_hash_handle hh;
	int64_t cpu_ns;
	int64_t exits[CAUSE_SIGNAL + 1];
	int64_t crashes;
	int64_t loop_runs;
	int64_t loop_runs_found; /* by the detector, whose figure can fall as it forgets */
	int64_t loop_runs_before;

	/* The latest sample */
	int64_t processes;
	int64_t rss_kb;
	int64_t pss_kb;

	char comm[METER_NAME_BYTES];
};

struct meter {
	struct ledger *ledger;
	struct metered *programs;
};

void meter_init(struct meter *meter);
void meter_free(struct meter *meter);

void meter_begin_sample(struct meter *meter);
void meter_add(struct meter *meter, const struct row *row);
void meter_end_sample(struct meter *meter, const struct loops *loops);
