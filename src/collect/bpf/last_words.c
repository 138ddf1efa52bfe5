// SPDX-License-Identifier: MIT
#include "collect/bpf/last_words.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/bpf/secrets.h"
#include "model/message.h"

#define MIDDLE_GAP "\n" LAST_WORDS_GAP "\n"

/* Older words say nothing of the death. But a program can take a while to exit after an error. */
#define RECENT_MS 1000
#define RECENT_COMPLAINT_MS 10000

/* A record, with its large ring if it has one. */
struct writes {
	const struct stderr_record *record;
	const char *long_ring; /* or NULL */
};

/* The offset of the first byte that may have been written at `time_ms` or later. */
static uint64_t offset_at(const struct stderr_record *record, uint32_t time_ms)
{
	uint64_t offset = record->total;

	for (uint32_t back = 1; back <= MIN(record->mark_count, WRITE_MARKS); back++) {
		const struct write_mark *mark =
			&record->marks[(record->mark_count - back) % WRITE_MARKS];

		if ((int32_t)(time_ms - mark->time_ms) >= WRITE_MARK_MS)
			break;
		offset = record->total -
			 MIN((uint32_t)(record->total - mark->offset), record->total);
	}
	return offset;
}

static uint64_t first_in_ring(const struct writes *writes)
{
	const struct stderr_record *record = writes->record;
	uint64_t first = record->total - MIN(record->total, STDERR_BYTES);

	if (!writes->long_ring)
		return first;
	return MIN(first,
		   MAX(record->long_start, record->total - MIN(record->total, LONG_BURST_BYTES)));
}

static char byte_in_ring(const struct writes *writes, uint64_t at)
{
	if (writes->long_ring && writes->record->total - at > STDERR_BYTES)
		return writes->long_ring[at % LONG_BURST_BYTES];
	return writes->record->tail[at % STDERR_BYTES];
}

/* Marks runs of zeroes, which are bytes that could not be read. The text never grows. */
static void mark_zeroes(struct buffer *buffer)
{
	char *text = buffer->data;
	size_t kept = 0;

	for (size_t at = 0; at < buffer->length;) {
		size_t zeroes = 0;

		while (at + zeroes < buffer->length && !text[at + zeroes])
			zeroes++;
		if (zeroes >= strlen(LAST_WORDS_GAP))
			kept = (size_t)((char *)mempcpy(text + kept, LAST_WORDS_GAP,
							strlen(LAST_WORDS_GAP)) -
					text);
		else
			text[kept++] = (char)(zeroes ? '?' : text[at]);
		at += MAX(zeroes, 1);
	}
	buffer->length = kept;
}

/* The bytes between two offsets, with MIDDLE_GAP in place of those that were not kept. */
static struct buffer text_between(const struct writes *writes, uint64_t from, uint64_t to)
{
	const struct stderr_record *record = writes->record;
	uint64_t in_ring = first_in_ring(writes), at = from;
	struct buffer text = { 0 };

	while (at < to) {
		if (at >= in_ring) {
			buffer_append(&text, &(char){ byte_in_ring(writes, at++) }, 1);
		} else if (at >= record->burst_start &&
			   at - record->burst_start < BURST_HEAD_BYTES) {
			buffer_append(&text, &record->head[at++ - record->burst_start], 1);
		} else {
			buffer_puts(&text, MIDDLE_GAP);
			at = at < record->burst_start ? MIN(record->burst_start, in_ring) : in_ring;
		}
	}
	mark_zeroes(&text);
	return text;
}

/*
 * A secret is recognised only by the text around it. So this leaves out the word before each gap,
 * and the rest of the line after it.
 */
static void append_whole_parts(struct buffer *out, const char *text)
{
	for (const char *gap; (gap = strstr(text, MIDDLE_GAP));) {
		buffer_append(out, text, (size_t)(gap - text));
		while (out->length && !strchr(" \t\n", out->data[out->length - 1]))
			out->length--;
		text = strchrnul(gap + strlen(MIDDLE_GAP), '\n');
	}
	buffer_puts(out, text);
}

/* Appends the lines that say most, masked, unless their rank is below `least`. */
static void append_telling_lines(struct buffer *out, const char *text, enum line_rank least)
{
	struct buffer whole = { 0 }, lines = { 0 }, masked = { 0 };

	append_whole_parts(&whole, text);
	if (message_keep_lines(&lines, buffer_string(&whole)) >= least)
		mask_secrets(&masked, buffer_string(&lines));
	for (char *rest = buffer_string(&masked); rest && *rest;)
		message_append_shortened(out, strsep(&rest, "\n"));
	buffer_free(&whole);
	buffer_free(&lines);
	buffer_free(&masked);
}

/* Fills `out` up to STDERR_BYTES with the end of `text`. */
static void fill_with_end(struct buffer *out, const struct buffer *text)
{
	size_t bytes = MIN(text->length, STDERR_BYTES - MIN(out->length, STDERR_BYTES));

	buffer_append(out, text->data + text->length - bytes, bytes);
}

