// SPDX-License-Identifier: MIT
#include "commands/export/cut.h"

#include <string.h>

#include "base/buffer.h"
#include "base/log.h"
#include "csv/write/row_file.h"
#include "model/packed_row.h"
#include "pipeline/range_cursor.h"
#include "text/caveats.h"

#define BREAKS (TORN_ROW | DAMAGED | MISSING_ROWS)

/* What is known of the run that is being read. */
struct cut_run {
	struct buffer head;    /* its latest start or part row, packed */
	struct buffer lead_in; /* the entities of its last sample before the range, packed */
	int64_t lead_in_sample;
	int64_t lost_before;
	int64_t taint;

	/* Once it has rows in the range */
	bool is_begun;
	bool is_ended;
	bool is_led_in;
	bool goes_on; /* after the range */
	uint64_t problems;
	int64_t offset_us;     /* to add to its times, for the clock as it was then */
	int64_t sample_offset; /* to subtract from its numbers */
	int64_t kernel_rows;
	int64_t lost;
	struct buffer latest; /* the cells of its latest sample, packed */
};

struct cut {
	struct source *source;
	const struct filter *filter;
	struct row_file *file;
	struct range_cursor cursor;
	struct cut_run run;
	bool has_rows; /* in this sample */
};

static void keep_row(struct buffer *packed, const struct row *row)
{
	packed->length = 0;
	row_pack(packed, row);
}

static int write_row(struct cut *cut, struct row row)
{
	const struct cut_run *run = &cut->run;

	if ((row_is_process(&row) || row_is_detail(&row)) && !filter_accepts(cut->filter, &row))
		return 0;
	row.time_us += run->offset_us;
	row.start_us += known(row.start_us) ? run->offset_us : 0;
	row.sample = known(row.sample) ? MAX(row.sample - run->sample_offset, 1) : UNKNOWN;
	row.lost = growth_of(run->lost_before, row.lost);
	row.csv_bytes = row.csv_crc = UNKNOWN;
	cut->has_rows = true;
	return row_file_add(cut->file, &row);
}

/* A mark with the cells of the run's head, and those of the sample that `row` is of. */
static struct row make_mark(const struct cut_run *run, enum row_kind kind, const struct row *row)
{
	struct row mark, head;

	row_clear(&head);
	if (run->head.length)
		row_unpack(&head, run->head.data);
	row_clear(&mark);
	row_copy_sample_cells(&mark, row);
	mark.kind = kind;
	mark.sample = UNKNOWN;
	mark.kernel = head.kernel;
	mark.boot_id = head.boot_id;
	mark.host = head.host;
	mark.hung_task_warnings = head.hung_task_warnings;
	mark.taint = run->taint;
	return mark;
}

static int write_head(struct cut *cut, struct row head)
{
	uint64_t measured = cut->source->sample.measured;

	/* A file that leaves out live rows has left them out already. */
	row_file_set_rows(cut->file, measured & WITH_CHANGED_ROWS ? ROWS_CHANGED : ROWS_ALL);
	measured = cut->run.is_led_in ? (measured & ~WITH_LEAD_IN) |
						(cut->run.lead_in.length ? WITH_LEAD_IN : 0)
				      : measured;
	head.measured = (int64_t)(measured | filter_kinds(cut->filter));
	return write_row(cut, head);
}

/* The start is put where the range begins. The sample before it says where the counters stood. */
static int begin_in_the_middle(struct cut *cut, const struct row *first)
{
	struct cut_run *run = &cut->run;
	const struct buffer *lead_in = &run->lead_in;
	struct row row = *first;
	int err;

	run->sample_offset = MAX(run->lead_in_sample - (lead_in->length ? 1 : 0), 0);
	if (lead_in->length)
		row_unpack(&row, lead_in->data);
	row = make_mark(run, ROW_START, &row);
	row.time_us = cut->source->range.since_us;
	row.lost = known(row.lost) ? run->lost_before : UNKNOWN;
	err = write_head(cut, row);
	for (size_t at = 0; at < lead_in->length && !err;) {
		at = (size_t)(row_unpack(&row, lead_in->data + at) - lead_in->data);
		err = write_row(cut, row);
	}
	return err ?: row_file_end_sample(cut->file, 0);
}

static int begin_run(struct cut *cut, const struct row *first)
{
	struct cut_run *run = &cut->run;

	run->is_begun = true;
	run->offset_us = wall_clock_setting(&cut->source->clock, first->time_us).offset_us;
	if (!(cut->source->sample.measured & HAS_TIMES))
		return 0;
	if (run->is_led_in)
		return begin_in_the_middle(cut, first);
	return write_head(cut, known(first->measured) ? *first : make_mark(run, ROW_PART, first));
}

/* Of a run that was cut, the source's outline has told whether the kernel's log is whole. */
static void count_kernel_reports(const struct cut *cut, struct row *end)
{
	uint64_t problems = cut->source->range.problems;

	end->kernel_reports = cut->run.kernel_rows;
	end->log_lost =
		problems & KERNEL_LOG_UNCOUNTED ? UNKNOWN : (problems & KERNEL_LOG_OVERRUN) != 0;
}

