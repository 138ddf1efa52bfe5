// SPDX-License-Identifier: MIT
#include "csv/read/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define MAX_TITLE_LINES 50
#define MAX_NAME_LINES 8

/* 1 if the line is a header, which then holds for the rows that follow. */
static int read_header(struct csv_reader *reader, char *text)
{
	if (!layout_from_header(&reader->layout, text, reader->problem, sizeof(reader->problem)))
		return 0;
	if (*reader->problem)
		return lines_error(reader->lines, "%s", reader->problem);
	if (!reader->layout.extended && reader->writer == WRITER_UNKNOWN)
		reader->writer = guess_writer(&reader->layout, lines_peek(reader->lines));
	return 1;
}

static int find_header(struct csv_reader *reader)
{
	const struct input *input = lines_input(reader->lines);

	for (int tries = 0; tries < MAX_TITLE_LINES; tries++) {
		struct line line;
		int got = lines_next(reader->lines, &line);

		reader->damaged |= line.after_hole;
		if (!got && !tries && !(reader->damaged && input_cut_off(input)))
			return -ENODATA;
		if (!got)
			break;
		if (got > 0)
			got = read_header(reader, line.text);
		if (got)
			return MIN(got, 0);
	}
	return log_error(EINVAL, "%s is %s: found no header with Total_CPU_Time, PID and Comm",
			 input_name(input),
			 reader->damaged ? "damaged, or is not a recording" : "not a recording");
}

int csv_reader_open(struct csv_reader **result, const char *path)
{
	struct csv_reader *reader = xcalloc(1, sizeof(*reader));
	int err = lines_open(&reader->lines, path);

	if (!err)
		err = find_header(reader);
	if (err)
		csv_reader_close(reader);
	else
		*result = reader;
	return err;
}

void csv_reader_close(struct csv_reader *reader)
{
	if (!reader)
		return;
	lines_close(reader->lines);
	buffer_free(&reader->joined);
	free(reader);
}

/* Spreadsheets pad rows with empty cells. Returns the count without those. */
static size_t split_line(struct csv_reader *reader, char *text)
{
	const struct layout *layout = &reader->layout;
	struct cells *cells = &reader->cells;
	size_t filled;

	cells_split(cells, text, layout->separator);
	for (filled = cells->stored; filled && !cell_trim(cells->at[filled - 1]).length;)
		filled--;
	filled = filled ? cells->at[filled - 1].index + 1U : 0;
	/* In the original's order the last cell is the Timestamp, which is never empty. */
	cells->count = MAX(filled, layout->as_original ? 0 : MIN(cells->count, layout->count));
	while (cells->stored && cells->at[cells->stored - 1].index >= cells->count)
		cells->stored--;
	return filled;
}

static int join_broken_name(struct csv_reader *reader, struct line *line)
{
	reader->joined.length = 0;
	buffer_puts(&reader->joined, line->text);
	for (int i = 0;
	     i < MAX_NAME_LINES && guess_ends_inside_name(&reader->layout, &reader->cells); i++) {
		int got = lines_next(reader->lines, line);

		if (got <= 0)
			return got;
		if (line->after_hole || guess_begins_row(&reader->layout, line->text))
			return lines_error(reader->lines, "the row before this one is cut short");
		buffer_printf(&reader->joined, "\n%s", line->text);
		split_line(reader, buffer_string(&reader->joined));
	}
	return 0;
}

/* Returns false with the reason in reader->problem. */
static bool read_cells(struct csv_reader *reader, struct row *row)
{
	const struct layout *header = &reader->layout, *layout = header;
	struct cells *cells = &reader->cells;
	const char *expected;
	size_t bad;

	if (cells->count != header->count)
		layout = guess_original_layout(header, cells);
	if (!layout) {
		snprintf(reader->problem, sizeof(reader->problem),
			 "the header has %zu cells, but this row %zu%s", header->count,
			 cells->count, cells->bad_quotes ? "; a quote is not closed" : "");
		return false;
	}
	if (layout != header)
		reader->writer = WRITER_ORIGINAL;
	for (size_t i = 0; header->spaced && i < cells->stored; i++)
		cells->at[i] = cell_trim(cells->at[i]);
	guess_negative_ticks(layout, cells);
	row_clear(row);
	expected = cells_read(cells, layout->columns, row, &bad);
	if (expected)
		snprintf(reader->problem, sizeof(reader->problem), "%s is '%.60s'; expected %s",
			 layout->columns[cells->at[bad].index]->name, cells->at[bad].text,
			 expected);
	return !expected;
}

static const char *missing_cell(const struct row *row, const struct layout *layout)
{
	bool process = row_is_process(row);

	if (layout->has_cpu && !known(row->total_ticks))
		return "Total_CPU_Time";
	if (layout->has_cpu && row->cpus < 1)
		return "CPU_Threads";
	if (!row->timestamp)
		return "Timestamp";
	if (layout->extended && !known(row->time_us))
		return "Time";
	if (process && !known(row->pid))
		return "PID";
	if (layout->has_cpu && row->kind == ROW_LIVE && !known(row->runtime_ns))
		return "Total_Process_Time";
	if (process && layout->extended && !known(row->start_us))
		return "Start_Time";
	if (row_is_of_sample(row) && layout->extended && row->sample < 1)
		return "Sample";
	return NULL;
}

