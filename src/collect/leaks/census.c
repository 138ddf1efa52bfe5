// SPDX-License-Identifier: MIT
#include "collect/leaks/census.h"

#define TURNOVER_PER_LATE_FREE 2 /* where blocks are still being freed, more will be */
#define ALLOWANCE 1.25		 /* between two counts that a steady load makes equal */

int64_t census_judged_until_ns(const struct census *census)
{
	return MIN(census->counted_until_ns, (census->began_ns + census->watched_until_ns) / 2);
}

struct census_site *census_find(const struct census *census, const struct call_site *key)
{
	struct census_site *site;

	HASH_FIND(hh, census->sites, key, sizeof(*key), site);
	return site;
}

void census_add_site(struct census *census, const struct call_site *key,
		     const struct site_counts *counts)
{
	struct census_site *site = xcalloc(1, sizeof(*site));

	site->key = *key;
	memcpy(site->freed, counts->freed, sizeof(site->freed));
	HASH_ADD(hh, census->sites, key, sizeof(site->key), site);
}

struct census_site *census_add_block(struct census *census, const struct block *block)
{
	int64_t since_ns = (int64_t)block->taken_ns - census->began_ns;
	int64_t judged_ns = census_judged_until_ns(census) - census->began_ns;
	struct census_site *site = census_find(census, &block->site);

	if (!site || since_ns < 0 || since_ns >= judged_ns)
		return NULL;
	site->blocks++;
	site->bytes += (int64_t)block->bytes;
	site->quarters |= 1U << since_ns * QUARTERS / judged_ns;
	return site;
}

static uint32_t class_of_time(int64_t ns)
{
	return class_of((uint64_t)(MAX(ns, 0) / NS_PER_US));
}

static double sum_from(const uint32_t counts[CLASSES], uint32_t first)
{
	double sum = 0;

	while (first < CLASSES)
		sum += counts[first++];
	return sum;
}

/*
 * The share of the blocks of one size that take the place of older ones; UNKNOWN_SIZE is of all.
 * Under a steady load, long-lived blocks are taken as fast as old ones are freed. Those that were
 * then seen to be freed too are accounted for.
 */
static double replacing_share(const struct census *census, uint32_t size_class)
{
	int64_t counted_ns = census->counted_until_ns - census->began_ns;
	int64_t judged_ns = census_judged_until_ns(census) - census->began_ns;
	uint32_t late = class_of_time(counted_ns / 2);
	int64_t late_ns = MAX(counted_ns - (NS_PER_US << late), 1);
	double replacing = sum_from(census->old_frees.count[size_class], late) *
			   (double)counted_ns / (double)late_ns;
	double stayed = 0;

	for (const struct census_site *site = census->sites; site; site = site->hh.next) {
		if (site->key.is_mmap ||
		    (size_class != UNKNOWN_SIZE && site->key.size_class != size_class))
			continue;
		replacing -= ALLOWANCE * sum_from(site->freed, late);
		stayed += (double)site->blocks;
	}
	return replacing > 0 && stayed > 0
		       ? replacing * (double)judged_ns / (double)counted_ns / stayed
		       : 0;
}

void census_find_turnover(struct census *census)
{
	uint32_t late = class_of_time(census->watched_until_ns - census_judged_until_ns(census));
	double replacing[CLASSES];

	for (uint32_t size_class = 0; size_class < CLASSES; size_class++)
		replacing[size_class] = replacing_share(census, size_class);
	for (struct census_site *site = census->sites; site; site = site->hh.next) {
		double share = (double)site->changed / (double)MAX(site->reread, 1);

		if (!site->key.is_mmap)
			share +=
				replacing[UNKNOWN_SIZE] + replacing[site->key.size_class % CLASSES];
		site->turnover = MIN((double)site->blocks * share +
					     TURNOVER_PER_LATE_FREE * sum_from(site->freed, late),
				     (double)site->blocks);
	}
}

void census_free(struct census *census)
{
	HASH_RELEASE(census->sites, free);
}
