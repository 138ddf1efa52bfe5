/* SPDX-License-Identifier: MIT */
/* One life of a program, and whether it ended badly. docs/findings.md has the reasons. */
#pragma once

#include "analysis/clues.h"
#include "analysis/exit_reason.h"

enum run_kind {
	RUN_GOOD,
	RUN_BAD,
	/* By another process. That is bad if it keeps being replaced, as under a watchdog. */
	RUN_STOPPED,
};

struct run {
	enum run_kind kind;
	bool managed; /* its parent is a service manager, and started it */
	bool orphan;
	int64_t starter; /* the parent at birth */
	int64_t killer;
	int64_t start_us;
	int64_t death_us;
	int64_t cpu_ns;
	struct exit_reason exit_reason;
	struct place place; /* unless it is good; borrowed from the row */
};

/* From an exit row. */
struct run run_from_row(const struct row *row);

/* Whether it was started in place of one that had been stopped. */
bool run_replaces(const struct run *run, const struct run *stopped);