static struct cell event_cell(const struct csv_reader *reader)
{
	return cell_trim(
		cells_at(&reader->cells, layout_cell(&reader->layout, offsetof(struct row, kind))));
}

/* Format 3 began a run that leaves rows out with "sparse", in place of "start". */
static bool is_sparse(struct cell event)
{
	return event.length == strlen("sparse") &&
	       strncasecmp(event.text, "sparse", event.length) == 0;
}

static bool complete_row(struct csv_reader *reader, struct row *row)
{
	const struct layout *layout = &reader->layout;
	const char *missing = "Event";

	guess_missing_cells(layout, row);
	if (!known(row->kind) && is_sparse(event_cell(reader)))
		row->kind = ROW_START;
	if (!row->comm)
		row->comm = "";
	if (known(row->kind))
		missing = missing_cell(row, layout);
	else if (event_cell(reader).length)
		return true; /* an Event of a later release, which read_line() skips */
	if (missing)
		snprintf(reader->problem, sizeof(reader->problem), "%s has no value", missing);
	else if (row->kind == ROW_LIVE && row->process_time_us > 0 &&
		 row->process_time_us % US_PER_TICK)
		snprintf(
			reader->problem, sizeof(reader->problem),
			"Total_Process_Time is not whole in a live row; is that a thousands separator?");
	else
		return true;
	return false;
}

static bool read_row(struct csv_reader *reader, const struct line *line, struct row *row)
{
	size_t length;

	if (!read_cells(reader, row) || !complete_row(reader, row))
		return false;
	/* An unterminated line with a short Timestamp has lost more than its newline. */
	length = row->timestamp ? strlen(row->timestamp) : 0;
	if (line->unterminated && length < reader->timestamp_length)
		return false;
	/* After a hole, a Total_CPU_Time that has fallen has lost its first digits. */
	if (line->after_hole && row->kind != ROW_START && row->total_ticks < reader->total_ticks)
		return false;
	reader->timestamp_length = length;
	reader->total_ticks = row->total_ticks;
	return true;
}

/* Files joined with cat have a header each. A header that a hole has cut is ignored. */
static bool may_be_header(const struct line *line)
{
	return (*line->text < '0' || *line->text > '9') && !line->unterminated &&
	       (!line->after_hole || *line->text == '#') && strcasestr(line->text, "Shared_Clean");
}

/* 1 for a row, 0 for any other line. */
static int read_line(struct csv_reader *reader, struct line *line, struct row *row)
{
	int err = may_be_header(line) ? read_header(reader, line->text) : 0;

	reader->damaged |= line->after_hole;
	reader->seam |= line->after_hole || err;
	reader->torn = false;
	if (err || !split_line(reader, line->text))
		return MIN(err, 0);
	if (guess_ends_inside_name(&reader->layout, &reader->cells) && !line->unterminated &&
	    !line->after_hole && guess_begins_row(&reader->layout, line->text))
		err = join_broken_name(reader, line);
	if (err)
		return err;
	if (read_row(reader, line, row)) {
		reader->skipped_rows |= !known(row->kind);
		reader->skipped_exits |= !known(row->kind) && known(row->cause);
		return known(row->kind);
	}
	reader->torn = line->unterminated;
	return reader->torn || line->after_hole ? 0
						: lines_error(reader->lines, "%s", reader->problem);
}

int csv_reader_next(struct csv_reader *reader, struct row *row)
{
	struct line line;
	int got;

	reader->seam = false;
	while ((got = lines_next(reader->lines, &line)) > 0 &&
	       !(got = read_line(reader, &line, row)))
		;
	if (!got) {
		reader->padded = line.after_hole;
		reader->torn |= input_cut_off(lines_input(reader->lines));
	}
	return got;
}

uint64_t csv_reader_take_problems(struct csv_reader *reader)
{
	uint64_t problems =
		(reader->damaged ? DAMAGED : 0) | (reader->skipped_exits ? MISSING_ROWS : 0);

	reader->damaged = reader->skipped_exits = false;
	return problems;
}

bool csv_reader_seek(struct csv_reader *reader, off_t offset)
{
	buffer_free(&reader->joined);
	*reader = (struct csv_reader){ .lines = reader->lines,
				       .layout = reader->layout,
				       .writer = reader->writer };
	return lines_seek(reader->lines, offset);
}

int csv_reader_timestamp(const struct csv_reader *reader, const struct row *row,
			 struct timestamp *stamp)
{
	if (timestamp_parse(row->timestamp, stamp))
		return 0;
	return lines_error(reader->lines,
			   "Timestamp is '%.60s'; expected the form 2026-12-25 17:01:17 +0000",
			   row->timestamp);
}
