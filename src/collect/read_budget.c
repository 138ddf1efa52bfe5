// SPDX-License-Identifier: MIT
#include "collect/read_budget.h"

#include <stdlib.h>

#define MAX_WAIT_NS (86400 * NS_PER_S)

static double demand_of(const struct read_budget *budget, int64_t cost_ns)
{
	return (double)cost_ns / (double)MAX(budget->interval_ns, 1);
}

int64_t read_budget_wait_ns(struct read_budget *budget, int64_t cost_ns)
{
	if (budget->count == budget->room) {
		budget->room = 2 * budget->room + 64;
		budget->costs_ns = xreallocarray(budget->costs_ns, budget->room, sizeof(cost_ns));
	}
	budget->costs_ns[budget->count++] = cost_ns;
	if (!budget->each || demand_of(budget, cost_ns) <= budget->each)
		return 0;
	return (int64_t)MIN((double)cost_ns / budget->each, (double)MAX_WAIT_NS);
}

static int cheapest_first(const void *a, const void *b)
{
	return descending(*(const int64_t *)b, *(const int64_t *)a);
}

void read_budget_end_sample(struct read_budget *budget)
{
	double left = budget->share;

	budget->each = 0;
	if (budget->count)
		qsort(budget->costs_ns, budget->count, sizeof(int64_t), cheapest_first);
	for (size_t i = 0; i < budget->count && !budget->each; i++) {
		double part = left / (double)(budget->count - i);

		if (demand_of(budget, budget->costs_ns[i]) > part)
			budget->each = part;
		left -= demand_of(budget, budget->costs_ns[i]);
	}
	budget->count = 0;
}

void read_budget_free(struct read_budget *budget)
{
	free(budget->costs_ns);
}
