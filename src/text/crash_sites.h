/* SPDX-License-Identifier: MIT */
/* Where a finding's processes were, what they last said, and what started them. Escape these for
 * wherever they go. */
#pragma once

#include "findings/findings.h"
#include "text/fmt.h"
#include "text/json.h"

#define SITES_SHOWN 3

struct site_lines {
	struct phrase at[3 * SITES_SHOWN + 3];
	size_t count;
};

/* Returns it, empty. */
struct phrase *site_lines_add(struct site_lines *lines);

/* strlen < parse_header (header.c:41) < main */
struct phrase fmt_stack(const char *stack);

/* "chain: run.sh > timeout > test". Empty unless a wrapped command started it. */
struct phrase fmt_chain(const struct chain *chain);
void chain_json(struct json *json, const struct chain *chain);

/* With `build_ids`, a line gives those of the frames that have no name. */
void fmt_sites(struct site_lines *lines, const struct coverage *coverage,
	       const struct finding *finding, bool build_ids);

/* One line, with its newline and its names escaped; empty if no program's memory was estimated. */
struct phrase fmt_estimated(const struct estimated *estimated);
void estimated_json(struct json *json, const struct estimated *estimated);

/* Sentences on what would have told more, each with its newline. */
struct phrase fmt_hints(const struct findings *findings);

/* The keys of an ending. */
void exit_reason_json(struct json *json, const struct exit_reason *reason);

/* The keys stack[], build_ids, stderr, message and cmdline. */
void crash_details_json(struct json *json, const struct crash_details *details);
