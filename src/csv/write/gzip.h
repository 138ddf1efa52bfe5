/* SPDX-License-Identifier: MIT */
/* Compression with one gzip member per sample, so that the file is whole after each. */
#pragma once

#include "base/buffer.h"
#include "input/input.h"

struct gzip;

struct gzip *gzip_new(void);
void gzip_free(struct gzip *gzip);

/* Takes all of `text`, and appends to `packed` what is ready. */
void gzip_pack(struct gzip *gzip, const struct buffer *text, struct buffer *packed,
	       bool end_member);
