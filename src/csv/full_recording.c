// SPDX-License-Identifier: MIT
#include "csv/full_recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"
#include "base/number.h"
#include "csv/read/reader.h"
#include "csv/recognize.h"
#include "csv/write/writer.h"
#include "model/columns.h"

#define CHUNK_BYTES 65536
#define TAIL_BYTES 65536

/* Each file is synced on its own, so after a power cut one can end this long before the other. */
#define MAX_SYNC_LAG_US (5 * US_PER_S)

/* The checksum of the CSV that one row of the full recording holds. */
struct checkpoint {
	struct checksum checksum;
	int64_t ticks; /* the row's Total_CPU_Time */
};

/* The parts of the full recording that were written beside one CSV. */
struct part_span {
	int newest;
	int oldest;
	bool has_start; /* else its first parts have been deleted */

	/* From the end of the newest part */
	struct checkpoint *checkpoints;
	size_t count;
	int64_t cpus;
	bool ended;
};

/* A pass over the text of a CSV. */
struct csv_scan {
	struct checksum checksum;
	int64_t first_ticks;
	int64_t last_ticks;
};

struct checksum checksum_add(struct checksum checksum, const char *text, size_t bytes)
{
	if (known(checksum.bytes) && bytes) {
		checksum.bytes += (int64_t)bytes;
		checksum.crc = (int64_t)crc32_z((uLong)checksum.crc, (const Bytef *)text, bytes);
	}
	return checksum;
}

static size_t without_suffix(const char *path, size_t length, const char *suffix)
{
	size_t cut = strlen(suffix);

	return length >= cut && strncasecmp(path + length - cut, suffix, cut) == 0 ? length - cut
										   : length;
}

static struct part_name name_from_stem(const char *path, size_t length)
{
	struct part_name name;

	length = without_suffix(path, without_suffix(path, length, ".gz"), ".csv");
	snprintf(name.text, sizeof(name.text), "%.*s.full.csv.gz", (int)length, path);
	return name;
}

struct part_name full_recording_name(const char *csv_path)
{
	return name_from_stem(csv_path, strlen(csv_path));
}

/* The CSV may have been rotated since, to output.csv.1, output.csv.2.gz or output.csv-20261229. */
static struct part_name find_name(const char *csv_path)
{
	const struct part_name own = full_recording_name(csv_path);
	size_t length = without_suffix(csv_path, strlen(csv_path), ".gz"), stem = length;

	while (stem && strchr("0123456789", csv_path[stem - 1]))
		stem--;
	if (rotation_count(own.text) || stem == length || !stem ||
	    !strchr(".-", csv_path[stem - 1]))
		return own;
	stem--;
	return without_suffix(csv_path, without_suffix(csv_path, stem, ".gz"), ".csv") < stem
		       ? name_from_stem(csv_path, stem)
		       : own;
}

static int64_t header_bytes(void)
{
	struct buffer header = { 0 };
	int64_t bytes;

	csv_write_header(&header, DEFAULT_COLUMNS);
	bytes = (int64_t)header.length;
	buffer_free(&header);
	return bytes;
}

static void read_checkpoints(struct part_span *span, struct csv_reader *reader)
{
	struct row row;

	span->count = 0;
	while (csv_reader_next(reader, &row) > 0) {
		span->ended = row.kind == ROW_END;
		span->cpus = row.cpus;
		if (!row_has_checksum(&row))
			continue;
		/* A run that was appended to a CSV which no longer agreed has no checksums. */
		if (!known(row.csv_bytes) ||
		    (span->count &&
		     row.csv_bytes < span->checkpoints[span->count - 1].checksum.bytes)) {
			span->count = 0;
			continue;
		}
		span->checkpoints =
			grow_array(span->checkpoints, span->count, sizeof(*span->checkpoints));
		span->checkpoints[span->count++] =
			(struct checkpoint){ { row.csv_bytes, row.csv_crc }, row.total_ticks };
	}
}

static int64_t us_between(const struct part_span *span, int64_t ticks, int64_t other_ticks)
{
	return imaxabs(ticks_to_us(ticks - other_ticks, span->cpus));
}

