// SPDX-License-Identifier: MIT
#include "analysis/census.h"

static enum census_order sort_order; /* HASH_SORT() passes no context */

static void add_to(struct holder *holder, const struct row *row)
{
	if (!holder->processes++)
		holder->vss = holder->swap_pss = holder->hugetlb = UNKNOWN;
	holder->vss = add_known(holder->vss, row->vss_kb);
	holder->rss = add_known(holder->rss, row->memory.rss);
	holder->pss = add_known(holder->pss, row->memory.pss);
	holder->uss = add_known(holder->uss, rollup_uss(&row->memory));
	holder->swap_pss = add_known(holder->swap_pss, row->memory.swap_pss);
	holder->hugetlb = add_known(holder->hugetlb, row->memory.private_hugetlb);
}

int census_add(void *context, const struct row *row)
{
	struct census *census = context;
	struct holder *holder = NULL;

	if (row->pid == census->left_out_pid)
		return 0;
	if (!census->per_process)
		HASH_FIND_STR(census->holders, row->comm, holder);
	if (!holder) {
		holder = xcalloc(1, sizeof(*holder));
		holder->comm = xstrdup(row->comm);
		holder->pid = census->per_process ? row->pid : UNKNOWN;
		if (census->per_process)
			HASH_ADD(hh, census->holders, pid, sizeof(holder->pid), holder);
		else
			HASH_ADD_KEYPTR(hh, census->holders, holder->comm, strlen(row->comm),
					holder);
	}
	add_to(holder, row);
	add_to(&census->total, row);
	return 0;
}

static int64_t score(const struct holder *holder)
{
	const int64_t scores[] = { holder->pss,
				   holder->uss,
				   holder->rss,
				   holder->vss,
				   holder->swap_pss,
				   holder->processes,
				   0 };

	return scores[sort_order];
}

static int compare(const struct holder *a, const struct holder *b)
{
	int order = descending(score(a), score(b));

	return order ? order : strcmp(a->comm, b->comm);
}

void census_sort(struct census *census, enum census_order order)
{
	sort_order = order;
	HASH_SORT(census->holders, compare);
}

static void holder_free(struct holder *holder)
{
	free(holder->comm);
	free(holder);
}

void census_free(struct census *census)
{
	HASH_RELEASE(census->holders, holder_free);
}
