// SPDX-License-Identifier: MIT
#include "collect/memory/estimate.h"

#include <math.h>

static int64_t file_kb(const struct page_counts *counts)
{
	return MAX(counts->rss - counts->anonymous - counts->shmem, 0);
}

struct rollup estimate_unwalked(const struct page_counts *now)
{
	struct rollup cells;

	fields_clear(&rollup_fields, &cells);
	cells.rss = cells.pss = now->rss;
	cells.anonymous = cells.pss_anon = now->anonymous;
	cells.pss_shmem = now->shmem;
	cells.pss_file = cells.private_clean = file_kb(now);
	cells.pss_dirty = cells.private_dirty = now->anonymous + now->shmem;
	cells.shared_clean = cells.shared_dirty = 0;
	cells.swap = cells.swap_pss = now->swap;
	return cells;
}

/* Adds `change` to a cell, unless the kernel lacks that cell, and keeps it between 0 and `most`. */
static void move(int64_t *cell, int64_t change, int64_t most)
{
	if (known(*cell))
		*cell = MIN(MAX(*cell + change, 0), most);
}

/* How Pss changes when a kind of page, `before` kB with a Pss of `pss`, changes by `change` kB. */
static int64_t share_of(int64_t change, int64_t before, int64_t pss, bool grows_shared)
{
	if (!known(pss) || before <= 0 || (change > 0 && !grows_shared))
		return change;
	return llround((double)change * MIN((double)pss / (double)before, 1));
}

/* The private kB of a change whose Pss is `share`, if each shared page has two users. */
static int64_t private_part(int64_t change, int64_t share)
{
	return change > 0 ? MAX(2 * share - change, 0) : MIN(2 * share - change, 0);
}

struct rollup estimate_from_walk(const struct rollup *walk, int64_t shmem_kb,
				 const struct page_counts *now)
{
	const struct page_counts before = { walk->rss, walk->anonymous, shmem_kb, walk->swap };
	int64_t anon = now->anonymous - before.anonymous, shmem = now->shmem - before.shmem;
	int64_t file = file_kb(now) - file_kb(&before);
	int64_t anon_share = share_of(anon, before.anonymous, walk->pss_anon, false);
	int64_t shmem_share = share_of(shmem, before.shmem, walk->pss_shmem, true);
	int64_t file_share = share_of(file, file_kb(&before), walk->pss_file, false);
	int64_t dirty = private_part(anon, anon_share) + private_part(shmem, shmem_share);
	int64_t clean = private_part(file, file_share);
	struct rollup cells = *walk;

	cells.rss = now->rss;
	cells.anonymous = now->anonymous;
	cells.swap = now->swap;
	move(&cells.pss, anon_share + shmem_share + file_share, now->rss);
	move(&cells.pss_anon, anon_share, now->anonymous);
	move(&cells.pss_shmem, shmem_share, now->shmem);
	move(&cells.pss_file, file_share, now->rss);
	move(&cells.pss_dirty, anon_share + shmem_share, cells.pss);
	move(&cells.private_dirty, dirty, cells.pss);
	move(&cells.shared_dirty, anon + shmem - dirty, now->rss);
	move(&cells.private_clean, clean, cells.pss - MAX(cells.private_dirty, 0));
	move(&cells.shared_clean, file - clean, now->rss);
	move(&cells.referenced, now->rss - before.rss, now->rss);
	move(&cells.swap_pss, share_of(now->swap - before.swap, before.swap, walk->swap_pss, false),
	     now->swap);
	move(&cells.anon_huge_pages, 0, now->anonymous);
	move(&cells.lazy_free, 0, now->anonymous);
	move(&cells.locked, 0, now->rss);
	return cells;
}
