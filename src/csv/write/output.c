// SPDX-License-Identifier: MIT
#include "csv/write/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/private.h"
#include "csv/recognize.h"
#include "csv/rotation.h"

#define EARLIER_OUTPUT "output.old.csv"
#define FULL_LIMIT_BYTES (INT64_C(256) << 20) /* without --disk-limit */
#define MIN_LIMIT_BYTES (INT64_C(64) << 10)   /* however full the disk is */

struct output {
	struct output_config config;
	struct row_file *file;
	struct row_file *full; /* NULL if there is none, or it has failed */
	struct part_name full_path;
	struct rotation both; /* the files that --disk-limit covers */
	int64_t older_bytes;  /* of their older parts */
	bool warned_of_disk;
};

static void warn_of_small_disk(struct output *output)
{
	if (!output->warned_of_disk)
		log_warning(
			"the disk has less room than --disk-limit, so the oldest parts of %s are deleted sooner",
			output->config.path);
	output->warned_of_disk = true;
}

static bool delete_oldest_part(void *context)
{
	struct output *output = context;

	if (!output->config.limit_kb || !rotation_delete_oldest(&output->both))
		return false;
	output->older_bytes = rotation_older_bytes(&output->both);
	warn_of_small_disk(output);
	return true;
}

static int64_t current_bytes(const struct output *output)
{
	return row_file_bytes(output->file) + (output->full ? row_file_bytes(output->full) : 0);
}

/* --disk-limit, or what the disk can hold if that is less. */
static int64_t limit_bytes(const struct output *output)
{
	int64_t limit = output->config.limit_kb * 1024, room;

	if (!limit)
		return NO_LIMIT;
	room = row_file_free_bytes(output->file);
	if (!known(room))
		return limit;
	room = add_known(room, output->older_bytes + current_bytes(output));
	return MIN(limit, MAX(room, MIN_LIMIT_BYTES));
}

/* Without --disk-limit only the named file is rotated: the full recording has its own limit. */
static int rotate(struct output *output)
{
	const struct rotation alone = { { output->config.path } };
	int64_t limit = limit_bytes(output);
	int deleted = rotation_make_room(output->config.limit_kb ? &output->both : &alone, limit);

	if (deleted < 0)
		return log_errno(-deleted, "cannot rotate %s", output->config.path);
	if (deleted && limit < output->config.limit_kb * 1024)
		warn_of_small_disk(output);
	output->older_bytes = rotation_older_bytes(&output->both);
	return 0;
}

/* Closes the full recording if `result` is an error, which has been logged as a warning. */
static int close_full_on_error(struct output *output, int result)
{
	if (result >= 0)
		return result;
	row_file_close(output->full);
	output->full = NULL;
	return 0;
}

static int rotate_full(struct output *output)
{
	int err = rotation_make_room(&(struct rotation){ { output->full_path.text } },
				     output->config.limit_kb * 1024 ?: FULL_LIMIT_BYTES);

	if (err < 0)
		log_warning("cannot rotate %s: %s; going on without the full recording",
			    output->full_path.text, strerror(-err));
	return MIN(err, 0);
}

int output_open(struct output **result, const struct output_config *config)
{
	struct output *output = xcalloc(1, sizeof(*output));
	int err = row_file_open(
		&output->file, &(struct row_file_config){
				       .path = config->path,
				       .extended = config->extended,
				       .append = config->append,
				       .secrets = config->extended ? config->secrets : SECRETS_NONE,
				       .rows = (enum rows)config->rows,
				       .make_room = delete_oldest_part,
				       .context = output,
			       });

	output->config = *config;
	if (!err && config->limit_kb && !known(row_file_bytes(output->file)))
		err = log_error(EINVAL, "--disk-limit needs a regular file for -o");
	if (err) {
		output_close(output);
		return err;
	}
	output->full_path = full_recording_name(config->path);
	output->both.paths[0] = config->path;
	*result = output;
	return 0;
}

/*
 * The full recording's name is predictable, so someone may have planted a file there. Returns
 * whether the file belongs to another user, who could read what is written to it.
 */
static bool open_full(struct output *output)
{
	const char *path = output->full_path.text;
	struct stat status;
	bool exists = !lstat(path, &status);

	if (exists && (!S_ISREG(status.st_mode) || status.st_nlink > 1)) {
		log_warning(
			"%s is a link, or is not a regular file; going on without the full recording",
			path);
		return false;
	}
	row_file_open(&output->full, &(struct row_file_config){ .path = path,
								.extended = true,
								.append = output->config.append,
								.optional = true,
								.secrets = output->config.secrets,
								.rows = ROWS_CHANGED,
								.make_room = delete_oldest_part,
								.context = output });
	return exists && status.st_uid != geteuid() && status.st_uid != sudo_uid();
}

