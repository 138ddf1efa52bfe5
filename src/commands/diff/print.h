/* SPDX-License-Identifier: MIT */
/* `gossip-bpf diff` in its three forms. `top` limits each list. */
#pragma once

#include <stdio.h>

#include "commands/diff/changes.h"
#include "text/table.h"

void diff_text(const struct comparison *comparison, int64_t top, FILE *out);
void diff_json(const struct comparison *comparison, FILE *out);

/* Both reports must have been read `with_curves`. */
void diff_html(const struct comparison *comparison, int64_t top, FILE *out);

bool diff_finds_anything(const struct comparison *comparison);

/* The rest is what the forms share. */

/* The next listed finding of `side`, after `previous`, that the other side lacks; or NULL. */
const struct finding *diff_next_finding(const struct comparison *comparison, enum side_id side,
					const struct finding *previous);

/* Each returns how many lines there are, and leaves the table alone if there is none. */
int64_t diff_fill_changes(struct table *table, const struct comparison *comparison, int64_t top);
int64_t diff_fill_only_in(struct table *table, const struct comparison *comparison,
			  enum side_id side, int64_t top);

/* "Old: 60 samples in 59 s, ..." */
struct phrase fmt_side(const struct comparison *comparison, enum side_id side);
