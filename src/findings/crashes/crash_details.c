// SPDX-License-Identifier: MIT
#include "findings/crashes/crash_details.h"

#include <ctype.h>

#include "base/hash.h"
#include "findings/crashes/first_frames.h"
#include "model/message.h"
#include "pipeline/chains.h"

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

/* Numbers are left out of the hash: a PID, a time or an address differs from life to life. */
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

struct crash_site crash_site_of_row(const struct row *row)
{
	struct crash_site site = { 0,
				   1,
				   { row->stack, row->build_ids, row->last_words, row->cmdline },
				   row->derived.chain };

	if (row->stack)
		site.key = hash_frames(row->stack) << 1 | 1;
	else if (row->last_words)
		site.key = hash_message(row->last_words) << 1 | 1;
	return site;
}

static size_t bytes_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static size_t crash_details_bytes(const struct crash_details *details)
{
	return bytes_of(details->stack) + bytes_of(details->build_ids) +
	       bytes_of(details->last_words) + bytes_of(details->cmdline);
}

static const char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static void crash_details_free(struct crash_details *details)
{
	kept_bytes -= crash_details_bytes(details);
	free((char *)details->stack);
	free((char *)details->build_ids);
	free((char *)details->last_words);
	free((char *)details->cmdline);
}

void crash_site_add(struct crash_site *kept, const struct crash_site *later)
{
	const struct crash_details *details = &later->details;
	size_t bytes = crash_details_bytes(details);
	const char *last_words;

	kept->key = later->key;
	kept->count += later->count;
	chain_replace(&kept->chain, later->chain);
	if (!bytes || kept_bytes + bytes > MAX_KEPT_BYTES)
		return;
	/* Without --stderr, only a few lives of a loop have last words. */
	last_words = copy_text(details->last_words ?: kept->details.last_words);
	crash_details_free(&kept->details);
	kept->details =
		(struct crash_details){ copy_text(details->stack), copy_text(details->build_ids),
					last_words, copy_text(details->cmdline) };
	kept_bytes += crash_details_bytes(&kept->details);
}

void crash_site_free(struct crash_site *kept)
{
	crash_details_free(&kept->details);
	chain_release(kept->chain);
	*kept = (struct crash_site){ 0 };
}