/* A run with rows missing gets no end row, so that no rule passes on it. */
static int write_end(struct cut *cut, struct row end)
{
	struct cut_run *run = &cut->run;

	run->is_ended = true;
	run->problems |= cut->source->sample.problems;
	if (run->is_led_in || end.end_reason == END_CUT) {
		run->problems |= cut->source->range.problems;
		if (cut->source->sample.measured & HAS_KERNEL_LOG)
			count_kernel_reports(cut, &end);
	}
	return run->problems & BREAKS ? 0 : write_row(cut, end);
}

/* An end row comes after the late exits, and before the next run's rows. */
static int end_run(struct cut *cut)
{
	struct cut_run *run = &cut->run;
	struct phrase caveats;
	struct row end;
	int err = 0;

	if (run->is_begun && run->goes_on && !run->is_ended && run->head.length) {
		row_unpack(&end, run->latest.data);
		end = make_mark(run, ROW_END, &end);
		end.time_us = cut->source->range.until_us;
		end.lost = run->lost;
		end.end_reason = END_CUT;
		err = write_end(cut, end) ?: row_file_end_sample(cut->file, 0);
	}
	caveats = fmt_caveats(run->is_begun ? run->problems & BREAKS : 0);
	for (char *rest = caveats.text; *rest;)
		log_warning("%s", strsep(&rest, "\n"));
	buffer_free(&run->head);
	buffer_free(&run->lead_in);
	buffer_free(&run->latest);
	*run = (struct cut_run){ .taint = UNKNOWN, .lost = UNKNOWN };
	return err;
}

static void note_before(struct cut_run *run, const struct row *row)
{
	run->is_led_in = true;
	run->lost_before = MAX(run->lost_before, row->lost);
	if (row_kind_of(row)->role != ROLE_ENTITY)
		return;
	if (row->sample != run->lead_in_sample)
		run->lead_in.length = 0;
	run->lead_in_sample = row->sample;
	row_pack(&run->lead_in, row);
}

static int add_within(struct cut *cut, struct row row)
{
	struct cut_run *run = &cut->run;
	bool is_first = !run->is_begun;
	int err = is_first ? begin_run(cut, &row) : 0;

	run->kernel_rows += row_is_notice(&row);
	run->lost = MAX(run->lost, row.lost);
	/* An exit that came with a sample after the range goes with the last one in it. */
	if (range_cursor_is_past(&cut->cursor) && run->latest.length && row_is_of_sample(&row)) {
		int64_t time_us = row.time_us;
		struct row latest;

		row_unpack(&latest, run->latest.data);
		row_copy_sample_cells(&row, &latest);
		row.time_us = time_us;
	} else if (row_opens_sample(&row) || !run->latest.length || !cut->has_rows) {
		keep_row(&run->latest, &row);
	}
	if (err || known(row.measured))
		return err;
	return row.kind == ROW_END ? write_end(cut, row) : write_row(cut, row);
}

static int add_row(void *context, const struct row *row)
{
	struct cut *cut = context;
	struct cut_run *run = &cut->run;
	enum side side = range_cursor_add(&cut->cursor, row);

	if (side == SIDE_AFTER) {
		run->goes_on = true;
		run->lost = MAX(run->lost, row->lost);
		return 0;
	}
	if (known(row->measured))
		keep_row(&run->head, row);
	run->taint = known(row->taint) ? row->taint : run->taint;
	if (side == SIDE_WITHIN)
		return add_within(cut, *row);
	note_before(run, row);
	return 0;
}

static int copy_samples(struct cut *cut)
{
	struct source *source = cut->source;
	int got = 0, err = end_run(cut);

	range_cursor_init(&cut->cursor, source->range);
	while (!err && !range_cursor_is_over(&cut->cursor) &&
	       (got = source->ops->next(source, true)) > 0) {
		err = source->sample.new_run ? end_run(cut) : 0;
		range_cursor_begin_sample(&cut->cursor, &source->sample);
		cut->has_rows = false;
		err = err ?: source->ops->read_rows(source, add_row, cut);
		cut->run.problems |= cut->run.is_begun ? source->sample.problems : 0;
		if (!err && cut->has_rows)
			err = row_file_end_sample(cut->file, 0);
	}
	log_progress_end();
	return end_run(cut) ?: err ?: MIN(got, 0);
}

int cut_write(struct source *source, const struct filter *filter, const char *path, bool secrets)
{
	const struct row_file_config config = { .path = path,
						.extended = source->sample.measured & HAS_TIMES,
						.secrets = secrets ? SECRETS_ASKED_FOR
								   : SECRETS_NONE };
	struct cut cut = { .source = source, .filter = filter };
	int err = row_file_open(&cut.file, &config);

	if (err)
		return err;
	err = row_file_begin(cut.file, false) ?: copy_samples(&cut);
	return row_file_close(cut.file) ?: err;
}
