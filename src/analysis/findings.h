/* SPDX-License-Identifier: MIT */
/* A digest in sentences, which the text report, the page and `check` share. Names are raw. */
#pragma once

#include "analysis/digest.h"
#include "view/fmt.h"

enum finding_kind {
	FINDING_LOOP,
	FINDING_OOM,
	FINDING_CRASH,
	FINDING_LEAK,
	FINDING_KINDS,
};

struct finding {
	enum finding_kind kind;
	const char *comm;
	bool in_loop; /* crashes that a loop's finding already tells of */
	int64_t weight;
	char *headline;
	char *detail;
};

struct findings {
	struct finding *at; /* by kind, the worst first */
	size_t count;
};

extern const char *const finding_titles[FINDING_KINDS];

struct findings findings_gather(const struct digest *digest);
void findings_free(struct findings *findings);

/* What to say when there are none. */
const char *findings_all_clear(const struct digest *digest);

struct phrase findings_overview(const struct digest *digest);
struct phrase findings_totals(const struct digest *digest);

/* What the recording lacks, and the flag that would help. Each sentence ends in a newline. */
struct phrase findings_caveats(const struct digest *digest);

/* In the recording's own time zone, and with the day if it spans several. */
struct word fmt_time(const struct digest *digest, int64_t time_us);
