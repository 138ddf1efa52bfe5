// SPDX-License-Identifier: MIT
#include "csv/read/seek.h"

#include <inttypes.h>

#define STEP_BYTES (256 << 10)
#define GZIP_STEP_BYTES (32 << 10)
#define MAX_SAMPLE_ROWS 200000

/* Summer time cannot both begin and end in this. */
#define MAX_JUMP_US (US_PER_S * 86400 * 7)

/*
 * The ticks drift from the clock, so in the default format a small step can hide in a long jump. A
 * file that is quickly read is therefore read whole.
 */
#define TICKS_DRIFT_PERCENT 2
#define MIN_DEFAULT_FORMAT_STEPS 128

/* What the first row of a sample says of where it stands. */
struct signpost {
	struct timestamp stamp;
	int64_t time_us;
	int64_t ticks;
	int64_t cpus;
	int64_t last_mark_us;
	int64_t last_crash_us;
};

struct bisection {
	struct csv_reader *reader;
	const struct skip *skip;
	bool extended;
	struct signpost from;
	struct row row;
};

off_t seek_step(struct input_place place)
{
	return place.gzip ? GZIP_STEP_BYTES : STEP_BYTES;
}

static bool read_signpost(struct signpost *post, const struct row *row, bool extended)
{
	*post = (struct signpost){ .ticks = row->total_ticks,
				   .cpus = row->cpus,
				   .last_mark_us = row->last_mark_us,
				   .last_crash_us = row->last_crash_us };
	if (!timestamp_parse(row->timestamp, &post->stamp))
		return false;
	post->time_us = extended ? row->time_us : post->stamp.unix_us;
	return extended ? known(row->last_mark_us) : known(row->total_ticks);
}

static bool read_to_next_sample(struct bisection *search)
{
	struct row *row = &search->row;

	for (int rows = 0; rows < MAX_SAMPLE_ROWS; rows++) {
		int64_t ticks = row->total_ticks, pid = row->pid;

		if (csv_reader_next(search->reader, row) <= 0 ||
		    csv_reader_file(search->reader)->seam)
			return false;
		if (search->extended ? row_opens_sample(row)
				     : row->total_ticks != ticks && row->pid <= pid)
			return true;
	}
	return false;
}

static bool land_at(struct bisection *search, off_t offset)
{
	row_clear(&search->row);
	return csv_reader_seek(search->reader, offset) && read_to_next_sample(search);
}

static bool may_skip_to(const struct bisection *search, const struct signpost *to)
{
	const struct signpost *from = &search->from;
	const struct skip *skip = search->skip;
	int64_t jump_us = to->time_us - from->time_us;

	if (jump_us < 0 || jump_us > MAX_JUMP_US || to->time_us >= skip->until_us ||
	    to->stamp.zone_us != from->stamp.zone_us)
		return false;
	if (!search->extended)
		return to->ticks > from->ticks &&
		       imaxabs(ticks_to_us(to->ticks - from->ticks, to->cpus) - jump_us) <=
			       US_PER_S + jump_us * TICKS_DRIFT_PERCENT / 100;
	if (skip->crashes_from_us && to->time_us >= skip->crashes_from_us &&
	    to->last_crash_us != from->last_crash_us)
		return false;
	return to->last_mark_us == from->last_mark_us;
}

/* It is the second sample after that offset which is looked at, so that two will be given. */
static bool is_in_reach(struct bisection *search, off_t offset)
{
	struct signpost to;

	return land_at(search, offset) && read_to_next_sample(search) &&
	       read_signpost(&to, &search->row, search->extended) && may_skip_to(search, &to);
}

/* Or 0. Most often nothing is in reach, or all of the file. */
static off_t furthest_in_reach(struct bisection *search, struct input_place place)
{
	off_t step = seek_step(place), low = place.offset + step, high = place.size - 2 * step;

	if (!is_in_reach(search, low))
		return 0;
	if (is_in_reach(search, high))
		return high;
	while (high - low > step) {
		off_t middle = low + (high - low) / 2;

		if (is_in_reach(search, middle))
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct csv_reader *seek_ahead(const char *path, const struct csv_file *file,
			      const struct skip *skip, struct row *row)
{
	const struct input_place place = input_place(lines_input(file->lines));
	struct bisection search = { .skip = skip, .extended = file->layout.extended };
	off_t step = seek_step(place), offset;

	if (!place.can_seek || place.size - place.offset < 4 * step ||
	    file->writer == WRITER_ORIGINAL ||
	    (!search.extended && place.size < MIN_DEFAULT_FORMAT_STEPS * step) ||
	    !read_signpost(&search.from, row, search.extended) ||
	    csv_reader_open(&search.reader, path))
		return NULL;
	offset = furthest_in_reach(&search, place);
	if (!offset || !land_at(&search, offset)) {
		csv_reader_close(search.reader);
		return NULL;
	}
	lines_trust(csv_reader_file(search.reader)->lines);
	*row = search.row;
	return search.reader;
}
