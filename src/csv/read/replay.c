// SPDX-License-Identifier: MIT
#include "csv/read/replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "csv/read/filling.h"
#include "csv/read/parts.h"
#include "csv/read/replay_clock.h"
#include "csv/recognize.h"
#include "csv/write/thinning.h"

#define ROWS_PER_PROGRESS 4096

/* The run that is being read. */
struct run {
	bool open; /* it has begun, and has not had its end row */
	bool extended;
	int64_t declared; /* its Measured, or UNKNOWN */
	struct run_guess guess;
	char boot_id[40];

	int64_t sample; /* 0 before the first */
	int64_t total_ticks;
	int64_t time_us;
	int64_t rows;	       /* live and exit rows; UNKNOWN if joined midway, until a Row_Count */
	int64_t resource_rows; /* UNKNOWN if joined midway, until a Resource_Rows */
	bool seam;	       /* a file began, or damage came, since the latest row of a sample */
	bool verified;	       /* a Row_Count after the seam has shown whether rows are missing */
};

struct replay {
	struct source source;
	struct parts parts;
	struct sample_guess samples;
	struct replay_clock clock;
	struct run run;
	struct filling filling;
	/* Why `filling` may lack processes, until the next sample that has all rows */
	bool partial_after_skip;
	bool partial_after_loss;

	/* A sample ends where the next begins, so one row is always read ahead. */
	struct row row;
	bool has_row;
	enum boundary boundary;
	char stamp_text[48];
	struct timestamp stamp;
	bool sample_has_rows; /* other than marks */
	uint64_t rows_read;
	bool is_being_written;
};

/* The marks other than the end row go with the sample that follows them. */
static enum boundary boundary_of_extended(const struct replay *replay)
{
	enum boundary next = replay->sample_has_rows ? NEXT_SAMPLE : SAME_SAMPLE;
	const struct row *row = &replay->row;
	const struct run *run = &replay->run;

	if (!run->open || !run->extended || row->kind == ROW_START)
		return NEXT_RUN;
	/* A part that is missing can hold the end of one run and the start of the next. */
	if (row->boot_id && *run->boot_id &&
	    strncmp(row->boot_id, run->boot_id, sizeof(run->boot_id) - 1) != 0)
		return NEXT_RUN;
	if (row->kind == ROW_END)
		return SAME_SAMPLE;
	if (!row_is_of_sample(row))
		return next;
	if (row->sample < run->sample)
		return run->seam && row->time_us > run->time_us ? NEXT_RUN : OUT_OF_ORDER;
	return row->sample == run->sample ? SAME_SAMPLE : next;
}

static int read_stamp(struct replay *replay)
{
	const struct row *row = &replay->row;

	if (strcmp(row->timestamp, replay->stamp_text) == 0)
		return 0;
	snprintf(replay->stamp_text, sizeof(replay->stamp_text), "%s", row->timestamp);
	return csv_reader_timestamp(replay->parts.reader, row, &replay->stamp);
}

static int read_ahead(struct replay *replay)
{
	const struct progress *progress = &replay->source.progress;
	struct parts *parts = &replay->parts;
	struct row *row = &replay->row;
	int got = parts_next(parts, row), err;

	replay->has_row = got > 0;
	replay->run.seam |= parts->seam;
	replay->source.sample.problems |= parts->problems;
	parts->problems = 0;
	if (parts->after_zeroes && replay->run.open)
		replay->source.sample.problems |= DAMAGED;
	if (got <= 0)
		return got;
	err = read_stamp(replay);
	if (!err && progress->show && ++replay->rows_read % ROWS_PER_PROGRESS == 0)
		err = progress->show(progress->context, parts_share_read(parts));
	if (err)
		return err;
	if (replay->run.extended && !parts->reader->layout.extended)
		sample_guess_reset(&replay->samples);
	replay->boundary = parts->reader->layout.extended
				   ? boundary_of_extended(replay)
				   : guess_sample(&replay->samples, parts->reader->writer, row,
						  &replay->stamp);
	if (replay->boundary != OUT_OF_ORDER)
		return 0;
	return lines_error(
		parts->reader->lines,
		"an earlier sample follows a later one; were the rows sorted, or are these files not parts of one recording?");
}

