// SPDX-License-Identifier: MIT
#include "findings/crashes/crash_details.h"

#include <ctype.h>
#include <signal.h>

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

static uint32_t hash_frames(const struct first_frames *first)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < first->count; i++) {
		const struct frame *frame = first->at[i];

		hash = mix(hash, text_hash(frame->function ? frame->function : frame->module));
		/* The order of calls in a recursion can depend on its data. */
		if (first->is_recursion && frame->function)
			return hash;
		if (!frame_is_in_libc(frame) && (frame->module || frame->kind != FRAME_NATIVE))
			hash = mix(hash, (uint32_t)(frame->function ? (uint64_t)frame->line
								    : frame->address));
	}
	return hash;
}

/* Numbers are left out of the hash: a PID, a time or an address differs from life to life. */
static uint32_t hash_message(const struct message *message)
{
	uint32_t hash = 0;

	for (const char *at = message_cause(message); *at; at++)
		if (isdigit((unsigned char)*at))
			at += strspn(at + 1, "0123456789abcdefx");
		else
			hash = mix(hash, (unsigned char)*at);
	return hash;
}

static uint32_t as_key(uint32_t hash)
{
	return hash << 1 | 1;
}

static void set_keys(struct crash_site *site, const struct row *row)
{
	const struct crash_details *details = &site->details;
	bool aborted = row->signal == SIGABRT && !row->fault_addr;
	struct first_frames first;
	struct message message;
	struct stack stack;

	stack_parse(&stack, details->stack);
	first = first_frames(&stack, details->stack_overflow);
	site->key = details->stack ? as_key(hash_frames(&first)) : 0;
	if (first.own)
		return;
	message = message_of(details->last_words);
	/* What a program happened to print before a fault does not tell one fault from another. */
	if (!details->stack)
		site->key = message.count ? as_key(hash_message(&message)) : 0;
	else if (message_is_complaint(&message) || (message.count && aborted))
		site->words_key = as_key(hash_message(&message));
	else if (row->derived.all_words_heard)
		site->words_key = as_key(0);
}

struct crash_site crash_site_of_row(const struct row *row)
{
	struct crash_site site = { .count = 1,
				   .details = { row->stack, row->build_ids, row->last_words,
						row->cmdline, row->stack_overflow > 0 },
				   .chain = row->derived.chain };

	if (row->stack || row->last_words)
		set_keys(&site, row);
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
	struct crash_details copy;

	kept->key = later->key;
	kept->words_key = later->words_key ?: kept->words_key;
	kept->count += later->count;
	chain_replace(&kept->chain, later->chain);
	if (!bytes || kept_bytes + bytes > MAX_KEPT_BYTES)
		return;
	/* Without --stderr, only a few lives of a loop have last words. */
	copy = (struct crash_details){ copy_text(details->stack), copy_text(details->build_ids),
				       copy_text(details->last_words ?: kept->details.last_words),
				       copy_text(details->cmdline), details->stack_overflow };
	crash_details_free(&kept->details);
	kept->details = copy;
	kept_bytes += crash_details_bytes(&kept->details);
}

void crash_site_offer_words(struct crash_site *kept, const char *last_words)
{
	struct crash_details *details = &kept->details;

	if (!last_words || message_of(last_words).rank <= message_of(details->last_words).rank)
		return;
	kept_bytes += bytes_of(last_words) - bytes_of(details->last_words);
	free((char *)details->last_words);
	details->last_words = xstrdup(last_words);
}

void crash_site_free(struct crash_site *kept)
{
	crash_details_free(&kept->details);
	chain_release(kept->chain);
	*kept = (struct crash_site){ 0 };
}
