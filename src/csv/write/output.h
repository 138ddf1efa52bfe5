/* SPDX-License-Identifier: MIT */
/*
 * The files of a recording: the one that the user named and, beside a 26-column CSV, the full
 * recording. This decides what becomes of an earlier recording of that name, and when to rotate.
 */
#pragma once

#include "csv/write/row_file.h"

#define DEFAULT_OUTPUT "output.csv"

struct output_config {
	const char *path; /* "-" is standard output; a ".gz" name compresses */
	bool extended;
	bool append;
	bool with_full_recording; /* if the file turns out to be a regular one */
	bool keeps_earlier;	  /* as output.old.csv; for DEFAULT_OUTPUT */
	enum secrets secrets;	  /* of whichever file is extended */
	int rows;		  /* enum rows */
	int64_t limit_kb;	  /* for all files and their older parts; 0 for none */
};

struct output;

/* Locks the file. An earlier recording stays as it is until output_begin(). */
int output_open(struct output **output, const struct output_config *config);
int output_begin(struct output *output);

/*
 * A failure of the named file is final, and -EPIPE means that its reader has left. A failure of the
 * full recording is only a warning.
 */
int output_row(struct output *output, const struct row *row);

/* As the row_file_ functions of these names. */
bool output_needs_all_rows(const struct output *output);
int output_end_sample(struct output *output, int64_t left_out);

/*
 * Call between samples. Rotates what is due, and notices a file that was deleted or emptied. With
 * `reopen`, for logrotate, it opens the paths again. Returns 1 if a new part has begun, and the
 * caller must write a part row.
 */
int output_check(struct output *output, bool reopen);

bool output_has_full_recording(const struct output *output);

/* It is an error if the named file has been deleted. */
int output_close(struct output *output);
