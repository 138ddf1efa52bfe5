/* SPDX-License-Identifier: MIT */
/* The totals of a command and its descendants, in memory that does not grow with their number. */
#pragma once

#include "analysis/ledger.h"

#define SURVIVORS_NAMED 5

struct tree_member {
	int64_t pid;
	int64_t amount;
	char comm[32];
};

struct tree {
	struct ledger *ledger;
	int64_t processes;
	int64_t cpu_ns;
	int64_t peak_pss_kb;
	struct tree_member busiest; /* ns */
	struct tree_member largest; /* peak RSS, kB */

	/* The latest sample */
	int64_t pss_kb;
	int64_t survivors;
	struct tree_member named[SURVIVORS_NAMED];
};

void tree_init(struct tree *tree);
void tree_free(struct tree *tree);
void tree_begin_sample(struct tree *tree);
void tree_add(struct tree *tree, const struct row *row);
