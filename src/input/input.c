// SPDX-License-Identifier: MIT
#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/log.h"
#include "input/kept_pipes.h"

#define CHUNK_BYTES 65536
#define MAGIC_BYTES (sizeof(GZIP_MAGIC) - 1)

/* Damaged data inflates to nonsense, so a member's text is held back until its checksum agrees. */
#define MAX_HELD_BYTES (4 << 20)

#define MAX_SEARCHED_BYTES (1 << 20)

/* This many zeroes in a row are taken for a block that never reached the disk. */
static const char zeroes[16];

struct input {
	const char *name;
	int fd;
	off_t offset;
	off_t size;
	bool regular_file;
	bool gzip;
	bool at_end; /* of the file; `packed` and `text` may hold more */
	bool cut_off;

	struct buffer text; /* inflated; input_read() has returned the first `given` bytes */
	size_t given;

	z_stream stream;
	struct buffer packed;
	size_t member;	/* where in `packed` the current member begins */
	size_t used;	/* how far `packed` has been inflated */
	bool streaming; /* the member is too large to hold, so some has been given unchecked */
};

static ssize_t read_fully(struct input *input, char *out, size_t bytes)
{
	size_t done = 0;

	while (done < bytes && !input->at_end) {
		ssize_t got = read(input->fd, out + done, bytes - done);

		/* Standard input may have been left non-blocking. */
		if (got < 0 && errno == EAGAIN &&
		    poll(&(struct pollfd){ .fd = input->fd, .events = POLLIN }, 1, -1) > 0)
			continue;
		if (got < 0)
			return log_errno(errno, "cannot read %s", input->name);
		input->at_end = !got;
		input->offset += got;
		done += (size_t)got;
	}
	return (ssize_t)done;
}

/* Drops what lies before the current member, and appends a chunk. Returns the bytes added. */
static ssize_t read_packed(struct input *input)
{
	struct buffer *packed = &input->packed;
	ssize_t got;

	if (input->member) {
		packed->length -= input->member;
		memmove(packed->data, packed->data + input->member, packed->length);
		input->used -= input->member;
		input->member = 0;
	}
	got = read_fully(input, buffer_reserve(packed, CHUNK_BYTES), CHUNK_BYTES);
	packed->length += (size_t)MAX(got, 0);
	return got;
}

/* Inflates `packed` up to `end`, or until the text has `limit` bytes. Returns zlib's status. */
static int inflate_to(struct input *input, size_t end, size_t limit)
{
	z_stream *stream = &input->stream;
	int status;

	stream->next_in = (Bytef *)input->packed.data + input->used;
	stream->avail_in = (uInt)(end - input->used);
	do {
		stream->next_out = (Bytef *)buffer_reserve(&input->text, CHUNK_BYTES);
		stream->avail_out = CHUNK_BYTES;
		status = inflate(stream, Z_NO_FLUSH);
		input->text.length += CHUNK_BYTES - stream->avail_out;
	} while (status == Z_OK && !stream->avail_out && input->text.length < limit);
	if (status == Z_MEM_ERROR)
		out_of_memory();
	input->used = end - stream->avail_in;
	return status == Z_BUF_ERROR ? Z_OK : status;
}

/* The first `pattern` after the member's first byte that begins before `end`; or 0. */
static size_t find_in_member(const struct input *input, const char *pattern, size_t bytes,
			     size_t end)
{
	const char *from = input->packed.data + input->member + 1, *found;

	end = MIN(end + bytes - 1, input->packed.length);
	if (end <= input->member)
		return 0;
	found = memmem(from, end - input->member - 1, pattern, bytes);
	return found ? (size_t)(found - input->packed.data) : 0;
}

/*
 * Keeps a damaged member's text up to its first block of zeroes, or none of it if there is no such
 * block. Appends a zero byte to mark the damage.
 */
static void keep_intact_text(struct input *input)
{
	size_t intact_end = find_in_member(input, zeroes, sizeof(zeroes), input->used);

	input->text.length = 0;
	input->used = input->member;
	inflateReset(&input->stream);
	if (intact_end && inflate_to(input, intact_end, MAX_HELD_BYTES) != Z_OK)
		input->text.length = 0;
	buffer_append(&input->text, "", 1);
}

static int skip_damaged_member(struct input *input)
{
	bool only_zeroes = true;

	keep_intact_text(input);
	do {
		only_zeroes &= !input->packed.data[input->member];
		input->used = ++input->member;
		if (input->packed.length - input->member < MAGIC_BYTES) {
			ssize_t got = read_packed(input);

			if (got < 0)
				return (int)got;
		}
		if (input->packed.length - input->member >= MAGIC_BYTES &&
		    memcmp(input->packed.data + input->member, GZIP_MAGIC, MAGIC_BYTES) == 0)
			return 0;
	} while (input->member < input->packed.length);
	input->cut_off |= !only_zeroes;
	return 0;
}

