/* SPDX-License-Identifier: MIT */
/* What one line of a program's output says about a failure. */
#pragma once

#include "base/base.h"

/* The higher, the likelier that the line names the cause. */
enum line_rank {
	RANK_NOISE,	/* empty, or what a runtime prints around its message */
	RANK_FRAME,	/* indented, as a backtrace is */
	RANK_FAREWELL,	/* it only says that the program is ending */
	RANK_PLAIN,	/* any other line */
	RANK_GIVING_UP, /* a complaint that follows from an earlier one: "errors found, exiting" */
	RANK_COMPLAINT, /* it has a word such as "error" */
	RANK_SEVERE,	/* it has a word such as "fatal" */
	RANK_REASON,	/* it says what is wrong: "address already in use" */
	RANK_SEVERE_REASON,
	RANK_RUNTIME,	/* a runtime's own message: an exception, a panic, a failed assertion */
	RANK_SANITIZER, /* a sanitizer's headline, which pages of detail follow */
};

/* `line` has no newline or colour codes. */
enum line_rank line_rank(const char *line);

/* Whether the line has a line number, as in "main.go:4" or "line 4". */
bool line_has_place(const char *line);

/* Whether a line of a backtrace is in the language's runtime or an installed library. */
bool line_is_in_library(const char *line);
