/* SPDX-License-Identifier: MIT */
/* One life of a program, and whether it ended badly. docs/findings.md has the reasons. */
#pragma once

#include "findings/crashes/crash_details.h"
#include "findings/crashes/exit_reason.h"

enum life_kind {
	LIFE_GOOD,
	LIFE_BAD,
	/* Ended by another process. Bad if the program keeps being replaced, as by a watchdog. */
	LIFE_STOPPED,
};

struct life {
	enum life_kind kind;
	bool managed; /* its parent is a service manager, and started it */
	bool orphan;
	int64_t starter; /* the parent at birth */
	int64_t killer;
	int64_t start_us;
	int64_t death_us;
	int64_t cpu_ns;
	struct exit_reason exit_reason;
	struct crash_site site; /* empty for LIFE_GOOD; its texts are the row's */
};

/* Takes an exit row. */
struct life life_from_row(const struct row *row);

/* Whether `life` was started as the replacement of `stopped`. */
bool life_replaces(const struct life *life, const struct life *stopped);
