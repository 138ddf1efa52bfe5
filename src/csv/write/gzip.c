// SPDX-License-Identifier: MIT
#include "csv/write/gzip.h"

#include <stdlib.h>
#include <zlib.h>

#define CHUNK_BYTES 16384
#define LEVEL 3 /* the best of zlib's fast levels */
#define MEMORY_LEVEL 7

struct gzip {
	z_stream stream;
};

struct gzip *gzip_new(void)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	if (deflateInit2(&gzip->stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	return gzip;
}

void gzip_free(struct gzip *gzip)
{
	if (gzip)
		deflateEnd(&gzip->stream);
	free(gzip);
}

void gzip_pack(struct gzip *gzip, const struct buffer *text, struct buffer *packed, bool end_member)
{
	z_stream *stream = &gzip->stream;

	if (!text->length && !stream->total_in)
		return;
	stream->next_in = (Bytef *)text->data;
	stream->avail_in = (uInt)text->length;
	do {
		stream->next_out = (Bytef *)buffer_reserve(packed, CHUNK_BYTES);
		stream->avail_out = CHUNK_BYTES;
		deflate(stream, end_member ? Z_FINISH : Z_NO_FLUSH);
		packed->length += CHUNK_BYTES - stream->avail_out;
	} while (!stream->avail_out);
	if (end_member)
		deflateReset(stream);
}