static bool has_enough_checkpoints(const struct part_span *span)
{
	return span->count &&
	       (span->ended || us_between(span, span->checkpoints[span->count - 1].ticks,
					  span->checkpoints->ticks) > 2 * MAX_SYNC_LAG_US);
}

/* Reads a growing tail of the file, until it has enough checkpoints or is the whole file. */
static void read_tail(struct part_span *span, const char *path)
{
	for (off_t bytes = TAIL_BYTES, from = 1; from > 0 && !has_enough_checkpoints(span);
	     bytes *= 8) {
		struct csv_reader *reader;

		if (csv_reader_open(&reader, path))
			return;
		from = lines_position(reader->lines).size - bytes;
		if (from <= 0 || csv_reader_seek(reader, from))
			read_checkpoints(span, reader);
		csv_reader_close(reader);
	}
}

/* The length of the CSV when this part began; 0 if the part has no rows. */
static int64_t first_csv_bytes(const char *path)
{
	struct csv_reader *reader = NULL;
	int64_t bytes = 0;
	struct row row;

	if (recognize_file(path) == FILE_EXTENDED_FORMAT && !csv_reader_open(&reader, path) &&
	    csv_reader_next(reader, &row) > 0)
		bytes = row.csv_bytes;
	csv_reader_close(reader);
	return bytes;
}

/* Finds the next parts, from number `from` on, that go with one CSV. False if there are none. */
static bool next_span(struct part_span *span, const char *full_path, int from)
{
	const int count = rotation_count(full_path);
	const int64_t header = header_bytes();

	free(span->checkpoints);
	*span = (struct part_span){ .newest = -1 };
	for (int number = from; number < count && !span->has_start; number++) {
		int64_t bytes = first_csv_bytes(rotation_part_name(full_path, number).text);

		if (bytes && span->newest < 0)
			span->newest = number;
		span->oldest = number;
		span->has_start = bytes && bytes <= header;
	}
	if (span->newest >= 0)
		read_tail(span, rotation_part_name(full_path, span->newest).text);
	return span->newest >= 0;
}

/* The first cell of a row is its Total_CPU_Time. `text` ends in a NUL. */
static void scan_ticks(struct csv_scan *scan, const char *text, size_t bytes)
{
	for (const char *at = text; (at = memchr(at, '\n', bytes - (size_t)(at - text)));) {
		const char *cell = ++at;
		int64_t ticks = number_scan(&cell);

		if (!known(ticks) || *cell != ',')
			continue;
		scan->last_ticks = ticks;
		if (!known(scan->first_ticks))
			scan->first_ticks = ticks;
	}
}

/* Returns the last checkpoint that the CSV reaches; NULL if the CSV contradicts one. */
static const struct checkpoint *scan_csv(struct csv_scan *scan, const struct part_span *span,
					 struct input *input)
{
	const struct checkpoint *next = span->checkpoints, *end = next + span->count,
				*reached = NULL;
	char text[CHUNK_BYTES + 1];
	ssize_t got;

	*scan = (struct csv_scan){ .first_ticks = UNKNOWN, .last_ticks = UNKNOWN };
	while ((got = input_read(input, text, CHUNK_BYTES)) > 0) {
		struct checksum before = scan->checksum;

		text[got] = '\0';
		scan_ticks(scan, text, (size_t)got);
		scan->checksum = checksum_add(before, text, (size_t)got);
		for (; next < end && next->checksum.bytes <= scan->checksum.bytes;
		     reached = next++) {
			size_t bytes = (size_t)MAX(next->checksum.bytes - before.bytes, 0);

			/* A power cut leaves zeroes where rows never reached the disk. */
			if (checksum_add(before, text, bytes).crc != next->checksum.crc)
				return !span->ended && memchr(text, 0, bytes) ? reached : NULL;
		}
	}
	return got ? NULL : reached;
}

/*
 * Whether the CSV and the full recording end at about the same time, as they do if the recorder was
 * killed, rotated the CSV, or is still running.
 */
