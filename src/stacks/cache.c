// SPDX-License-Identifier: MIT
#include "stacks/cache.h"

#include "base/clock.h"
#include "base/hash.h"

static uint64_t user_of(const struct stack_record *stack)
{
	return (uint64_t)stack->uid << 32 | stack->euid;
}

static uint64_t hash_file(const struct mapping *mapping)
{
	const struct file_id *id = &mapping->file;

	return hash_mix(hash_mix(hash_mix(hash_mix(text_hash(mapping_name(mapping)), id->inode),
					  id->device),
				 id->ctime_s),
			id->ctime_ns);
}

/* Equal for the same code wherever it is loaded. 0 for an address that is not in code. */
static uint64_t hash_code(const struct stack_record *stack, uint64_t address)
{
	const struct mapping *mapping = raw_stack_mapping_at(stack, address);

	if (!mapping || !mapping_name(mapping))
		return mapping ? address : 0;
	return hash_mix(hash_file(mapping), address - mapping->start + mapping->file_offset);
}

static uint64_t hash_top(const struct stack_record *stack)
{
	uint64_t pc = raw_stack_pc(stack);

	return hash_mix(raw_stack_mapping_at(stack, pc) ? hash_code(stack, pc) : pc,
			hash_code(stack, raw_stack_return_address(stack)) * 3);
}

static uint64_t hash_words(const struct stack_record *stack, const struct reads *reads)
{
	uint64_t hash = 1;

	for (size_t i = 0; i < reads->count; i++) {
		uint64_t word = 0;

		raw_stack_read(stack, raw_stack_sp(stack) + reads->offsets[i], &word);
		hash = hash_mix(hash, hash_code(stack, word));
	}
	return hash;
}

const struct answer *stack_cache_find(const struct stack_cache *cache,
				      const struct stack_record *stack)
{
	uint64_t top = hash_top(stack);
	int64_t now_ns = boot_ns();

	for (size_t i = 0; i < MIN(cache->added, CACHED_STACKS); i++) {
		const struct cached_stack *cached = cache->at[i];

		if (cached->top == top && cached->user == user_of(stack) &&
		    cached->expires_ns > now_ns &&
		    cached->words == hash_words(stack, &cached->answer.reads))
			return &cached->answer;
	}
	return NULL;
}

void stack_cache_add(struct stack_cache *cache, const struct stack_record *stack,
		     const struct answer *answer, int64_t lasts_ns)
{
	struct cached_stack **slot = cache->at;
	int64_t now_ns = boot_ns();

	/* Java frames come from a file, and not from the words that were read. */
	if (answer->reads.count > MAX_READS || raw_stack_mapping_with(stack, MAPPING_ROOT))
		return;
	/* Replace an expired entry, or else the oldest. */
	while (slot < cache->at + CACHED_STACKS && *slot && (*slot)->expires_ns > now_ns)
		slot++;
	if (slot == cache->at + CACHED_STACKS || !*slot)
		slot = &cache->at[cache->added++ % CACHED_STACKS];
	*slot = xreallocarray(*slot, 1, sizeof(**slot));
	**slot = (struct cached_stack){ user_of(stack), hash_top(stack),
					hash_words(stack, &answer->reads), now_ns + lasts_ns,
					*answer };
}

void stack_cache_clear(struct stack_cache *cache)
{
	for (size_t i = 0; i < CACHED_STACKS; i++)
		free(cache->at[i]);
	*cache = (struct stack_cache){ 0 };
}

uint64_t stack_files_hash(const struct stack_record *stack)
{
	uint64_t hash = hash_mix(1, user_of(stack));

	for (size_t i = 0; i < stack->mapping_count; i++)
		hash += hash_file(&raw_stack_mappings(stack)[i]);
	return hash;
}
