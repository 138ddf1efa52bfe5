/* SPDX-License-Identifier: MIT */
/* One life of a program, and whether it ended badly. docs/findings.md has the reasons. */
#pragma once

#include "findings/crashes/crash_details.h"
#include "findings/crashes/exit_reason.h"

#define SHELL_SIGNAL_BASE 128 /* a shell, or a JVM, exits with this plus the signal */

enum life_kind {
	LIFE_GOOD,
	LIFE_ANSWER,  /* as good, but with an exit code that wrappers pass on, such as grep's 1 */
	LIFE_REQUEST, /* a server forked it for one client, so its end says nothing of the server */

	LIFE_BAD,
	/* These two are bad only if the program keeps being replaced; see life_replaces(). */
	LIFE_STOPPED,  /* ended by another process, perhaps a watchdog */
	LIFE_DOUBTFUL, /* its exit code may be a skipped test's, or an answer */
};

struct life {
	enum life_kind kind;
	bool managed; /* its parent is a service manager, and started it */
	bool orphan;
	bool is_worker;
	bool idle_worker; /* its parent stopped it while it had no client */
	bool sole_job; /* its parent has run little else since the previous life; the caller sets it
			*/
	int64_t starter; /* the parent at birth */
	int64_t killer;
	uint32_t
		watchdog; /* a hash of the killer's Program, if that is neither kin nor a manager */
	int64_t start_us;
	int64_t death_us;
	int64_t cpu_ns;
	struct exit_reason exit_reason;
	struct crash_site site; /* empty unless it may be bad; its texts are the row's */
};

/* Takes an exit row. */
struct life life_from_row(const struct row *row);

static inline bool life_may_be_bad(const struct life *life)
{
	return life->kind >= LIFE_BAD;
}

/* Whether `life` was started as the replacement of `earlier`, which was stopped or doubtful. */
bool life_replaces(const struct life *life, const struct life *earlier);

/* Whether both are idle workers that were stopped at once, as when a pool is closed or reloaded. */
bool life_was_dismissed_with(const struct life *life, const struct life *earlier);

/* These take an exit row. */
bool exit_was_asked_for(const struct row *row); /* by SIGTERM, SIGINT, SIGHUP or SIGQUIT */
bool exit_is_of_worker(const struct row *row);	/* a copy of its parent, which is no shell */
