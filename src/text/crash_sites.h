/* SPDX-License-Identifier: MIT */
/* A finding's stacks, last words and chain, in words and as JSON. Names are not escaped. */
#pragma once

#include "findings/findings.h"
#include "model/message.h"
#include "text/fmt.h"
#include "text/json.h"

#define SITES_SHOWN 3

struct site_lines {
	struct phrase at[(2 + MESSAGE_LINES) * SITES_SHOWN + 4];
	size_t count;
};

/* Appends an empty line, and returns the line. */
struct phrase *site_lines_add(struct site_lines *lines);

/* strlen < parse_header (header.c:41) < main */
struct phrase fmt_stack(const char *stack, bool overflow);

/* One line: a complaint in the last words, or else the first frames, or else any last words. */
struct phrase fmt_why(const struct crash_details *details);

/* "chain: run.sh > timeout > test". Empty unless a wrapped command started the process. */
struct phrase fmt_chain(const struct chain *chain);
void chain_json(struct json *json, const struct chain *chain);

/* The finding's headline, and after it the one line that says most of why. */
struct phrase fmt_in_one_line(const struct coverage *coverage, const struct finding *finding);

/* With `build_ids`, adds a line of build IDs for the frames that have no function name. */
void fmt_sites(struct site_lines *lines, const struct coverage *coverage,
	       const struct finding *finding, bool build_ids);

/* One line, with its newline and its names escaped; empty if no program's memory was estimated. */
struct phrase fmt_estimated(const struct estimated *estimated);
void estimated_json(struct json *json, const struct estimated *estimated);

/* Whether all that a loop or a failure has to show is an exit code. */
bool finding_is_unexplained(const struct finding *finding);

/* Sentences on what the findings lack and which option would help, each with its newline. */
struct phrase fmt_hints(const struct findings *findings);

/* The keys that docs/reference.md calls an ending. */
void exit_reason_json(struct json *json, const struct exit_reason *reason);

/* The keys stack[] and build_ids. Both cells may be NULL. */
void stack_json(struct json *json, const char *stack, const char *build_ids);

/* The keys stack[], build_ids, stderr, message and cmdline. */
void crash_details_json(struct json *json, const struct crash_details *details);
