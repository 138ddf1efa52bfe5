/* SPDX-License-Identifier: MIT */
/*
 * The full recording that goes with a 26-column CSV: its name, and whether the two still agree.
 *
 * At each sample the full recording notes the length and the CRC of the CSV's text so far. A new
 * CSV always begins a new part of it, so each CSV, rotated or not, has one or more whole parts.
 */
#pragma once

#include "csv/rotation.h"
#include "model/row_kinds.h"

struct checksum {
	int64_t bytes;
	int64_t crc;
};

#define NO_CHECKSUM ((struct checksum){ UNKNOWN, UNKNOWN })

/* One that is not known stays so. */
struct checksum checksum_add(struct checksum checksum, const char *text, size_t bytes);

static inline bool row_has_checksum(const struct row *row)
{
	return row_opens_sample(row) || row->kind == ROW_START || row->kind == ROW_PART ||
	       row->kind == ROW_END;
}

/* output.csv and output.csv.gz both give output.full.csv.gz. */
struct part_name full_recording_name(const char *csv_path);

/* For --append: that of the whole CSV, if its full recording agrees with it; else NO_CHECKSUM. */
struct checksum full_recording_checksum(const char *csv_path);

/*
 * The files to read for those that were named: the parts of its full recording in place of each CSV
 * that agrees with one, and none of them twice. A warning says why a full recording is passed over.
 * The caller frees each path, and the array.
 */
char **full_recording_substitute(char *const *paths, size_t *count);
