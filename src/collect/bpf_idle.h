/* SPDX-License-Identifier: MIT */
/* An idle process is listed with only a short record. This puts its last full one there. */
#pragma once

#include "base/buffer.h"

/* All zeroes is empty. */
struct idle_listing {
	struct buffer given; /* for the kernel to fill */
	struct buffer before;
};

/*
 * Makes `records`, which holds the listing before, that of `given`. Those that it carries over get
 * RECORD_IDLE. False if one is not there: every process must then be described again.
 */
bool idle_listing_expand(struct idle_listing *listing, struct buffer *records);
void idle_listing_free(struct idle_listing *listing);
