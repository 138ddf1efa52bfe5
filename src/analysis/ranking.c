// SPDX-License-Identifier: MIT
#include "analysis/ranking.h"

static enum ranking_order sort_order; /* HASH_SORT() passes no context */

void ranking_init(struct ranking *ranking)
{
	*ranking = (struct ranking){ .ledger = ledger_new(NULL, NULL), .cpu = NO_CPU_USE };
}

static struct contender *contender_new(const struct row *row)
{
	struct contender *contender = xcalloc(1, sizeof(*contender));

	contender->key = row_key(row);
	contender->comm = xstrdup(row->comm);
	contender->cpu = NO_CPU_USE;
	contender->rss_kb = contender->pss_kb = UNKNOWN;
	return contender;
}

static void contender_free(struct contender *contender)
{
	free(contender->comm);
	free(contender);
}

void ranking_clear(struct ranking *ranking)
{
	HASH_RELEASE(ranking->living, contender_free);
	HASH_RELEASE(ranking->dead, contender_free);
	ranking->cpu = NO_CPU_USE;
}

void ranking_free(struct ranking *ranking)
{
	ranking_clear(ranking);
	ledger_free(ranking->ledger);
}

static void add_exit(struct ranking *ranking, const struct row *row, const struct charge *charge,
		     const struct contender *alive)
{
	struct contender *group;

	HASH_FIND_STR(ranking->dead, row->comm, group);
	if (!group) {
		group = contender_new(row);
		HASH_ADD_KEYPTR(hh, ranking->dead, group->comm, strlen(group->comm), group);
	}
	cpu_use_add(&group->cpu, charge->cpu);
	if (alive) /* at an extra sample within this interval */
		cpu_use_add(&group->cpu, alive->cpu);
	group->rss_kb = MAX(group->rss_kb, row->peak_rss_kb);
	group->exits++;
	group->crashes += row_is_crash(row);
}

int ranking_add(void *context, const struct row *row)
{
	const struct process_key key = row_key(row);
	struct ranking *ranking = context;
	struct contender *contender;
	struct charge charge;

	if (!ledger_add(ranking->ledger, row, &charge))
		return 0;
	cpu_use_add(&ranking->cpu, charge.cpu);
	HASH_FIND(hh, ranking->living, &key, sizeof(key), contender);
	if (row->event == EVENT_EXIT) {
		add_exit(ranking, row, &charge, contender);
		return 0;
	}
	if (!contender) {
		contender = contender_new(row);
		HASH_ADD(hh, ranking->living, key, sizeof(key), contender);
	}
	cpu_use_add(&contender->cpu, charge.cpu);
	contender->rss_kb = row->memory.rss;
	contender->pss_kb = row->memory.pss;
	contender->sample = row->sample;
	return 0;
}

static int64_t score(const struct contender *contender)
{
	const int64_t scores[] = { contender->cpu.total_ns, contender->cpu.user_ns,
				   contender->cpu.system_ns, contender->rss_kb, contender->pss_kb };

	return scores[sort_order];
}

/* A crash loop that burns little must not fall off the screen. */
static int compare(const struct contender *a, const struct contender *b)
{
	int order = descending(a->crashes > 0, b->crashes > 0);

	if (!order)
		order = descending(score(a), score(b));
	return order ? order : descending(a->rss_kb, b->rss_kb);
}

void ranking_sort(struct ranking *ranking, enum ranking_order order, int64_t sample)
{
	struct contender *contender, *next;

	HASH_ITER (hh, ranking->living, contender, next) {
		if (contender->sample != sample) {
			HASH_REMOVE(ranking->living, contender);
			contender_free(contender);
		}
	}
	sort_order = order;
	HASH_SORT(ranking->living, compare);
	HASH_SORT(ranking->dead, compare);
}
