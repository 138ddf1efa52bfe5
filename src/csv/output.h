/* SPDX-License-Identifier: MIT */
/* The file that a recording goes to. It always ends on a finished sample, or can be made to. */
#pragma once

#include "model/row.h"

struct output_config {
	const char *path; /* "-" is standard output; a ".gz" name compresses */
	bool extended;
	bool append;
	bool owner_only;
};

struct output;

/* Locks the file, and has written the header if one is due. */
int output_open(struct output **output, const struct output_config *config);

/* A failure of these two is final. -EPIPE, the reader having left, comes with no message. */
int output_row(struct output *output, const struct row *row);
int output_end_sample(struct output *output);

/*
 * For logrotate, between samples. Returns 1 if a new part has begun, which then wants its part row.
 * If the name cannot be opened, the old file stays in use.
 */
int output_reopen(struct output *output);

int output_close(struct output *output);
