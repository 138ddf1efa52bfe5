// SPDX-License-Identifier: MIT
#include "csv/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/lines.h"
#include "base/log.h"
#include "csv/layout.h"

#define MAX_TITLE_LINES 50
#define MAX_NAME_LINES 8
#define NAME_CELLS 8 /* a line with fewer cells may have ended inside a name */

struct csv_reader {
	struct lines *lines;
	struct layout layout;
	struct cells cells;
	struct buffer joined;
	size_t timestamp_length; /* in the row before */
	bool torn;
	bool skipped_any;
	char problem[320];
};

int csv_reader_open(struct csv_reader **result, const char *path)
{
	struct csv_reader *reader = xcalloc(1, sizeof(*reader));
	int err = lines_open(&reader->lines, path);
	struct line line;

	for (int tries = 0; !err; tries++) {
		err = lines_next(reader->lines, &line);
		if (err == 0 || tries == MAX_TITLE_LINES)
			err = log_error(EINVAL, "%s is not a recording: %s",
					lines_name(reader->lines),
					tries ? "found no header with Total_CPU_Time, PID and Comm"
					      : "it is empty");
		if (err < 0)
			break;
		err = 0;
		if (!layout_from_header(&reader->layout, line.text, reader->problem,
					sizeof(reader->problem)))
			continue;
		if (*reader->problem)
			err = lines_error(reader->lines, "%s", reader->problem);
		break;
	}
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

/* Spreadsheets pad rows with empty cells. Returns false if nothing else is there. */
static bool split(struct csv_reader *reader, char *text)
{
	struct cells *cells = &reader->cells;
	size_t filled;

	cells_split(cells, text, reader->layout.separator);
	for (filled = cells->count; filled && !cell_trim(cells->at[filled - 1]).length;)
		filled--;
	cells->count = MAX(filled, MIN(cells->count, reader->layout.count));
	return filled;
}

static bool begins_as_row(const char *text, char separator)
{
	for (int i = 0; i < 3; i++) {
		size_t digits = strspn(text, "0123456789");

		if (!digits || text[digits] != separator)
			return false;
		text += digits + 1;
	}
	return true;
}

/* The original writes a newline in a name as it is. */
static int join_broken_name(struct csv_reader *reader, struct line *line)
{
	char separator = reader->layout.separator;

	reader->joined.length = 0;
	buffer_puts(&reader->joined, line->text);
	for (int i = 0; i < MAX_NAME_LINES && reader->cells.count < NAME_CELLS; i++) {
		int got = lines_next(reader->lines, line);

		if (got <= 0)
			return got;
		if (begins_as_row(line->text, separator))
			return lines_error(reader->lines, "the row before this one is cut short");
		buffer_printf(&reader->joined, "\n%s", line->text);
		split(reader, buffer_string(&reader->joined));
	}
	return 0;
}

/* These three return false with the reason in `problem`. */
static bool read_cells(struct csv_reader *reader, struct row *row)
{
	const struct layout *layout = &reader->layout;
	struct cells *cells = &reader->cells;
	const char *expected;
	size_t bad;

	if (layout->as_original && cells->count > layout->count)
		layout = layout_fit_original(cells);
	if (!layout || cells->count != layout->count) {
		snprintf(reader->problem, sizeof(reader->problem),
			 "the header has %zu cells, but this row %zu%s", reader->layout.count,
			 cells->count, cells->bad_quotes ? "; a quote is not closed" : "");
		return false;
	}
	for (size_t i = 0; reader->layout.spaced && i < cells->count; i++)
		cells->at[i] = cell_trim(cells->at[i]);
	row_clear(row);
	expected = cells_read(cells, layout->columns, row, &bad);
	if (expected)
		snprintf(reader->problem, sizeof(reader->problem), "%s is '%.60s'; expected %s",
			 layout->columns[bad]->name, cells->at[bad].text, expected);
	return !expected;
}

static const char *missing_cell(const struct row *row, bool extended)
{
	bool process = row->event == EVENT_LIVE || row->event == EVENT_EXIT;

	if (!known(row->total_ticks))
		return "Total_CPU_Time";
	if (row->cpus < 1)
		return "CPU_Threads";
	if (!row->timestamp)
		return "Timestamp";
	if (extended && !known(row->time_us))
		return "Time";
	if (process && !known(row->pid))
		return "PID";
	if (row->event == EVENT_LIVE && !known(row->runtime_ns))
		return "Total_Process_Time";
	if (process && extended && !known(row->start_us))
		return "Start_Time";
	if (process && extended && row->sample < 1)
		return "Sample";
	return NULL;
}

static bool complete(struct csv_reader *reader, struct row *row)
{
	const char *missing;

	if (!reader->layout.extended)
		row->event = known(row->memory.pss) ? EVENT_LIVE : EVENT_EXIT;
	if (!known(row->event))
		return true;
	if (!known(row->runtime_ns) && known(row->process_time_us))
		row->runtime_ns = MIN(row->process_time_us, INT64_MAX / 2 / NS_PER_US) * NS_PER_US;
	if (!row->comm)
		row->comm = "";
	missing = missing_cell(row, reader->layout.extended);
	if (missing)
		snprintf(reader->problem, sizeof(reader->problem), "%s has no value", missing);
	else if (row->event == EVENT_LIVE && row->process_time_us > 0 &&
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

	if (!read_cells(reader, row) || !complete(reader, row))
		return false;
	/* A last line may lack only its newline; or the end of its last cell, the Timestamp. */
	length = row->timestamp ? strlen(row->timestamp) : 0;
	if (line->unterminated && length < reader->timestamp_length)
		return false;
	reader->timestamp_length = length;
	return true;
}

int csv_reader_next(struct csv_reader *reader, struct row *row)
{
	struct line line;
	int got;

	while ((got = lines_next(reader->lines, &line)) > 0) {
		/* Files joined with cat have a header each. */
		if ((*line.text < '0' || *line.text > '9') &&
		    strcasestr(line.text, "CPU_Threads") &&
		    layout_from_header(&reader->layout, line.text, reader->problem,
				       sizeof(reader->problem))) {
			if (*reader->problem)
				return lines_error(reader->lines, "%s", reader->problem);
			continue;
		}
		if (!split(reader, line.text))
			continue;
		if (reader->layout.as_original && reader->cells.count < NAME_CELLS &&
		    !line.unterminated && begins_as_row(line.text, reader->layout.separator)) {
			got = join_broken_name(reader, &line);
			if (got < 0)
				return got;
		}
		if (read_row(reader, &line, row)) {
			if (known(row->event))
				return 1;
			if (!reader->skipped_any)
				log_warning(
					"%s: skipping rows whose Event this release does not know",
					lines_name(reader->lines));
			reader->skipped_any = true;
		} else if (line.unterminated) {
			reader->torn = true;
		} else {
			return lines_error(reader->lines, "%s", reader->problem);
		}
	}
	return got;
}

bool csv_reader_is_extended(const struct csv_reader *reader)
{
	return reader->layout.extended;
}

bool csv_reader_was_torn(const struct csv_reader *reader)
{
	return reader->torn || lines_cut_off(reader->lines);
}

const struct lines *csv_reader_lines(const struct csv_reader *reader)
{
	return reader->lines;
}