static void begin_run(struct replay *replay)
{
	const struct layout *layout = &replay->parts.reader->layout;

	replay->run = (struct run){
		.open = true,
		.extended = layout->extended,
		.declared = UNKNOWN,
		.guess = guess_run(layout),
		.rows = replay->row.kind == ROW_START ? 0 : UNKNOWN,
		.resource_rows = replay->row.kind == ROW_START ? 0 : UNKNOWN,
	};
}

static bool are_rows_missing(struct run *run, const struct row *row)
{
	bool missing = false;

	if (known(row->row_count)) {
		/* At a part row, a lower count is that of a later run whose start is missing. */
		missing = known(run->rows) && (row->kind == ROW_PART ? row->row_count != run->rows
								     : row->row_count > run->rows);
		run->rows = row->row_count;
		run->verified = true;
	}
	if (row_is_of_sample(row) || row->kind == ROW_END) {
		if (run->seam && !run->verified && run->extended && run->total_ticks)
			missing = guess_rows_missing(run->sample, run->total_ticks, row);
		run->seam = run->verified = false;
	}
	if (known(row->resource_rows)) {
		missing |= growth_of(run->resource_rows, row->resource_rows) > 0;
		run->resource_rows = row->resource_rows;
	}
	return missing;
}

/* Makes the row that was read ahead the current one. */
static void enter_row(struct replay *replay)
{
	struct sample *sample = &replay->source.sample;
	struct row *row = &replay->row;
	struct run *run = &replay->run;

	if (are_rows_missing(run, row)) {
		sample->problems |= MISSING_ROWS;
		sample->after_missing_rows = true;
	}
	if (known(row->measured))
		run->declared = row->measured;
	if (!known(run->declared))
		guess_run_add(&run->guess, row);
	sample->measured = known(run->declared) ? (uint64_t)run->declared : run->guess.measured;
	sample->measured &= ~replay->parts.reader->layout.lacks;
	sample->lost = row->lost;

	if (row->boot_id)
		snprintf(run->boot_id, sizeof(run->boot_id), "%s", row->boot_id);
	if (row->host)
		snprintf(replay->source.host, sizeof(replay->source.host), "%s", row->host);
	run->open = row->kind != ROW_END;
	run->total_ticks = row->total_ticks;
	run->time_us = MAX(run->time_us, row->time_us);
	if (row_is_of_sample(row)) {
		replay->sample_has_rows = true;
		run->sample = row->sample;
		run->rows += known(run->rows) && row_is_process(row);
		run->resource_rows += known(run->resource_rows) && row_is_named_resource(row);
	}
	replay_clock_add(&replay->clock, row, &replay->stamp, replay->boundary == NEXT_RUN);
}

/* Call between samples. Returns whether it jumped, and replaced the row that was read ahead. */
static bool skip_ahead(struct replay *replay)
{
	struct skip skip = replay->source.skip;
	struct row *row = &replay->row;
	/* Subtracted from this source's times to get the times in the file. */
	int64_t back_us = replay->clock.shift_us - replay->samples.stepped_us;

	if (skip.until_us &&
	    (known(row->all_rows) || (replay->source.sample.measured & HAS_RESOURCES)))
		skip.until_us -= WHOLE_SAMPLE_US;
	if (skip.until_us <= 0 || replay->boundary != NEXT_SAMPLE || replay->parts.seam ||
	    row->time_us + replay->clock.shift_us >= skip.until_us)
		return false;
	skip.until_us -= MAX(back_us, skip.until_us - INT64_MAX);
	skip.crashes_from_us -= skip.crashes_from_us ? back_us : 0;
	if (!parts_seek(&replay->parts, &skip, row) || read_stamp(replay))
		return false;
	replay->run.rows = replay->run.resource_rows = UNKNOWN;
	if (!replay->run.extended) {
		sample_guess_skip(&replay->samples, row, &replay->stamp);
		guess_sample(&replay->samples, replay->parts.reader->writer, row, &replay->stamp);
	}
	return true;
}

