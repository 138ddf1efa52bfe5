// SPDX-License-Identifier: MIT
#include "collect/last_words.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "model/masking.h"
#include "model/message.h"

#define MIDDLE_GAP "\n" LAST_WORDS_GAP "\n"

/* Zeroes are bytes that could not be read. A run of them never gets longer. */
static char *mark_zeroes(char *text, size_t bytes)
{
	size_t kept = 0;

	for (size_t at = 0; at < bytes;) {
		size_t zeroes = 0;

		while (at + zeroes < bytes && !text[at + zeroes])
			zeroes++;
		if (zeroes >= strlen(LAST_WORDS_GAP))
			kept = (size_t)((char *)mempcpy(text + kept, LAST_WORDS_GAP,
							strlen(LAST_WORDS_GAP)) -
					text);
		else
			text[kept++] = (char)(zeroes ? '?' : text[at]);
		at += MAX(zeroes, 1);
	}
	text[kept] = '\0';
	return text;
}

char *last_words_decode(const struct stderr_record *record)
{
	uint64_t tail_bytes = MIN(record->total, STDERR_BYTES);
	struct buffer text = { 0 };

	if (!record->total)
		return NULL;
	if (record->total - record->burst_start > STDERR_BYTES) {
		buffer_append(&text, record->head, BURST_HEAD_BYTES);
		buffer_puts(&text, MIDDLE_GAP);
		tail_bytes -= text.length;
	}
	for (uint64_t at = record->total - tail_bytes; at < record->total; at++)
		buffer_append(&text, &record->tail[at % STDERR_BYTES], 1);
	return mark_zeroes(buffer_string(&text), text.length);
}

/*
 * A secret can be told only by what stands around it. So this leaves out the word before each cut,
 * the rest of the line after it, and colours, which can come between a name and its value.
 */
static void append_whole_parts(struct buffer *out, const char *text, bool begins_with_cut)
{
	const char *at = begins_with_cut ? strchrnul(text, '\n') : text;

	while (*at) {
		if (strncmp(at, MIDDLE_GAP, strlen(MIDDLE_GAP)) == 0) {
			while (out->length && !strchr(" \t\n", out->data[out->length - 1]))
				out->length--;
			at = strchrnul(at + strlen(MIDDLE_GAP), '\n');
		} else if (at[0] == '\x1b' && at[1] == '[') {
			at += 2 + strspn(at + 2, "0123456789;");
			at += *at != '\0';
		} else {
			buffer_append(out, at++, 1);
		}
	}
}

char *last_words_digest(const struct stderr_record *record)
{
	struct buffer whole = { 0 }, masked = { 0 }, kept = { 0 };
	char *text = last_words_decode(record);

	if (!text)
		return NULL;
	append_whole_parts(&whole, text,
			   record->total > STDERR_BYTES &&
				   record->total - record->burst_start < STDERR_BYTES);
	mask_secrets(&masked, buffer_string(&whole));
	message_keep_telling_lines(&kept, buffer_string(&masked));
	free(text);
	buffer_free(&whole);
	buffer_free(&masked);
	return kept.length ? buffer_string(&kept) : NULL;
}