/* The file has ended inside a member: it was cut off, or inflating has run on through damage. */
static int end_inside_member(struct input *input)
{
	size_t end = input->packed.length;

	if (!input->streaming && (find_in_member(input, zeroes, sizeof(zeroes), end) ||
				  find_in_member(input, GZIP_MAGIC, MAGIC_BYTES, end)))
		return skip_damaged_member(input);
	input->cut_off = true;
	input->streaming = false;
	return 0;
}

/* Fills `text` with the next member, or the next piece of a large one. */
static int inflate_member(struct input *input)
{
	size_t limit = input->streaming ? CHUNK_BYTES : MAX_HELD_BYTES;

	input->member = input->used;
	if (!input->streaming)
		inflateReset(&input->stream);
	for (;;) {
		int status = inflate_to(input, input->packed.length, limit);
		ssize_t got;

		if (status != Z_OK && status != Z_STREAM_END && input->streaming)
			return log_error(EINVAL, "%s: the gzip data is damaged", input->name);
		if (status != Z_OK && status != Z_STREAM_END)
			return skip_damaged_member(input);
		if (status == Z_STREAM_END || input->text.length >= limit ||
		    input->used - input->member >= limit) {
			input->streaming = status != Z_STREAM_END;
			return 0;
		}
		got = read_packed(input);
		if (got <= 0)
			return got ? (int)got : end_inside_member(input);
	}
}

/* Returns whether there may be more, or a negative errno. */
static int refill_text(struct input *input)
{
	int err;

	input->text.length = input->given = 0;
	if (input->used == input->packed.length && !input->streaming) {
		ssize_t got;

		input->member = input->used;
		got = read_packed(input);
		if (got <= 0)
			return (int)got;
	}
	err = inflate_member(input);
	return err ? err : true;
}

ssize_t input_read(struct input *input, char *out, size_t bytes)
{
	for (size_t done = 0;;) {
		size_t taken = MIN(input->text.length - input->given, bytes - done);
		ssize_t more;

		if (taken)
			memcpy(out + done, input->text.data + input->given, taken);
		input->given += taken;
		done += taken;
		if (!input->gzip) {
			more = read_fully(input, out + done, bytes - done);
			return more < 0 ? more : (ssize_t)done + more;
		}
		more = done < bytes ? refill_text(input) : 0;
		if (more <= 0)
			return more < 0 ? more : (ssize_t)done;
	}
}

static int detect_gzip(struct input *input)
{
	char start[MAGIC_BYTES];
	ssize_t got = read_fully(input, start, sizeof(start));

	if (got < 0)
		return (int)got;
	input->gzip = got == MAGIC_BYTES && memcmp(start, GZIP_MAGIC, MAGIC_BYTES) == 0;
	buffer_append(input->gzip ? &input->packed : &input->text, start, (size_t)got);
	if (input->gzip && inflateInit2(&input->stream, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	return 0;
}

int input_open(struct input **result, const char *path)
{
	struct input *input = xcalloc(1, sizeof(*input));
	const char *kept = kept_pipe_path(path), *real = kept ? kept : path;
	bool standard = strcmp(real, "-") == 0;
	struct stat status;
	int err;

	input->name = strcmp(path, "-") == 0 ? "standard input" : path;
	input->fd = standard ? dup(STDIN_FILENO) : open(real, O_RDONLY | O_CLOEXEC);
	err = input->fd < 0 ? log_errno(errno, "cannot open %s", path) : detect_gzip(input);
	if (err) {
		input_close(input);
		return err;
	}
	input->regular_file = !standard && !fstat(input->fd, &status) && S_ISREG(status.st_mode);
	input->size = input->regular_file ? status.st_size : 0;
	*result = input;
	return 0;
}

struct input_position input_position(const struct input *input)
{
	return (struct input_position){ input->offset, input->size, input->gzip,
					input->regular_file,
					input->regular_file && !input->streaming };
}

bool input_seek(struct input *input, off_t offset)
{
	struct buffer *packed = &input->packed;
	const char *found = NULL;

	input->offset = lseek(input->fd, offset, SEEK_SET);
	input->text.length = input->given = packed->length = input->member = input->used = 0;
	input->at_end = input->cut_off = input->streaming = false;
	if (input->offset < 0 || !input->gzip)
		return input->offset >= 0;
	while (!found && packed->length < MAX_SEARCHED_BYTES && read_packed(input) > 0)
		found = memmem(packed->data, packed->length, GZIP_MEMBER_START,
			       GZIP_MEMBER_START_BYTES);
	if (found)
		input->used = (size_t)(found - packed->data);
	return found;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	if (input->gzip)
		inflateEnd(&input->stream);
	if (input->fd >= 0)
		close(input->fd);
	buffer_free(&input->text);
	buffer_free(&input->packed);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

bool input_cut_off(const struct input *input)
{
	return input->cut_off;
}
