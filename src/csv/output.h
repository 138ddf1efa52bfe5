/* SPDX-License-Identifier: MIT */
/* The file that a recording goes to. It always ends on a finished sample, or can be made to. */
#pragma once

#include "csv/thinning.h"

struct output_config {
	const char *path; /* "-" is standard output; a ".gz" name compresses */
	bool extended;
	bool append;
	bool owner_only;
	int rows;	  /* enum rows */
	int64_t limit_kb; /* for the file and its rotated parts; 0 for none */
};

struct output;

/* Locks the file, and has written the header if one is due. */
int output_open(struct output **output, const struct output_config *config);

/* Fills in the cells that tell of the file, such as Row_Count. A failure of these two is final.
 * -EPIPE means that the reader has left. */
int output_row(struct output *output, const struct row *row);
int output_end_sample(struct output *output);

/*
 * For logrotate, between samples. Returns 1 if a new part has begun, which then wants its part row.
 * If the name cannot be opened, the old file stays in use.
 */
int output_reopen(struct output *output);

/*
 * Between samples: does the same if the file has been deleted, or emptied as logrotate's
 * copytruncate does. Or rotates it, if the disk limit asks for that. It is an error if a deleted
 * file cannot be made anew.
 */
int output_check(struct output *output);

/* It is an error if the file has been deleted. */
int output_close(struct output *output);
