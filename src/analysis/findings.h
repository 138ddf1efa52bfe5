/* SPDX-License-Identifier: MIT */
/* What a report has found, as data. view/findings.h puts it into words. */
#pragma once

#include "analysis/leaks.h"
#include "analysis/loops.h"
#include "analysis/program.h"

enum finding_kind {
	FINDING_LOOP,
	FINDING_OOM,
	FINDING_CRASH,
	FINDING_LEAK,
	FINDING_KINDS,
};

/* It points into its report. */
struct finding {
	enum finding_kind kind;
	const char *comm;
	bool in_loop; /* crashes that a loop's finding already tells of */
	union {
		const struct crash_loop *loop;
		const struct crash_group *crashes; /* for FINDING_OOM too */
		const struct leak *leak;
	};
};

struct findings {
	struct finding *at; /* by kind, the worst first; the caller frees it */
	size_t count;
};

struct findings findings_gather(const struct group_table *programs, const struct loop_list *loops,
				const struct leaks *leaks);
