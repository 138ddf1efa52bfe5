// SPDX-License-Identifier: MIT
#include "analysis/clues.h"

#include <ctype.h>

#include "analysis/chains.h"
#include "analysis/first_frames.h"
#include "base/hash.h"
#include "model/message.h"

#define MAX_KEPT_BYTES (64 << 20)

static size_t kept_bytes;

static uint32_t mix(uint32_t hash, uint32_t value)
{
	return hash * 16777619 + value;
}

static uint32_t hash_frames(const char *cell)
{
	struct first_frames first;
	struct stack stack;
	uint32_t hash = 0;

	stack_parse(&stack, cell);
	first = first_frames(&stack);
	for (size_t i = 0; i < first.count; i++) {
		const struct frame *frame = first.at[i];

		hash = mix(hash, text_hash(frame->function ? frame->function : frame->module));
		if (!frame_is_in_libc(frame) && frame->module)
			hash = mix(hash, (uint32_t)(frame->function ? (uint64_t)frame->line
								    : frame->address));
	}
	return hash;
}

/* Without its numbers: a PID, a time or an address differs from run to run. */
static uint32_t hash_message(const char *last_words)
{
	const struct message message = message_of(last_words);
	uint32_t hash = 0;

	for (const char *at = message.text; *at; at++)
		if (isdigit((unsigned char)*at))
			at += strspn(at + 1, "0123456789abcdefx");
		else
			hash = mix(hash, (unsigned char)*at);
	return hash;
}

struct place place_of_row(const struct row *row)
{
	struct place place = { 0,
			       1,
			       { row->stack, row->build_ids, row->last_words, row->cmdline },
			       row->derived.chain };

	if (row->stack)
		place.key = hash_frames(row->stack) << 1 | 1;
	else if (row->last_words)
		place.key = hash_message(row->last_words) << 1 | 1;
	return place;
}

static size_t bytes_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static size_t clues_bytes(const struct clues *clues)
{
	return bytes_of(clues->stack) + bytes_of(clues->build_ids) + bytes_of(clues->last_words) +
	       bytes_of(clues->cmdline);
}

static const char *copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static void clues_free(struct clues *clues)
{
	kept_bytes -= clues_bytes(clues);
	free((char *)clues->stack);
	free((char *)clues->build_ids);
	free((char *)clues->last_words);
	free((char *)clues->cmdline);
}

void place_add(struct place *kept, const struct place *later)
{
	const struct clues *clues = &later->clues;
	size_t bytes = clues_bytes(clues);
	const char *last_words;

	kept->key = later->key;
	kept->count += later->count;
	chain_replace(&kept->chain, later->chain);
	if (!bytes || kept_bytes + bytes > MAX_KEPT_BYTES)
		return;
	/* Without --stderr only a few runs of a loop are heard. */
	last_words = copy(clues->last_words ?: kept->clues.last_words);
	clues_free(&kept->clues);
	kept->clues = (struct clues){ copy(clues->stack), copy(clues->build_ids), last_words,
				      copy(clues->cmdline) };
	kept_bytes += clues_bytes(&kept->clues);
}

void place_free(struct place *kept)
{
	clues_free(&kept->clues);
	chain_release(kept->chain);
	*kept = (struct place){ 0 };
}
