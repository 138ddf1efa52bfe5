// SPDX-License-Identifier: MIT
#include "csv/read/parts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "csv/read/seek.h"

static void finish_part(struct parts *parts, struct part *part)
{
	const struct csv_reader *reader = part->reader;

	if (reader->skipped_rows)
		log_warning("%s: skipping rows whose Event this release does not know",
			    input_name(lines_input(reader->lines)));
	parts->problems |= csv_reader_take_problems(part->reader) | (reader->torn ? TORN_ROW : 0);
	parts->after_zeroes = reader->padded;
	parts->measured_by_header = guess_run(&reader->layout).measured;
	part_close(part);
}

/* Empty files are skipped: rotation leaves one until the recorder has opened it. */
int parts_open(struct parts *parts, char *const *paths, size_t count)
{
	size_t empty = 0;

	*parts = (struct parts){ .at = xcalloc(count, sizeof(struct part)) };
	for (size_t i = 0; i < count; i++) {
		struct part *part = &parts->at[parts->count];
		int got;

		*part = (struct part){ .path = paths[i] };
		got = part_open(part);
		empty += got == -ENODATA;
		if (got < 0 && got != -ENODATA) {
			part_close(part);
			return got;
		}
		if (!got)
			finish_part(parts, part);
		if (got <= 0)
			continue;
		parts->count++;
		if (count > 1 && lines_position(part->reader->lines).regular_file)
			part_close(part);
	}
	if (empty == count)
		return log_error(EINVAL, "%s is not a recording: it is empty",
				 strcmp(*paths, "-") == 0 ? "standard input" : *paths);
	return parts_sort(parts->at, parts->count);
}

void parts_close(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		part_close(&parts->at[i]);
	free(parts->at);
}

/* Since parts_open(), a rotation may have given the part's name to another file. */
static int open_again(struct part *part)
{
	const struct row_position first = part->first;
	int got = part_open(part);

	if (got < 0 && got != -ENODATA)
		return got;
	if (got <= 0 || part->first.time_us != first.time_us || part->first.ticks != first.ticks)
		return log_error(ESTALE, "%s was replaced while it was being read; try again",
				 part->path);
	return 0;
}

static int begin_part(struct parts *parts, struct row *row)
{
	struct part *part = &parts->at[parts->current];
	int err = part->reader ? 0 : open_again(part);

	if (err)
		return err;
	*row = part->row;
	parts->reader = part->reader;
	parts->begun = parts->seam = true;
	parts->next_seek = 0;
	return 1;
}

int parts_next(struct parts *parts, struct row *row)
{
	parts->after_zeroes = false;
	if (parts->begun) {
		struct part *part = &parts->at[parts->current];
		int got = csv_reader_next(part->reader, row);

		parts->seam = parts->reader->seam;
		parts->problems |= csv_reader_take_problems(part->reader);
		if (got)
			return got;
		finish_part(parts, part);
		parts->begun = false;
		parts->current++;
	}
	return parts->current < parts->count ? begin_part(parts, row) : 0;
}

bool parts_seek(struct parts *parts, const struct skip *skip, struct row *row)
{
	struct part *part = &parts->at[parts->current];
	struct input_position position = lines_position(parts->reader->lines);
	struct csv_reader *ahead;

	if (position.offset < parts->next_seek)
		return false;
	ahead = seek_ahead(part->path, parts->reader, skip, row);
	if (ahead) {
		part_close(part);
		part->reader = ahead;
		parts->reader = ahead;
	}
	position = lines_position(parts->reader->lines);
	parts->next_seek = position.offset + seek_step(position);
	return ahead;
}

double parts_share_read(const struct parts *parts)
{
	struct input_position position;

	if (!parts->begun)
		return 1;
	position = lines_position(parts->reader->lines);
	return ((double)parts->current +
		(position.size ? MIN((double)position.offset / (double)position.size, 1) : 0)) /
	       (double)parts->count;
}