static bool ends_together(const struct csv_scan *scan, const struct part_span *span)
{
	const struct checkpoint *last = &span->checkpoints[span->count - 1];
	int64_t interval_us =
		last > span->checkpoints ? us_between(span, last->ticks, last[-1].ticks) : 0;

	return known(scan->last_ticks) &&
	       us_between(span, scan->last_ticks, last->ticks) <= MAX_SYNC_LAG_US + interval_us;
}

static bool csv_agrees(struct csv_scan *scan, const struct part_span *span, const char *csv_path,
		       bool is_being_written)
{
	const struct checkpoint *reached = NULL;
	struct input *input = NULL;

	if (span->count && !input_open(&input, csv_path))
		reached = scan_csv(scan, span, input);
	input_close(input);
	/* Every CSV begins with the same header, so that alone proves nothing. */
	if (!reached || (reached->checksum.bytes == header_bytes() && known(scan->first_ticks) &&
			 scan->first_ticks < reached->ticks))
		return false;
	if (scan->checksum.bytes == span->checkpoints[span->count - 1].checksum.bytes)
		return true;
	return is_being_written || (!span->ended && ends_together(scan, span));
}

struct checksum full_recording_checksum(const char *csv_path)
{
	struct part_span span = { 0 };
	struct csv_scan scan;
	bool found = next_span(&span, full_recording_name(csv_path).text, 0) &&
		     csv_agrees(&scan, &span, csv_path, false);

	free(span.checkpoints);
	return found ? scan.checksum : NO_CHECKSUM;
}

static bool find_span(struct part_span *span, const char *csv_path, const char *full_path)
{
	bool live = recording_is_being_written(csv_path) && recording_is_being_written(full_path);
	struct csv_scan scan;

	for (int from = 0; next_span(span, full_path, from); from = span->oldest + 1)
		if (csv_agrees(&scan, span, csv_path, live && !from))
			return true;
	return false;
}

struct path_list {
	char **paths;
	size_t count;
};

static bool is_among(const char *path, char *const *paths, size_t count)
{
	struct stat status, other;

	for (size_t i = 0; i < count && !stat(path, &status); i++)
		if (!stat(paths[i], &other) && status.st_dev == other.st_dev &&
		    status.st_ino == other.st_ino)
			return true;
	return false;
}

static void add_path(struct path_list *list, const char *path)
{
	list->paths = grow_array(list->paths, list->count, sizeof(*list->paths));
	list->paths[list->count++] = xstrdup(path);
}

/* Returns whether the CSV itself need not be read. */
static bool substitute(struct path_list *list, const char *csv, char *const *named, size_t count)
{
	const struct part_name full = find_name(csv);
	struct part_span span = { 0 };
	bool found;

	if (!rotation_count(full.text) || recognize_file(csv) != FILE_DEFAULT_FORMAT)
		return false;
	if (eaccess(full.text, R_OK)) {
		log_warning("cannot open %s: %s; reading %s alone", full.text, strerror(errno),
			    csv);
		return false;
	}
	found = find_span(&span, csv, full.text);
	free(span.checkpoints);
	for (int number = span.newest; found && number <= span.oldest; number++) {
		const struct part_name part = rotation_part_name(full.text, number);

		if (!is_among(part.text, named, count) &&
		    !is_among(part.text, list->paths, list->count))
			add_path(list, part.text);
	}
	if (found && !span.has_start)
		log_warning(
			"the oldest parts of %s are gone, so %s reaches further back; to read that alone, give it as standard input",
			full.text, csv);
	if (found)
		return true;
	found = is_among(full.text, named, count);
	log_warning("%s has been changed, or does not match %s; reading %s alone", csv, full.text,
		    found ? full.text : csv);
	return found;
}

char **full_recording_substitute(char *const *paths, size_t *count)
{
	struct path_list list = { 0 };

	for (size_t i = 0; i < *count; i++)
		if (!substitute(&list, paths[i], paths, *count))
			add_path(&list, paths[i]);
	*count = list.count;
	return list.paths;
}