/*
 * The end of `text`, and the beginning of its last `burst_bytes` if those do not fit. If that would
 * lose the cause, the telling lines come in place of the beginning.
 */
static void append_ends(struct buffer *out, struct buffer *text, const char *head,
			uint64_t burst_bytes)
{
	const struct message whole = message_of(buffer_string(text));
	struct message kept;

	if (burst_bytes > STDERR_BYTES) {
		buffer_append(out, head, BURST_HEAD_BYTES);
		mark_zeroes(out);
		buffer_puts(out, MIDDLE_GAP);
	}
	fill_with_end(out, text);
	kept = message_of(buffer_string(out));
	if (!message_is_complaint(&whole) ||
	    memcmp(whole.lines, kept.lines, sizeof(kept.lines)) == 0)
		return;
	out->length = 0;
	append_telling_lines(out, buffer_string(text), RANK_GIVING_UP);
	buffer_puts(out, LAST_WORDS_GAP "\n");
	fill_with_end(out, text);
}

static uint64_t first_complaint(const struct words_cell *words, const struct stderr_record *record)
{
	return offset_at(record,
			 words->time_ms - (words->crashed ? RECENT_MS : RECENT_COMPLAINT_MS));
}

static void append_stderr(struct buffer *out, const struct words_cell *words,
			  const struct writes *writes)
{
	const struct stderr_record *record = writes->record;
	uint64_t recent = offset_at(record, words->time_ms - RECENT_MS);
	struct buffer older = text_between(writes, first_complaint(words, record), recent);
	struct buffer newer = text_between(writes, recent, record->total), text = { 0 };

	append_telling_lines(&text, buffer_string(&older), RANK_GIVING_UP);
	buffer_puts(&text, buffer_string(&newer));
	if (words->whole && text.length <= STDERR_BYTES)
		buffer_puts(out, buffer_string(&text));
	else if (words->whole)
		append_ends(out, &text, record->head,
			    record->burst_start >= recent ? record->total - record->burst_start
							  : 0);
	else
		append_telling_lines(out, buffer_string(&text), RANK_FRAME);
	buffer_free(&older);
	buffer_free(&newer);
	buffer_free(&text);
}

static bool names_pid(const char *line, uint32_t pid)
{
	for (const char *at = line; *(at += strcspn(at, "0123456789"));) {
		/* Not a part of a time, a date or a version. */
		bool apart = at == line || strchr(" ([=#", at[-1]) ||
			     (at - line >= 4 && strncmp(at - 4, "pid:", 4) == 0);
		char *end;

		if (strtoul(at, &end, 10) == pid && apart && !strchr(":./-", *end ?: ' '))
			return true;
		at = end;
	}
	return false;
}

static void keep_lines_with_pid(struct buffer *text, uint32_t pid)
{
	struct buffer whole = { 0 };

	append_whole_parts(&whole, buffer_string(text));
	text->length = 0;
	for (char *rest = buffer_string(&whole), *line; (line = strsep(&rest, "\n"));)
		if (names_pid(line, pid))
			buffer_printf(text, "%s\n", line);
	buffer_free(&whole);
}

/* Appends the cell so far, and the complaints of another stream if they say more. */
static void append_with_complaints(struct buffer *out, const struct words_cell *words,
				   const struct writes *writes)
{
	const struct stderr_record *record = writes->record;
	struct buffer text = text_between(writes, first_complaint(words, record), record->total);
	enum line_rank least = MAX(message_of(words->text).rank + 1, RANK_GIVING_UP);
	size_t own_bytes = words->text ? strlen(words->text) : 0, kept;
	struct buffer lines = { 0 };

	if (record->victim_pid)
		keep_lines_with_pid(&text, record->victim_pid);
	if (own_bytes && words->text[own_bytes - 1] != '\n')
		buffer_puts(&lines, "\n");
	append_telling_lines(&lines, buffer_string(&text),
			     record->victim_pid ? RANK_COMPLAINT : least);
	lines.length = lines.length > 1 ? MIN(lines.length, STDERR_BYTES) : 0;
	kept = MIN(own_bytes, STDERR_BYTES - lines.length);
	buffer_puts(out, own_bytes ? words->text + own_bytes - kept : "");
	buffer_puts(out, buffer_string(&lines));
	buffer_free(&text);
	buffer_free(&lines);
}

void last_words_add(struct words_cell *words, const struct stderr_record *record, size_t bytes)
{
	const struct long_stderr_record *with_ring = (const void *)record;
	const struct writes writes = { record,
				       bytes >= sizeof(*with_ring) ? with_ring->ring : NULL };
	struct buffer cell = { 0 };

	if (record->stream == STREAM_STDERR && !record->victim_pid)
		append_stderr(&cell, words, &writes);
	else
		append_with_complaints(&cell, words, &writes);
	cell.length = MIN(cell.length, STDERR_BYTES);
	free(words->text);
	words->text = cell.length ? xstrdup(buffer_string(&cell)) : NULL;
	buffer_free(&cell);
}
