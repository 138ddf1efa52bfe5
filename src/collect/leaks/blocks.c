// SPDX-License-Identifier: MIT
#include "collect/leaks/blocks.h"

#include <bpf/bpf.h>

#define SAMPLE_OF_EACH_SITE 16
#define MAX_SAMPLE 4096
#define READ_WORDS 4
#define MAX_NAMED_STACKS 400
#define STACKS_OF_EACH_SITE 24

static void read_sites(const struct tracing *tracing, struct census *census)
{
	int map = bpf_map__fd(tracing->skeleton->maps.sites);
	struct call_site key = { 0 };
	struct site_counts counts;

	while (!bpf_map_get_next_key(map, &key, &key))
		if (!bpf_map_lookup_elem(map, &key, &counts))
			census_add_site(census, &key, &counts);
}

/* The table gives the blocks in no order, so each site's first ones are a fair sample. */
struct block_sample blocks_count(const struct tracing *tracing, struct census *census)
{
	int map = bpf_map__fd(tracing->skeleton->maps.blocks);
	struct block_sample sample = { 0 };
	__u64 address = 0;
	struct block block;

	read_sites(tracing, census);
	while (!bpf_map_get_next_key(map, &address, &address)) {
		struct census_site *site = bpf_map_lookup_elem(map, &address, &block)
						   ? NULL
						   : census_add_block(census, &block);

		if (!site || site->key.is_mmap || site->blocks > SAMPLE_OF_EACH_SITE ||
		    sample.count == MAX_SAMPLE)
			continue;
		sample.at = grow_array(sample.at, sample.count, sizeof(*sample.at));
		sample.at[sample.count++] =
			(struct sampled_block){ address, block.bytes, .site = site };
	}
	return sample;
}

static uint64_t hash_contents(const struct tracing *tracing, const struct sampled_block *block)
{
	uint64_t words[READ_WORDS] = { 0 };
	uint64_t hash = target_read(&tracing->target, block->address, words,
				    MIN(block->bytes, sizeof(words)));

	for (size_t i = 0; i < READ_WORDS; i++)
		hash = hash_mix(hash, words[i]);
	return hash;
}

void blocks_read(const struct tracing *tracing, struct block_sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		sample->at[i].contents = hash_contents(tracing, &sample->at[i]);
}

void blocks_reread(const struct tracing *tracing, const struct block_sample *sample)
{
	for (const struct sampled_block *block = sample->at; block < sample->at + sample->count;
	     block++) {
		block->site->reread++;
		block->site->changed += block->contents != hash_contents(tracing, block);
	}
}

struct site_stack {
	const struct stack_record *stack;
	const struct census_site *site;
	size_t suspect; /* an index; SIZE_MAX if it has none */
};

static int compare_by_site(const void *a, const void *b)
{
	const struct census_site *first = ((const struct site_stack *)a)->site,
				 *second = ((const struct site_stack *)b)->site;

	return descending(first->bytes, second->bytes)
		       ?: memcmp(&first->key, &second->key, sizeof(first->key));
}

/* The stacks of the largest sites. A block that is too young to count may still be freed. */
static size_t choose_stacks(const struct tracing *tracing, const struct census *census,
			    struct site_stack *chosen)
{
	int map = bpf_map__fd(tracing->skeleton->maps.blocks);
	size_t count = 0, kept = 0;
	struct block block;

	for (size_t i = 0; i < tracing->stacks.count; i++) {
		chosen[count].stack = tracing->stacks.at[i];
		if (bpf_map_lookup_elem(map, &chosen[count].stack->memory, &block))
			continue;
		chosen[count].site = census_find(census, &block.site);
		count += chosen[count].site &&
			 (int64_t)block.taken_ns < census_judged_until_ns(census);
	}
	qsort(chosen, count, sizeof(*chosen), compare_by_site);
	for (size_t i = 0; i < count && kept < MAX_NAMED_STACKS; i++)
		if (kept < STACKS_OF_EACH_SITE ||
		    chosen[kept - STACKS_OF_EACH_SITE].site != chosen[i].site)
			chosen[kept++] = chosen[i];
	return kept;
}

/* With `any_size`, for a site that has no stack of its own. */
static bool stands_for(const struct site_stack *stack, const struct census_site *site,
		       bool any_size)
{
	return stack->suspect != SIZE_MAX &&
	       (any_size ? stack->site->key.caller == site->key.caller &&
				   stack->site->key.depth == site->key.depth
			 : stack->site == site);
}

/* Returns whether any stack stands for the site. */
static bool share_out(const struct census_site *site, const struct site_stack *stacks, size_t count,
		      bool any_size, struct suspects *suspects)
{
	double shares = 0;

	for (size_t i = 0; i < count; i++)
		shares += stands_for(&stacks[i], site, any_size);
	for (size_t i = 0; i < count; i++) {
		struct suspect *suspect;

		if (!stands_for(&stacks[i], site, any_size))
			continue;
		suspect = &suspects->at[stacks[i].suspect];
		suspect->bytes += (double)site->bytes / shares;
		suspect->blocks += (double)site->blocks / shares;
		suspect->turnover += site->turnover / shares;
		suspect->quarters |= site->quarters;
		suspect->is_mmap |= site->key.is_mmap;
	}
	return shares > 0;
}

void blocks_name(struct tracing *tracing, const struct census *census, struct suspects *suspects)
{
	struct site_stack *stacks = xcalloc(tracing->stacks.count + 1, sizeof(*stacks));
	size_t count = choose_stacks(tracing, census, stacks);

	for (size_t i = 0; i < count; i++) {
		const struct suspect *suspect =
			tracing_name_stack(tracing, stacks[i].stack, suspects);

		stacks[i].suspect = suspect ? (size_t)(suspect - suspects->at) : SIZE_MAX;
	}
	for (const struct census_site *site = census->sites; site; site = site->hh.next)
		if (site->blocks && !share_out(site, stacks, count, false, suspects))
			share_out(site, stacks, count, true, suspects);
	free(stacks);
}
