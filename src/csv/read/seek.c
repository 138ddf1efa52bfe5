// SPDX-License-Identifier: MIT
#include "csv/read/seek.h"

#include <inttypes.h>

#define STEP_BYTES (256 << 10)
#define GZIP_STEP_BYTES (32 << 10)
#define MAX_SAMPLE_ROWS 200000

/* Short enough that summer time cannot both begin and end within one jump. */
#define MAX_JUMP_US (US_PER_S * 86400 * 7)

/*
 * The ticks drift from the clock, so in a 26-column CSV a small clock step can hide in a long jump.
 * A small CSV is therefore read whole.
 */
#define TICKS_DRIFT_PERCENT 2
#define MIN_26_COLUMN_STEPS 128

/* The cells of a sample's first row that decide whether a jump is safe. */
struct sample_head {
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
	struct sample_head from;
	struct row row;
};

off_t seek_step(struct input_position position)
{
	return position.gzip ? GZIP_STEP_BYTES : STEP_BYTES;
}

static bool read_sample_head(struct sample_head *head, const struct row *row, bool extended)
{
	*head = (struct sample_head){ .ticks = row->total_ticks,
				      .cpus = row->cpus,
				      .last_mark_us = row->last_mark_us,
				      .last_crash_us = row->last_crash_us };
	if (!timestamp_parse(row->timestamp, &head->stamp))
		return false;
	head->time_us = extended ? row->time_us : head->stamp.unix_us;
	return extended ? known(row->last_mark_us) : known(row->total_ticks);
}

static bool read_to_next_sample(struct bisection *search)
{
	struct row *row = &search->row;

	for (int rows = 0; rows < MAX_SAMPLE_ROWS; rows++) {
		int64_t ticks = row->total_ticks, pid = row->pid;

		if (csv_reader_next(search->reader, row) <= 0 || search->reader->seam)
			return false;
		if (search->extended ? row_opens_sample(row)
				     : row->total_ticks != ticks && row->pid <= pid)
			return true;
	}
	return false;
}

static bool seek_to_sample(struct bisection *search, off_t offset)
{
	row_clear(&search->row);
	return csv_reader_seek(search->reader, offset) && read_to_next_sample(search);
}

static bool may_skip_to(const struct bisection *search, const struct sample_head *to)
{
	const struct sample_head *from = &search->from;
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

/* Tests the second sample after `offset`, so that two samples precede skip->until_us. */
static bool can_jump_to(struct bisection *search, off_t offset)
{
	struct sample_head to;

	return seek_to_sample(search, offset) && read_to_next_sample(search) &&
	       read_sample_head(&to, &search->row, search->extended) && may_skip_to(search, &to);
}

/* The furthest offset that is safe to jump to, or 0. Usually that is none or all of the file. */
static off_t furthest_jump(struct bisection *search, struct input_position position)
{
	off_t step = seek_step(position), low = position.offset + step,
	      high = position.size - 2 * step;

	if (!can_jump_to(search, low))
		return 0;
	if (can_jump_to(search, high))
		return high;
	while (high - low > step) {
		off_t middle = low + (high - low) / 2;

		if (can_jump_to(search, middle))
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct csv_reader *seek_ahead(const char *path, const struct csv_reader *reader,
			      const struct skip *skip, struct row *row)
{
	const struct input_position position = lines_position(reader->lines);
	struct bisection search = { .skip = skip, .extended = reader->layout.extended };
	off_t step = seek_step(position), offset;

	if (!position.can_seek || position.size - position.offset < 4 * step ||
	    reader->writer == WRITER_ORIGINAL ||
	    (!search.extended && position.size < MIN_26_COLUMN_STEPS * step) ||
	    !read_sample_head(&search.from, row, search.extended) ||
	    csv_reader_open(&search.reader, path))
		return NULL;
	offset = furthest_jump(&search, position);
	if (!offset || !seek_to_sample(&search, offset)) {
		csv_reader_close(search.reader);
		return NULL;
	}
	lines_enable_errors(search.reader->lines);
	*row = search.row;
	return search.reader;
}
