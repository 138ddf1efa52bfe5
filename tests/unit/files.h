/* SPDX-License-Identifier: MIT */
/* A fake's rows as CSV files in memory, for the real reader. */
#pragma once

#include "base/buffer.h"
#include "fake.h"

#define FORMAT_1_COLUMNS 59
#define MAX_FILES 8

struct files {
	struct buffer at[MAX_FILES];
	size_t count;
};

/*
 * Adds files with so many of the columns; each part row begins a new one. A row without a Timestamp
 * gets that of its sample in UTC. With `gzip`, each sample is a member.
 */
void files_add(struct files *files, const struct fake *fake, size_t count, bool gzip);
void files_add_text(struct files *files, const char *text);
void files_free(struct files *files);

/* Gives every row from `first` on the Timestamp of a clock that is so far ahead, in that zone. */
void files_set_clock(struct fake *fake, size_t first, int64_t ahead_s, int64_t zone_s);

/* NULL if the reader refuses them. They are named newest first, as a shell would. */
struct report *files_report(const struct files *files);
void files_free_report(struct report *report);

/* What the reader said during the latest files_report(). */
const char *files_messages(void);
