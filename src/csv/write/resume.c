// SPDX-License-Identifier: MIT
#include "csv/write/resume.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "csv/write/gzip.h"
#include "csv/write/writer.h"
#include "model/columns.h"

#define CHUNK_BYTES 16384
#define MAX_SAVED_BYTES (64 << 20)

struct scan {
	int fd;
	off_t size;	     /* less the zeroes that a power cut can leave at the end */
	off_t keep;	     /* where the last whole piece ends */
	struct buffer head;  /* the start of the text */
	struct buffer *tail; /* gzip: the text after `keep` */
	bool tail_too_long;
};

/* Moves *end back to just after the last byte that is, or is not, `byte`. */
static bool search_back(const struct scan *scan, off_t *end, char byte, bool equal)
{
	char chunk[CHUNK_BYTES];

	while (*end) {
		off_t bytes = MIN(*end, CHUNK_BYTES);

		if (pread(scan->fd, chunk, (size_t)bytes, *end - bytes) != bytes)
			return false;
		for (; bytes; bytes--, --*end)
			if ((chunk[bytes - 1] == byte) == equal)
				return true;
	}
	return true;
}

/* Whether `wanted` occurs at `from` or later, before any zeroes that end the file. */
static bool has_bytes(const struct scan *scan, off_t from, const char *wanted, size_t bytes)
{
	char chunk[CHUNK_BYTES];
	ssize_t got;

	for (; from < scan->size; from += got - (ssize_t)bytes + 1) {
		got = pread(scan->fd, chunk, (size_t)MIN(scan->size - from, CHUNK_BYTES), from);
		if (got < (ssize_t)bytes)
			break;
		if (memmem(chunk, (size_t)got, wanted, bytes))
			return true;
	}
	return false;
}

static bool has_member(const struct scan *scan, off_t from)
{
	return has_bytes(scan, from, GZIP_MEMBER_START, GZIP_MEMBER_START_BYTES);
}

static enum resumption scan_plain(struct scan *scan)
{
	size_t bytes = (size_t)MIN(scan->size, CHUNK_BYTES);

	if (pread(scan->fd, buffer_reserve(&scan->head, bytes), bytes, 0) != (ssize_t)bytes)
		return RESUME_UNREADABLE;
	scan->head.length = bytes;
	scan->keep = scan->size;
	return search_back(scan, &scan->keep, '\n', true) ? RESUME_OK : RESUME_UNREADABLE;
}

static void take_text(struct scan *scan, const char *text, size_t bytes)
{
	if (scan->head.length < CHUNK_BYTES)
		buffer_append(&scan->head, text, bytes);
	if (bytes && scan->tail->length > MAX_SAVED_BYTES) {
		scan->tail_too_long = true;
		scan->tail->length = 0;
	}
	buffer_append(scan->tail, text, bytes);
}

/* Inflates from scan->keep to `end`, moving `keep` past each member that ends on a whole row. */
static int inflate_members(struct scan *scan, z_stream *stream, off_t end)
{
	char packed[CHUNK_BYTES], text[CHUNK_BYTES];
	struct buffer *tail = scan->tail;
	off_t at = scan->keep;
	int result;

	inflateReset(stream);
	stream->avail_in = 0;
	tail->length = 0;
	do {
		if (!stream->avail_in && at < end) {
			ssize_t got =
				pread(scan->fd, packed, (size_t)MIN(end - at, CHUNK_BYTES), at);

			if (got <= 0)
				return Z_ERRNO;
			at += got;
			stream->next_in = (Bytef *)packed;
			stream->avail_in = (uInt)got;
		}
		stream->next_out = (Bytef *)text;
		stream->avail_out = sizeof(text);
		result = inflate(stream, Z_NO_FLUSH);
		take_text(scan, text, sizeof(text) - stream->avail_out);
		if (result != Z_STREAM_END)
			continue;
		if (!tail->length || tail->data[tail->length - 1] == '\n') {
			scan->keep = at - stream->avail_in;
			scan->tail_too_long = false;
			tail->length = 0;
		}
		result = inflateReset(stream);
	} while (result == Z_OK);
	stream->next_in = stream->next_out = NULL;
	return result;
}

static enum resumption scan_gzip(struct scan *scan, off_t full_size)
{
	static const char empty_sector[512];
	struct buffer *tail = scan->tail;
	z_stream stream = { 0 };
	int result = Z_BUF_ERROR;

	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	/*
	 * A whole member can end in zeroes, so the first pass includes the file's trailing zeroes.
	 * The second leaves them out, since in a torn member they would inflate to rubbish.
	 */
	inflate_members(scan, &stream, full_size);
	tail->length = 0;
	if (!scan->keep)
		scan->head.length = 0;
	if (scan->keep < scan->size)
		result = inflate_members(scan, &stream, scan->size);
	inflateEnd(&stream);
	/* Damage can inflate without an error, right through the good members that follow it. */
	if (has_member(scan, scan->keep + 1) ||
	    has_bytes(scan, scan->keep, empty_sector, sizeof(empty_sector)))
		return RESUME_DAMAGED;
	if (result != Z_BUF_ERROR || scan->tail_too_long)
		return scan->keep || has_member(scan, 0) ? RESUME_DAMAGED : RESUME_NOT_GZIP;
	while (tail->length && tail->data[tail->length - 1] != '\n')
		tail->length--;
	return RESUME_OK;
}

/* An earlier release's extended header is this one's, less some columns at the end. */
static enum resumption check_header(struct scan *scan, size_t wanted)
{
	const char *head = buffer_string(&scan->head);
	struct buffer header = { 0 };
	size_t count;

	for (count = column_count; count >= DEFAULT_COLUMNS; count--) {
		header.length = 0;
		csv_write_header(&header, count);
		/* A file that ends inside its header has no rows to disagree with. */
		if ((count == wanted || scan->head.length >= header.length) &&
		    memcmp(head, header.data, MIN(header.length, scan->head.length)) == 0)
			break;
	}
	buffer_free(&header);
	if (count == wanted)
		return RESUME_OK;
	if (count < DEFAULT_COLUMNS)
		return !*head || (*head == '#' && strlen(head) < scan->head.length)
			       ? RESUME_DAMAGED
			       : RESUME_NO_HEADER;
	return MIN(count, wanted) == DEFAULT_COLUMNS ? RESUME_OTHER_FORMAT : RESUME_OLDER_HEADER;
}

struct resume resume_examine(int fd, bool gzip, size_t wanted_columns)
{
	struct resume resume = { .verdict = RESUME_UNREADABLE };
	struct scan scan = { .tail = &resume.saved };
	struct stat status;
	char link[32];

	/* The caller's descriptor is only for writing. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (fstat(fd, &status) || (scan.fd = open(link, O_RDONLY | O_CLOEXEC)) < 0)
		return resume;
	scan.size = status.st_size;
	if (search_back(&scan, &scan.size, '\0', false))
		resume.verdict = gzip ? scan_gzip(&scan, status.st_size) : scan_plain(&scan);
	if (resume.verdict == RESUME_OK)
		resume.verdict = check_header(&scan, wanted_columns);
	resume.keep = scan.keep;
	buffer_free(&scan.head);
	close(scan.fd);
	return resume;
}
