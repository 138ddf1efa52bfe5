// SPDX-License-Identifier: MIT
#include "files.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "capture.h"
#include "csv/read/replay.h"
#include "csv/write/gzip.h"
#include "csv/write/writer.h"
#include "model/columns.h"

static const char *messages;

static void write_timestamp(char text[32], const struct row *row, int64_t ahead_s, int64_t zone_s)
{
	/* The start row and the exits come before their sample's second. */
	time_t second = (row->time_us + US_PER_S / 2) / US_PER_S + (row->kind == ROW_START);
	struct tm parts;

	second += ahead_s + zone_s;
	gmtime_r(&second, &parts);
	parts.tm_gmtoff = zone_s;
	strftime(text, 32, TIMESTAMP_FORMAT, &parts);
}

void files_set_clock(struct fake *fake, size_t first, int64_t ahead_s, int64_t zone_s)
{
	for (struct row *row = fake->rows + first; row < fake->rows + fake->count; row++) {
		char text[32];

		write_timestamp(text, row, ahead_s, zone_s);
		row->timestamp = fake_text(fake, "%s", text);
	}
}

static void flush(struct files *files, struct buffer *text, struct gzip *gzip)
{
	struct buffer *file = &files->at[files->count - 1];

	if (gzip)
		gzip_pack(gzip, text, file, true);
	else
		buffer_append(file, buffer_string(text), text->length);
	text->length = 0;
}

/* The recorder of format 1 rotated its file too, but wrote no part row. */
static bool is_written(const struct row *row, size_t count)
{
	if (count == DEFAULT_COLUMNS)
		return row_is_process(row);
	return count > FORMAT_1_COLUMNS || row->kind <= ROW_END;
}

void files_add(struct files *files, const struct fake *fake, size_t count, bool gzip)
{
	struct gzip *packer = gzip ? gzip_new() : NULL;
	struct buffer text = { 0 };

	for (size_t i = 0; i < fake->count; i++) {
		struct row row = fake->rows[i];
		char timestamp[32];

		if (i && (row.kind == ROW_PART || row.total_ticks != fake->rows[i - 1].total_ticks))
			flush(files, &text, packer);
		if (!i || row.kind == ROW_PART) {
			assert_true(files->count++ < MAX_FILES);
			csv_write_header(&text, count);
			flush(files, &text, packer);
		}
		write_timestamp(timestamp, &row, 0, 0);
		row.timestamp = row.timestamp ? row.timestamp : timestamp;
		if (is_written(&row, count))
			csv_write_row(&text, &row, count);
	}
	flush(files, &text, packer);
	buffer_free(&text);
	gzip_free(packer);
}

void files_add_text(struct files *files, const char *text)
{
	buffer_puts(&files->at[files->count++], text);
}

void files_free(struct files *files)
{
	for (size_t i = 0; i < MAX_FILES; i++)
		buffer_free(&files->at[i]);
	files->count = 0;
}

struct report *files_report(const struct files *files)
{
	char names[MAX_FILES][32], *paths[MAX_FILES];
	struct source *source = NULL;
	struct report *report = NULL;
	int fds[MAX_FILES];

	for (size_t i = 0; i < files->count; i++) {
		const struct buffer *file = &files->at[files->count - 1 - i];

		fds[i] = memfd_create("part", 0);
		assert_int_equal(write(fds[i], file->data, file->length), file->length);
		paths[i] = names[i];
		snprintf(names[i], sizeof(names[i]), "/proc/self/fd/%d", fds[i]);
	}
	capture_messages();
	if (!replay_open(&source, paths, files->count) &&
	    report_read(&report, source,
			&(struct report_config){
				.by = BY_BOTH_NAMES, .for_rules = true, .to_compare = true }))
		source_close(source);
	messages = captured_messages();
	for (size_t i = 0; i < files->count; i++)
		close(fds[i]);
	return report;
}

void files_free_report(struct report *report)
{
	struct source *source = report ? report->feed.source : NULL;

	report_free(report);
	source_close(source);
}

const char *files_messages(void)
{
	return messages;
}
