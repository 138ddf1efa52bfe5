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
#include "model/wall_clock.h"

#define CHUNK_BYTES 65536
#define TAIL_BYTES 65536

/* Each file is synced on its own, so after a power cut one can end this long before the other. */
#define MAX_SYNC_LAG_US (5 * US_PER_S)

/* What one row of the full recording says of the CSV. */
struct note {
	struct checksum checksum;
	int64_t ticks; /* the row's Total_CPU_Time */
};

/* The parts that were written beside one CSV. */
struct match {
	int newest;
	int oldest;
	bool has_start; /* else its first parts have been deleted */

	/* From the end of the newest part */
	struct note *notes;
	size_t note_count;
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

static struct part_name name_for(const char *path, size_t length)
{
	struct part_name name;

	length = without_suffix(path, without_suffix(path, length, ".gz"), ".csv");
	snprintf(name.text, sizeof(name.text), "%.*s.full.csv.gz", (int)length, path);
	return name;
}

struct part_name full_recording_name(const char *csv_path)
{
	return name_for(csv_path, strlen(csv_path));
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
		       ? name_for(csv_path, stem)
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

static void read_notes(struct match *match, struct csv_reader *reader)
{
	struct row row;

	match->note_count = 0;
	while (csv_reader_next(reader, &row) > 0) {
		match->ended = row.kind == ROW_END;
		match->cpus = row.cpus;
		if (!row_has_checksum(&row))
			continue;
		/* A run that was appended to a CSV which no longer agreed has no checksums. */
		if (!known(row.csv_bytes) ||
		    (match->note_count &&
		     row.csv_bytes < match->notes[match->note_count - 1].checksum.bytes)) {
			match->note_count = 0;
			continue;
		}
		match->notes = grow_array(match->notes, match->note_count, sizeof(*match->notes));
		match->notes[match->note_count++] =
			(struct note){ { row.csv_bytes, row.csv_crc }, row.total_ticks };
	}
}

static int64_t us_between(const struct match *match, int64_t ticks, int64_t other_ticks)
{
	return imaxabs(ticks_to_us(ticks - other_ticks, match->cpus));
}

static bool has_enough_notes(const struct match *match)
{
	return match->note_count &&
	       (match->ended || us_between(match, match->notes[match->note_count - 1].ticks,
					   match->notes->ticks) > 2 * MAX_SYNC_LAG_US);
}

/* Reads ever more of the file's end, until that has enough notes or is the whole file. */
static void read_tail(struct match *match, const char *path)
{
	for (off_t bytes = TAIL_BYTES, from = 1; from > 0 && !has_enough_notes(match); bytes *= 8) {
		struct csv_reader *reader;

		if (csv_reader_open(&reader, path))
			return;
		from = input_place(lines_input(csv_reader_file(reader)->lines)).size - bytes;
		if (from <= 0 || csv_reader_seek(reader, from))
			read_notes(match, reader);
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

/* The next parts, from number `from` on, that go with one CSV. False if there are no more. */
static bool next_match(struct match *match, const char *full_path, int from)
{
	const int count = rotation_count(full_path);
	const int64_t header = header_bytes();

	free(match->notes);
	*match = (struct match){ .newest = -1 };
	for (int number = from; number < count && !match->has_start; number++) {
		int64_t bytes = first_csv_bytes(rotation_part_name(full_path, number).text);

		if (bytes && match->newest < 0)
			match->newest = number;
		match->oldest = number;
		match->has_start = bytes && bytes <= header;
	}
	if (match->newest >= 0)
		read_tail(match, rotation_part_name(full_path, match->newest).text);
	return match->newest >= 0;
}

/* The first cell of a row is its Total_CPU_Time. `text` ends in a NUL. */
static void note_ticks(struct csv_scan *scan, const char *text, size_t bytes)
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

/* Returns the latest note that the CSV reaches, if it agrees with every one up to there. */
static const struct note *scan_csv(struct csv_scan *scan, const struct match *match,
				   struct input *input)
{
	const struct note *next = match->notes, *end = next + match->note_count, *reached = NULL;
	char text[CHUNK_BYTES + 1];
	ssize_t got;

	*scan = (struct csv_scan){ .first_ticks = UNKNOWN, .last_ticks = UNKNOWN };
	while ((got = input_read(input, text, CHUNK_BYTES)) > 0) {
		struct checksum before = scan->checksum;

		text[got] = '\0';
		note_ticks(scan, text, (size_t)got);
		scan->checksum = checksum_add(before, text, (size_t)got);
		for (; next < end && next->checksum.bytes <= scan->checksum.bytes;
		     reached = next++) {
			size_t bytes = (size_t)MAX(next->checksum.bytes - before.bytes, 0);

			/* Zeroes are what a power cut leaves of rows that never reached the disk.
			 */
			if (checksum_add(before, text, bytes).crc != next->checksum.crc)
				return !match->ended && memchr(text, 0, bytes) ? reached : NULL;
		}
	}
	return got ? NULL : reached;
}

/* The recorder was cut off, or rotated the CSV, or is still at work. The two end close together. */
static bool ends_with(const struct csv_scan *scan, const struct match *match)
{
	const struct note *last = &match->notes[match->note_count - 1];
	int64_t interval_us =
		last > match->notes ? us_between(match, last->ticks, last[-1].ticks) : 0;

	return known(scan->last_ticks) &&
	       us_between(match, scan->last_ticks, last->ticks) <= MAX_SYNC_LAG_US + interval_us;
}

static bool agrees(struct csv_scan *scan, const struct match *match, const char *csv_path,
		   bool is_being_written)
{
	const struct note *reached = NULL;
	struct input *input = NULL;

	if (match->note_count && !input_open(&input, csv_path))
		reached = scan_csv(scan, match, input);
	input_close(input);
	/* Every CSV begins with the same header, so that alone proves nothing. */
	if (!reached || (reached->checksum.bytes == header_bytes() && known(scan->first_ticks) &&
			 scan->first_ticks < reached->ticks))
		return false;
	if (scan->checksum.bytes == match->notes[match->note_count - 1].checksum.bytes)
		return true;
	return is_being_written || (!match->ended && ends_with(scan, match));
}

struct checksum full_recording_checksum(const char *csv_path)
{
	struct match match = { 0 };
	struct csv_scan scan;
	bool found = next_match(&match, full_recording_name(csv_path).text, 0) &&
		     agrees(&scan, &match, csv_path, false);

	free(match.notes);
	return found ? scan.checksum : NO_CHECKSUM;
}

static bool find_match(struct match *match, const char *csv_path, const char *full_path)
{
	bool live = recording_is_being_written(csv_path) && recording_is_being_written(full_path);
	struct csv_scan scan;

	for (int from = 0; next_match(match, full_path, from); from = match->oldest + 1)
		if (agrees(&scan, match, csv_path, live && !from))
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
	struct match match = { 0 };
	bool found;

	if (!rotation_count(full.text) || recognize_file(csv) != FILE_DEFAULT_FORMAT)
		return false;
	if (eaccess(full.text, R_OK)) {
		log_warning("cannot open %s: %s; reading %s alone", full.text, strerror(errno),
			    csv);
		return false;
	}
	found = find_match(&match, csv, full.text);
	free(match.notes);
	for (int number = match.newest; found && number <= match.oldest; number++) {
		const struct part_name part = rotation_part_name(full.text, number);

		if (!is_among(part.text, named, count) &&
		    !is_among(part.text, list->paths, list->count))
			add_path(list, part.text);
	}
	if (found && !match.has_start)
		log_warning(
			"the oldest parts of %s are gone, so %s reaches further back; to read that alone, give it as standard input",
			full.text, csv);
	if (found)
		return true;
	found = is_among(full.text, named, count);
	log_warning("%s has been changed, or has other runs than %s; reading %s alone", csv,
		    full.text, found ? full.text : csv);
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
