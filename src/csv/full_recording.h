/* SPDX-License-Identifier: MIT */
/*
 * The full recording that goes with a 26-column CSV: its name, and whether the two still agree.
 *
 * At each sample the full recording notes the length and the CRC of the CSV's text so far. A new
 * CSV always begins a new part of the full recording, so each CSV, rotated or not, has one or more
 * whole parts.
 */
#pragma once

#include "csv/rotation.h"
#include "model/row_kinds.h"

struct checksum {
	int64_t bytes;
	int64_t crc;
};

#define NO_CHECKSUM ((struct checksum){ UNKNOWN, UNKNOWN })

/* NO_CHECKSUM stays NO_CHECKSUM. */
struct checksum checksum_add(struct checksum checksum, const char *text, size_t bytes);

static inline bool row_has_checksum(const struct row *row)
{
	return row_opens_sample(row) || row->kind == ROW_START || row->kind == ROW_PART ||
	       row->kind == ROW_END;
}

/* output.csv and output.csv.gz both give output.full.csv.gz. */
struct part_name full_recording_name(const char *csv_path);

/* For --append: the CSV's checksum if its full recording agrees with it; else NO_CHECKSUM. */
struct checksum full_recording_checksum(const char *csv_path);

/*
 * Returns the files to read for `paths`. Each CSV that agrees with its full recording is replaced
 * by that recording's parts, none of them twice. A warning says why a full recording is not used.
 * The caller frees each path, and the array.
 */
char **full_recording_substitute(char *const *paths, size_t *count);
