/* SPDX-License-Identifier: MIT */
/* One file that rows are written to. It always ends on a finished sample, or can be made to. */
#pragma once

#include "csv/full_recording.h"
#include "csv/write/thinning.h"

enum secrets {
	SECRETS_NONE,
	SECRETS_IF_PRIVATE, /* last words are left out if the file cannot be given mode 600 */
	SECRETS_ASKED_FOR,  /* it is an error if the file cannot be given mode 600 */
};

struct row_file_config {
	const char *path; /* "-" is standard output; a ".gz" name compresses */
	bool extended;
	bool append;
	bool optional; /* a failure is only a warning */
	enum secrets secrets;
	enum rows rows;

	/* Called when the disk is full. Returns whether to try again. May be NULL. */
	bool (*make_room)(void *context);
	void *context;
};

struct row_file;

/* Opens and locks the file, and changes nothing in it until row_file_begin(). */
int row_file_open(struct row_file **file, const struct row_file_config *config);

/* The file's size; UNKNOWN unless it is a regular file. */
int64_t row_file_bytes(const struct row_file *file);

/* The free space on the file's file system; UNKNOWN if that cannot be told. */
int64_t row_file_free_bytes(const struct row_file *file);

/* With `append`: why rows cannot be added to what the file holds; NULL if they can. */
const char *row_file_obstacle(const struct row_file *file);

/*
 * Empties the file, or with `append` removes a torn end, and writes the header if one is due. If
 * the caller has `renamed` the file, a new one is made in its place.
 */
int row_file_begin(struct row_file *file, bool renamed);

/*
 * row_file_add() fills in the cells that describe the file, such as Row_Count, and leaves out what
 * the format has no place for. A failure of either function is final. -EPIPE means that the reader
 * has left.
 */
int row_file_add(struct row_file *file, const struct row *row);

/* After a machine row. If not, it may be given a sample as a source leaves rows out of one. */
bool row_file_needs_all_rows(const struct row_file *file);
int row_file_end_sample(struct row_file *file, int64_t left_out);

/* Before a start or part row: which of that run's rows to write. */
void row_file_set_rows(struct row_file *file, enum rows rows);

/* The checksum of a 26-column CSV so far. Until set, NO_CHECKSUM if the file was appended to. */
struct checksum row_file_checksum(const struct row_file *file);
void row_file_set_checksum(struct row_file *file, struct checksum checksum);

/*
 * Call between samples, after a rotation. Returns 1 if a new part has begun, and the caller must
 * write a part row. If the path cannot be opened, the old file stays in use.
 */
int row_file_reopen(struct row_file *file);

/*
 * Call between samples. Begins a new part, and returns 1, if the file has been deleted, or emptied
 * as logrotate's copytruncate does. It is an error if a deleted file cannot be created again.
 */
int row_file_check(struct row_file *file);

/* It is an error if the file has been deleted. One that was made but never begun is removed. */
int row_file_close(struct row_file *file);
