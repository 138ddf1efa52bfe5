/* SPDX-License-Identifier: MIT */
/* Making an existing recording ready for --append, however its writer was cut off. */
#pragma once

#include "base/buffer.h"

/*
 * Checks the header and cuts off a torn end, or changes nothing and says why. *columns goes in as
 * this run's count and comes out as the file's. Whole rows from a torn gzip member are put in
 * `saved`, for the caller to write again.
 */
int resume_file(int fd, const char *path, bool gzip, size_t *columns, struct buffer *saved);
