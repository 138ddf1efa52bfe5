/* SPDX-License-Identifier: MIT */
/* Findings in words. These hold names as they are: escape them for wherever they go. */
#pragma once

#include "analysis/report.h"
#include "view/fmt.h"

extern const char *const finding_titles[FINDING_KINDS];

struct finding_text {
	struct phrase headline;
	struct phrase detail;
};

struct finding_text fmt_finding(const struct report *report, const struct finding *finding);

struct phrase fmt_exit_reason(const struct exit_reason *reason); /* SIGSEGV at libfoo.so+0x1a2b */
struct phrase fmt_loop(const struct crash_loop *loop);		 /* worker: 200 runs in 41 s, ... */
