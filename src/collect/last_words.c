// SPDX-License-Identifier: MIT
#include "collect/last_words.h"

#include <string.h>

#include "base/buffer.h"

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
