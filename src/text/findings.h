/* SPDX-License-Identifier: MIT */
/* Findings in words. Names are not escaped, so escape the result for its destination. */
#pragma once

#include "findings/findings.h"
#include "text/fmt.h"

extern const char *const finding_titles[FINDING_KINDS];

struct finding_text {
	struct phrase headline;
	struct phrase detail;
};

struct finding_text fmt_finding(const struct coverage *coverage, const struct finding *finding);

/* The next listed finding of `kind` after `previous` (NULL for the first); or NULL. */
const struct finding *findings_next(const struct findings *findings, enum finding_kind kind,
				    const struct finding *previous);

size_t findings_listed(const struct findings *findings);

/* Whether any finding is listed. Downtime, hot threads and what lies outside do not count. */
bool findings_any_listed(const struct findings *findings);

struct phrase fmt_program(const struct identity *identity);	 /* orders/main.py */
struct phrase fmt_identity(const struct identity *identity);	 /* billing.py (billing.service) */
struct phrase fmt_exit_reason(const struct exit_reason *reason); /* SIGSEGV at libfoo.so+0x1a2b */
struct phrase fmt_loop(const struct crash_loop *loop);		 /* 200 runs in 41 s, ... */