static int next_sample(struct source *source, bool may_skip)
{
	struct replay *replay = (struct replay *)source;
	bool skipped;

	source->is_finished = !replay->has_row && !replay->is_being_written;
	if (!replay->has_row)
		return 0;
	skipped = may_skip && skip_ahead(replay);
	source->sample = (struct sample){ .new_run = replay->boundary == NEXT_RUN,
					  .after_skip = skipped,
					  .cpus = replay->row.cpus };
	replay->sample_has_rows = false;
	if (source->sample.new_run)
		begin_run(replay);
	enter_row(replay);
	source->sample.time_us = replay->row.time_us;
	return 1;
}

static void begin_filling(struct replay *replay)
{
	struct sample *sample = &replay->source.sample;
	struct filling *filling = &replay->filling;

	filling_begin_sample(filling, &replay->row, sample->measured);
	/* A part begins with all rows, and one that is missing may have had `gone` rows. */
	if (sample->after_skip || sample->new_run ||
	    (!filling->has_processes && sample->after_missing_rows))
		filling_clear(filling);
	if (!filling->has_processes)
		return;
	replay->partial_after_skip =
		!filling->whole && (replay->partial_after_skip || sample->after_skip);
	replay->partial_after_loss =
		!filling->whole &&
		(replay->partial_after_loss || sample->new_run || sample->after_missing_rows);
	sample->after_skip |= replay->partial_after_skip;
	sample->problems |= replay->partial_after_loss ? MISSING_ROWS : 0;
}

static int give_row(struct replay *replay, row_fn *take, void *context)
{
	const struct row *row = &replay->row;

	if (filling_takes(&replay->filling, row)) {
		filling_add(&replay->filling, row);
		return 0;
	}
	if (row_opens_sample(row))
		begin_filling(replay);
	return row->kind == ROW_GONE ? 0 : take(context, row);
}

/* Call at the end of a sample. After a mark, the run may be cut off before its next sample. */
static bool run_goes_on(const struct replay *replay)
{
	return replay->has_row && replay->boundary == NEXT_SAMPLE && row_opens_sample(&replay->row);
}

static int read_rows(struct source *source, row_fn *take, void *context)
{
	struct replay *replay = (struct replay *)source;

	for (;;) {
		int err = give_row(replay, take, context);

		if (!err)
			err = read_ahead(replay);
		if (err)
			return err;
		if (!replay->has_row || replay->boundary != SAME_SAMPLE)
			return filling_end_sample(&replay->filling,
						  source->may_leave_out && run_goes_on(replay),
						  &source->sample, take, context);
		enter_row(replay);
	}
}

static void repeat(struct source *source, int64_t pid)
{
	filling_repeat(&((struct replay *)source)->filling, pid);
}

static void close_replay(struct source *source)
{
	struct replay *replay = (struct replay *)source;

	parts_close(&replay->parts);
	filling_clear(&replay->filling);
	sample_guess_reset(&replay->samples);
	free(replay);
}

int replay_open(struct source **result, char *const *paths, size_t count)
{
	static const struct source_ops ops = {
		.next = next_sample, .read_rows = read_rows, .close = close_replay, .repeat = repeat
	};
	struct replay *replay = xcalloc(1, sizeof(*replay));
	struct source *source = &replay->source;
	int err = parts_open(&replay->parts, paths, count);

	*source = (struct source){
		.ops = &ops,
		.ready_fd = -1,
		.sample = { .measured = replay->parts.measured_by_header, .lost = UNKNOWN },
	};
	replay->clock.wall = &source->clock;
	for (size_t i = 0; i < count; i++)
		replay->is_being_written |= recording_is_being_written(paths[i]);
	if (!err)
		err = read_ahead(replay);
	if (!err && replay->has_row)
		source->sample.measured = guess_run(&replay->parts.reader->layout).measured;
	if (err)
		source_close(source);
	else
		*result = source;
	return err;
}