/* Renames the earlier CSV and its full recording, even if this run writes no full recording. */
static int keep_earlier(struct output *output)
{
	const struct part_name earlier = full_recording_name(EARLIER_OUTPUT);
	int err = rename(output->config.path, EARLIER_OUTPUT) ? -errno : 0;

	if (!err && !recording_is_being_written(output->full_path.text))
		err = rotation_rename(output->full_path.text, earlier.text);
	return err ? log_errno(-err, "cannot keep the earlier recording as " EARLIER_OUTPUT
				     "; name another file with -o")
		   : 0;
}

static void warn_of_obstacle(const struct row_file *file, const char *path)
{
	if (row_file_obstacle(file))
		log_warning("%s %s, so it is kept as %s.1, and a new file begins", path,
			    row_file_obstacle(file), path);
}

/* Returns 1 if an earlier recording was in the way and has been renamed. */
static int set_earlier_aside(struct output *output)
{
	const struct output_config *config = &output->config;

	if (row_file_bytes(output->file) <= 0)
		return 0;
	warn_of_obstacle(output->file, config->path);
	if (config->append ? row_file_obstacle(output->file) != NULL : config->limit_kb != 0)
		return rotate(output) ?: 1;
	return !config->append && config->keeps_earlier ? keep_earlier(output) ?: 1 : 0;
}

/*
 * A new CSV always begins a new part of the full recording. The earlier part is rotated, or is
 * deleted if the user had its CSV `replaced`.
 */
static void begin_full(struct output *output, bool replaced)
{
	const char *path = output->full_path.text;
	bool continues = !known(row_file_checksum(output->file).bytes);
	bool renamed = open_full(output);

	if (!output->full)
		return;
	if (continues)
		row_file_set_checksum(output->file, full_recording_checksum(output->config.path));
	warn_of_obstacle(output->full, path);
	renamed |=
		row_file_bytes(output->full) > 0 && (!continues || row_file_obstacle(output->full));
	if (renamed && (!replaced || unlink(path)))
		close_full_on_error(output, rotate_full(output));
	if (output->full)
		close_full_on_error(output, row_file_begin(output->full, renamed));
}

int output_begin(struct output *output)
{
	const struct output_config *config = &output->config;
	bool has_full = config->with_full_recording && known(row_file_bytes(output->file)) &&
			!path_is_descriptor(config->path);
	bool existed = row_file_bytes(output->file) > 0;
	int renamed, err;

	if (has_full && !recording_is_being_written(output->full_path.text))
		output->both.paths[1] = output->full_path.text;
	output->older_bytes = rotation_older_bytes(&output->both);
	renamed = set_earlier_aside(output);
	err = renamed < 0 ? renamed : row_file_begin(output->file, renamed);
	if (!err && has_full)
		begin_full(output, existed && !renamed && !config->append);
	return err;
}

static int add_with_checksum(struct output *output, struct row row)
{
	const struct checksum checksum = row_file_checksum(output->file);

	row.csv_bytes = checksum.bytes;
	row.csv_crc = checksum.crc;
	return row_file_add(output->full, &row);
}

int output_row(struct output *output, const struct row *row)
{
	int err = row_file_add(output->file, row);

	if (!err && output->full)
		close_full_on_error(output, row_has_checksum(row)
						    ? add_with_checksum(output, *row)
						    : row_file_add(output->full, row));
	return err;
}

/* A full recording is kept only beside a CSV that needs them all. */
bool output_needs_all_rows(const struct output *output)
{
	return row_file_needs_all_rows(output->file);
}

/* The CSV first, so that a reader never finds it shorter than the full recording says. */
int output_end_sample(struct output *output, int64_t left_out)
{
	int err = row_file_end_sample(output->file, left_out);

	if (!err && output->full)
		close_full_on_error(output, row_file_end_sample(output->full, left_out));
	return err;
}

static int rotate_and_reopen(struct output *output)
{
	int err = rotate(output);

	if (!err)
		err = row_file_reopen(output->file);
	return err ? err : log_error(EIO, "cannot keep to --disk-limit without a new file");
}

static int check_full(struct output *output, bool reopen, bool csv_is_new)
{
	bool is_due = !output->config.limit_kb &&
		      row_file_bytes(output->full) >= FULL_LIMIT_BYTES / PARTS_PER_LIMIT;

	if (csv_is_new || is_due)
		return rotate_full(output) ?: row_file_reopen(output->full);
	return reopen ? row_file_reopen(output->full) : row_file_check(output->full);
}

int output_check(struct output *output, bool reopen)
{
	int begun = reopen ? row_file_reopen(output->file) : row_file_check(output->file);

	if (!begun && output->config.limit_kb &&
	    current_bytes(output) >= limit_bytes(output) / PARTS_PER_LIMIT)
		begun = rotate_and_reopen(output);
	if (begun >= 0 && output->full)
		begun |= close_full_on_error(output, check_full(output, reopen, begun));
	return begun;
}

bool output_has_full_recording(const struct output *output)
{
	return output->full;
}

int output_close(struct output *output)
{
	int err;

	if (!output)
		return 0;
	err = row_file_close(output->file);
	row_file_close(output->full);
	free(output);
	return err;
}
