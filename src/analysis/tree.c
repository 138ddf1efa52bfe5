// SPDX-License-Identifier: MIT
#include "analysis/tree.h"

#include <stdio.h>

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ .ledger = ledger_new(NULL, NULL), .peak_pss_kb = UNKNOWN };
}

void tree_free(struct tree *tree)
{
	ledger_free(tree->ledger);
}

void tree_begin_sample(struct tree *tree)
{
	tree->pss_kb = UNKNOWN;
	tree->survivors = 0;
}

static void name_member(struct tree_member *member, const struct row *row, int64_t amount)
{
	member->pid = row->pid;
	member->amount = amount;
	snprintf(member->comm, sizeof(member->comm), "%s", row->comm);
}

void tree_add(struct tree *tree, const struct row *row)
{
	struct charge charge;

	if (!ledger_add(tree->ledger, row, &charge))
		return;
	tree->processes += charge.first;
	tree->cpu_ns = add_known(tree->cpu_ns, charge.cpu.total_ns);
	if (row->runtime_ns > tree->busiest.amount)
		name_member(&tree->busiest, row, row->runtime_ns);
	if (charge.peak_rss_kb > tree->largest.amount)
		name_member(&tree->largest, row, charge.peak_rss_kb);
	if (row->event != EVENT_LIVE)
		return;
	tree->pss_kb = add_known(tree->pss_kb, row->memory.pss);
	tree->peak_pss_kb = MAX(tree->peak_pss_kb, tree->pss_kb);
	if (tree->survivors < SURVIVORS_NAMED)
		name_member(&tree->named[tree->survivors], row, 0);
	tree->survivors++;
}
