// SPDX-License-Identifier: MIT
#include "stacks/profile.h"

#include "base/hash.h"
#include "model/stack.h"

/* A place is a function with so many of its callers. Outer frames are often cut off. */
#define CALLERS 3

struct sample {
	uint64_t places[MAX_FRAMES]; /* a hash for each frame */
	uint64_t lines[MAX_FRAMES];  /* the same, but with each frame's line or address */
	size_t depth;
};

static uint64_t hash_function(const struct frame *frame)
{
	if (frame->function)
		return hash_mix(text_hash(frame->function), frame->kind);
	return frame->module ? hash_mix(text_hash(frame->module), frame->address) : 0;
}

static void read_sample(struct sample *sample, const char *cell)
{
	struct stack stack;

	stack_parse(&stack, cell);
	sample->depth = stack.count;
	for (size_t i = 0; i < stack.count; i++) {
		for (size_t j = i; j <= i + CALLERS && j < stack.count; j++) {
			const struct frame *frame = &stack.frames[j];

			sample->places[i] = hash_mix(sample->places[i], hash_function(frame) + 1);
			sample->lines[i] =
				hash_mix(sample->lines[i],
					 frame->line ? (uint64_t)frame->line : frame->address);
		}
		sample->lines[i] = hash_mix(sample->lines[i], sample->places[i]);
	}
}

static bool holds(const uint64_t *hashes, size_t count, uint64_t hash)
{
	while (count && hashes[count - 1] != hash)
		count--;
	return count;
}

/* One frame of one sample, and how many samples have its place, and its lines too. */
struct candidate {
	size_t sample;
	size_t depth;
	int64_t sharing;
	int64_t sharing_lines;
};

static struct candidate count_sharers(const struct sample *samples, size_t count, size_t sample,
				      size_t depth)
{
	struct candidate candidate = { .sample = sample, .depth = depth };

	for (size_t i = 0; i < count; i++) {
		candidate.sharing +=
			holds(samples[i].places, samples[i].depth, samples[sample].places[depth]);
		candidate.sharing_lines +=
			holds(samples[i].lines, samples[i].depth, samples[sample].lines[depth]);
	}
	return candidate;
}

static bool is_majority(const struct candidate *candidate, size_t count)
{
	return (size_t)candidate->sharing * 2 > count;
}

/* The sample's innermost frame that most samples share, or else the one that is shared most. */
static struct candidate best_of_sample(const struct sample *samples, size_t count, size_t sample)
{
	struct candidate best = { .sample = sample };

	for (size_t depth = 0; depth < samples[sample].depth && !is_majority(&best, count);
	     depth++) {
		const struct candidate candidate = count_sharers(samples, count, sample, depth);

		best = candidate.sharing > best.sharing ? candidate : best;
	}
	return best;
}

/* Of two places that most samples share, the one with fewer lies within the other. */
static bool is_better(const struct candidate *a, const struct candidate *b, size_t count)
{
	if (a->sharing == b->sharing)
		return a->sharing_lines > b->sharing_lines;
	return (a->sharing < b->sharing) == (is_majority(a, count) && is_majority(b, count));
}

struct shared_stack profile_shared_stack(char *const *cells, size_t count)
{
	struct sample *samples = xcalloc(count, sizeof(*samples));
	struct candidate best = { 0 };
	struct buffer cell = { 0 };
	struct stack stack;

	for (size_t i = 0; i < count; i++)
		read_sample(&samples[i], cells[i]);
	for (size_t i = 0; i < count; i++) {
		const struct candidate candidate = best_of_sample(samples, count, i);

		best = is_better(&candidate, &best, count) ? candidate : best;
	}
	free(samples);
	stack_parse(&stack, cells[best.sample]);
	stack_write(&cell, stack.frames + best.depth, stack.count - best.depth, stack.cut);
	return (struct shared_stack){ buffer_string(&cell), best.sample, best.sharing };
}
