/* SPDX-License-Identifier: MIT */
/*
 * Jumping ahead in a file, with no index: by bisection. A jump must pass nothing that changes how
 * later rows are read, such as the start of another run or a step of the clock. Two machine rows
 * with the same Last_Mark have none between them. The default format has only its two clocks to go
 * by, which must have run alike.
 */
#pragma once

#include "csv/read/reader.h"
#include "model/source.h"

/* A jump is at least so long, and falls short of its aim by about as much. */
off_t seek_step(struct input_place place);

/*
 * `row` is the first of a sample, and the latest of `file`. The times in `skip` are the file's own.
 * Returns another reader of `path` that has just given `row`, now the first of a much later sample;
 * or NULL, with `row` as it was.
 */
struct csv_reader *seek_ahead(const char *path, const struct csv_file *file,
			      const struct skip *skip, struct row *row);
