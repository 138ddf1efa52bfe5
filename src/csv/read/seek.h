/* SPDX-License-Identifier: MIT */
/*
 * Jumps ahead in a file by bisection, with no index. A jump must pass nothing that changes how
 * later rows are read, such as the start of another run or a step of the clock. Two machine rows
 * with the same Last_Mark have no such row between them. In a 26-column CSV, Timestamp and
 * Total_CPU_Time must have advanced equally.
 */
#pragma once

#include "csv/read/reader.h"
#include "model/source.h"

/* The shortest jump, in bytes. A jump stops short of its target by about as much. */
off_t seek_step(struct input_position position);

/*
 * `row` is the first of a sample, and the latest from `reader`. The times in `skip` are the file's
 * own. Returns another reader of `path` that has just given `row`, now the first of a much later
 * sample; or NULL, with `row` as it was.
 */
struct csv_reader *seek_ahead(const char *path, const struct csv_reader *reader,
			      const struct skip *skip, struct row *row);
