// SPDX-License-Identifier: MIT
#include "csv/resume.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"
#include "csv/gzip.h"
#include "csv/writer.h"
#include "model/columns.h"

#define CHUNK_BYTES 16384
#define MAX_SAVED_BYTES (64 << 20)

struct scan {
	const char *path;
	int fd;
	off_t size;	     /* less the zeroes that a power cut can leave at the end */
	off_t keep;	     /* where the last whole piece ends */
	struct buffer head;  /* the start of the text */
	struct buffer *tail; /* gzip: the text after `keep` */
	bool tail_too_long;
};

/* Moves *end back to just after the last byte that is, or is not, `byte`. */
static int search_back(const struct scan *scan, off_t *end, char byte, bool equal)
{
	char chunk[CHUNK_BYTES];

	while (*end) {
		off_t bytes = MIN(*end, CHUNK_BYTES);

		if (pread(scan->fd, chunk, (size_t)bytes, *end - bytes) != bytes)
			return log_errno(EIO, "cannot read %s", scan->path);
		for (; bytes; bytes--, --*end)
			if ((chunk[bytes - 1] == byte) == equal)
				return 0;
	}
	return 0;
}

static int scan_plain(struct scan *scan)
{
	size_t bytes = (size_t)MIN(scan->size, CHUNK_BYTES);

	if (pread(scan->fd, buffer_reserve(&scan->head, bytes), bytes, 0) != (ssize_t)bytes)
		return log_errno(EIO, "cannot read %s", scan->path);
	scan->head.length = bytes;
	scan->keep = scan->size;
	return search_back(scan, &scan->keep, '\n', true);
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

static int scan_gzip(struct scan *scan, off_t full_size)
{
	struct buffer *tail = scan->tail;
	z_stream stream = { 0 };
	int result = Z_BUF_ERROR;

	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	/* A whole member ends in zeroes of its own. In a torn one they would decode to rubbish. */
	inflate_members(scan, &stream, full_size);
	tail->length = 0;
	if (!scan->keep)
		scan->head.length = 0;
	if (scan->keep < scan->size)
		result = inflate_members(scan, &stream, scan->size);
	inflateEnd(&stream);
	if (result != Z_BUF_ERROR || scan->tail_too_long)
		return log_error(
			EINVAL, "cannot append to %s: it is not gzip, or is damaged after byte %jd",
			scan->path, (intmax_t)scan->keep);
	while (tail->length && tail->data[tail->length - 1] != '\n')
		tail->length--;
	return 0;
}

/* An earlier release's extended header is this one's, less some columns at the end. */
static int check_header(struct scan *scan, size_t *count)
{
	size_t fewest = MIN(*count, DEFAULT_COLUMNS + 1);
	struct buffer header = { 0 };

	for (size_t n = column_count; n >= DEFAULT_COLUMNS; n--) {
		bool allowed = n >= fewest && n <= *count, match;

		header.length = 0;
		csv_write_header(&header, n);
		/* A file that ends inside its header has no rows to disagree with. */
		match = (allowed || scan->head.length >= header.length) &&
			memcmp(buffer_string(&scan->head), header.data,
			       MIN(header.length, scan->head.length)) == 0;
		if (!match)
			continue;
		buffer_free(&header);
		if (!allowed)
			return log_error(EINVAL, "cannot append to %s: it was recorded %s -x",
					 scan->path, n > *count ? "with" : "without");
		*count = n;
		return 0;
	}
	buffer_free(&header);
	return log_error(
		EINVAL,
		"cannot append to %s: its first line is not a header as gossip-bpf writes it",
		scan->path);
}

int resume_file(int fd, const char *path, bool gzip, size_t *count, struct buffer *saved)
{
	struct scan scan = { .path = path, .tail = saved };
	struct stat status;
	char link[32];
	int err;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	scan.fd = open(link, O_RDONLY | O_CLOEXEC);
	if (scan.fd < 0 || fstat(fd, &status))
		return log_errno(errno, "cannot read %s", path);
	scan.size = status.st_size;
	err = search_back(&scan, &scan.size, '\0', false);
	if (!err)
		err = gzip ? scan_gzip(&scan, status.st_size) : scan_plain(&scan);
	if (!err)
		err = check_header(&scan, count);
	if (!err && scan.keep < status.st_size) {
		if (ftruncate(fd, scan.keep))
			err = log_errno(errno, "cannot remove the torn end of %s", path);
		else
			log_warning("%s was cut off; removed its torn end", path);
	}
	buffer_free(&scan.head);
	close(scan.fd);
	return err;
}
