// SPDX-License-Identifier: MIT
#include "csv/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/log.h"
#include "base/streams.h"
#include "csv/gzip.h"
#include "csv/resume.h"
#include "csv/rotation.h"
#include "csv/syncer.h"
#include "csv/writer.h"
#include "model/columns.h"

#define FLUSH_BYTES 32768

struct output {
	struct output_config config;
	size_t columns;
	int fd;
	struct syncer *syncer; /* only for a regular file */
	struct gzip *gzip;
	struct buffer text;
	struct buffer packed;
	off_t unfinished_bytes; /* of this sample, in the file already */
	off_t size;		/* of a regular file, as far as this recorder has made it */
	bool has_name;		/* a regular file that was in a folder when it was opened */
	struct thinning thinning;
	int64_t row_count;
	int64_t last_mark_us;
	int64_t last_crash_us;
};

static bool is_stdout(const struct output *output)
{
	return strcmp(output->config.path, "-") == 0;
}

static int fail(struct output *output, int err)
{
	const char *name = is_stdout(output) ? "standard output" : output->config.path;
	struct stat status;

	/* On standard output, that is only `head` having seen enough. */
	if (err == EPIPE && is_stdout(output))
		return -err;
	if (err == EPIPE)
		log_warning("the reader of %s has gone (broken pipe), so recording ends", name);
	else if (err == ETIME)
		log_error(err, "nobody reads %s; the rest of the recording is lost", name);
	else
		log_errno(err, "cannot write to %s", name);
	if (output->syncer && output->unfinished_bytes && !fstat(output->fd, &status) &&
	    ftruncate(output->fd, MAX(status.st_size - output->unfinished_bytes, 0)))
		log_errno(errno, "cannot remove the unfinished sample");
	return -err;
}

static int write_to_file(struct output *output, const struct buffer *data)
{
	int waits = 0;

	for (size_t done = 0; done < data->length;) {
		ssize_t wrote = write(output->fd, data->data + done, data->length - done);

		if (wrote < 0 && blocking_waits_for_memory(-errno, &waits))
			continue;
		if (wrote < 0)
			return -errno;
		done += (size_t)wrote;
		output->unfinished_bytes += wrote;
		output->size += wrote;
	}
	return 0;
}

static int flush(struct output *output, bool end_of_sample)
{
	struct buffer *data = &output->text;
	int err;

	if (output->gzip) {
		gzip_pack(output->gzip, &output->text, &output->packed, end_of_sample);
		data = &output->packed;
	}
	err = output->syncer ? write_to_file(output, data)
			     : blocking_write(output->fd, data->data, data->length);
	output->text.length = output->packed.length = 0;
	return err ? fail(output, -err) : 0;
}

static int flush_and_sync(struct output *output, bool urgent)
{
	int err = flush(output, true);

	output->unfinished_bytes = 0;
	if (err || !output->syncer)
		return err;
	err = syncer_request(output->syncer, urgent);
	return err ? fail(output, -err) : 0;
}

/* The default format has only processes, and an earlier release's header lacks later cells. */
static bool has_cells_for(const struct output *output, const struct row *row)
{
	size_t last = columns[output->columns - 1].offset;

	if (row->event == EVENT_MACHINE)
		return last >= offsetof(struct row, machine);
	if (row->event == EVENT_KERNEL || row->event == EVENT_TIMEOUT)
		return last >= offsetof(struct row, message);
	return output->columns > DEFAULT_COLUMNS;
}

/* From two machine rows, a reader can tell that nothing of note lies between; see seek.h. */
static void complete(struct output *output, struct row *row)
{
	if (row->event == EVENT_MACHINE || row->event == EVENT_PART || row->event == EVENT_END)
		row->row_count = output->row_count;
	if (row->event == EVENT_MACHINE) {
		row->last_mark_us = output->last_mark_us;
		row->last_crash_us = output->last_crash_us;
		row->all_rows = thinning_begin_sample(&output->thinning, row);
		return;
	}
	output->last_mark_us = row->time_us;
	if (row->event == EVENT_START)
		output->row_count = 0;
	if (known(row->measured)) {
		row->measured =
			(int64_t)thinning_measured(output->thinning.rows, (uint64_t)row->measured);
		output->thinning.whole_us = 0;
	}
	if (row->event == EVENT_START && output->thinning.rows != ROWS_ALL)
		row->event = EVENT_SPARSE;
}

static int write_row(void *context, const struct row *row)
{
	struct output *output = context;

	csv_write_row(&output->text, row, output->columns);
	/* A panic may follow. */
	if (row->event == EVENT_KERNEL)
		return flush_and_sync(output, true);
	return output->text.length >= FLUSH_BYTES ? flush(output, false) : 0;
}

static int write_other_row(struct output *output, struct row row)
{
	int err = row.event == EVENT_END ? thinning_end_sample(&output->thinning, write_row, output)
					 : 0;

	complete(output, &row);
	return err ? err : write_row(output, &row);
}

int output_row(struct output *output, const struct row *row)
{
	if (!row_is_process(row))
		return has_cells_for(output, row) ? write_other_row(output, *row) : 0;
	if (!thinning_keeps(&output->thinning, row))
		return 0;
	output->row_count++;
	if (row->event == EVENT_EXIT && row_is_crash(row))
		output->last_crash_us = row->time_us;
	return write_row(output, row);
}

int output_end_sample(struct output *output)
{
	int err = thinning_end_sample(&output->thinning, write_row, output);

	return err ? err : flush_and_sync(output, false);
}

static size_t wanted_columns(const struct output_config *config)
{
	return config->extended ? column_count : DEFAULT_COLUMNS;
}

static bool is_empty(const struct output *output)
{
	struct stat status;

	return !output->syncer || (!fstat(output->fd, &status) && !status.st_size);
}

/* A new file gets today's columns, even if the one before had an earlier release's. */
static int write_header_if_empty(struct output *output)
{
	if (is_empty(output)) {
		output->columns = wanted_columns(&output->config);
		output->thinning.rows = (enum rows)output->config.rows;
		csv_write_header(&output->text, output->columns);
	}
	return output_end_sample(output);
}

/* Never truncates: that must wait for the lock. */
static int open_path(const struct output_config *config)
{
	int fd = blocking_open(config->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC,
			       config->owner_only ? 0600 : 0666);

	if (fd == -ETIME)
		return log_error(ETIME, "nobody has opened %s for reading", config->path);
	return fd < 0 ? log_errno(-fd, "cannot open %s", config->path) : fd;
}

static bool is_regular(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode);
}

static int claim(int fd, const struct output_config *config)
{
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return log_error(EBUSY, "another recorder is writing to %s; choose another with -o",
				 config->path);
	return 0;
}

static int restrict_access(int fd, const struct output_config *config)
{
	int err = config->owner_only ? stream_make_private(fd) : 0;

	return err ? log_errno(-err, "cannot make %s private, as --cmdline and --stderr require",
			       config->path)
		   : 0;
}

/* From here on `fd` is a regular file that this recorder has the lock of. */
static int use_file(struct output *output)
{
	struct stat status = { 0 };

	fstat(output->fd, &status);
	output->size = status.st_size;
	output->has_name = status.st_nlink;
	return syncer_start(&output->syncer, output->fd, output->config.path);
}

static bool is_deleted(const struct output *output)
{
	struct stat status;

	return output->syncer && output->has_name && !fstat(output->fd, &status) &&
	       !status.st_nlink;
}

static int prepare_file(struct output *output)
{
	const struct output_config *config = &output->config;
	int err = claim(output->fd, config);

	if (!err && config->append)
		err = resume_file(output->fd, config->path, output->gzip, &output->columns,
				  &output->text);
	if (!err)
		err = restrict_access(output->fd, config);
	if (!err && !config->append && ftruncate(output->fd, 0))
		err = log_errno(errno, "cannot empty %s", config->path);
	return err ? err : use_file(output);
}

/* An earlier release's header lacks the cells that say what was left out. */
static void choose_rows(struct output *output)
{
	if (output->columns == wanted_columns(&output->config))
		output->thinning.rows = (enum rows)output->config.rows;
	else if (output->config.rows != ROWS_ALL)
		log_warning(
			"%s has an earlier release's header, so it gets all rows until the next rotation",
			output->config.path);
}

int output_open(struct output **result, const struct output_config *config)
{
	struct output *output = xcalloc(1, sizeof(*output));
	const char *suffix = strrchr(config->path, '.');
	int err = 0;

	output->config = *config;
	output->last_mark_us = output->last_crash_us = UNKNOWN;
	output->columns = wanted_columns(config);
	if (suffix && strcmp(suffix, ".gz") == 0)
		output->gzip = gzip_new();
	output->fd = is_stdout(output) ? STDOUT_FILENO : open_path(config);
	if (output->fd < 0)
		err = output->fd;
	else if (is_stdout(output))
		err = restrict_access(output->fd, config);
	else if (is_regular(output->fd))
		err = prepare_file(output);
	if (!err && config->limit_kb && !output->syncer)
		err = log_error(EINVAL, "--disk-limit needs a regular file for -o");
	if (!err)
		choose_rows(output);
	/* Text at this point was saved from a torn file, and begins with the header if need be. */
	if (!err)
		err = output->text.length ? output_end_sample(output)
					  : write_header_if_empty(output);
	if (err) {
		output_close(output);
		return err;
	}
	*result = output;
	return 0;
}

static int close_file(struct output *output)
{
	int err = syncer_stop(output->syncer);

	output->syncer = NULL;
	if (output->fd >= 0 && close(output->fd) && !err)
		err = -errno;
	output->fd = -1;
	return err ? fail(output, -err) : 0;
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int begin_part(struct output *output)
{
	int err = write_header_if_empty(output);

	return err ? err : 1;
}

/* Rows may have followed before this was noticed. A header after them is better than none. */
static int begin_part_if_emptied(struct output *output)
{
	struct stat status;

	if (fstat(output->fd, &status) || status.st_size >= output->size)
		return 0;
	output->size = status.st_size;
	if (status.st_size)
		csv_write_header(&output->text, output->columns);
	return begin_part(output);
}

int output_reopen(struct output *output)
{
	const struct output_config *config = &output->config;
	int fd, err;

	if (!output->syncer)
		return 0;
	fd = open_path(config);
	if (fd >= 0 && is_same_file(fd, output->fd)) {
		close(fd);
		return begin_part_if_emptied(output);
	}
	if (fd < 0 || !is_regular(fd) || claim(fd, config) || restrict_access(fd, config)) {
		log_warning("cannot reopen %s; still writing to the old file", config->path);
		if (fd >= 0)
			close(fd);
		return 0;
	}
	err = close_file(output);
	output->fd = fd;
	if (!err)
		err = use_file(output);
	return err ? err : begin_part(output);
}

static int rotate(struct output *output)
{
	int begun = rotation_make_room(output->config.path, output->config.limit_kb * 1024);

	if (!begun)
		begun = output_reopen(output);
	return begun ? begun : log_error(EIO, "cannot keep to --disk-limit without a new file");
}

int output_check(struct output *output)
{
	int begun;

	if (!is_deleted(output) && rotation_is_due(output->size, output->config.limit_kb * 1024))
		return rotate(output);
	if (!is_deleted(output))
		return output->syncer ? begin_part_if_emptied(output) : 0;
	log_warning("%s has been deleted, with its rows so far; making it anew",
		    output->config.path);
	output->has_name = false;
	begun = output_reopen(output);
	return begun ? begun : log_error(ENOENT, "cannot go on recording to a deleted file");
}

int output_close(struct output *output)
{
	bool deleted;
	int err;

	if (!output)
		return 0;
	deleted = is_deleted(output);
	err = close_file(output);
	if (!err && deleted)
		err = log_error(ENOENT, "%s has been deleted", output->config.path);
	gzip_free(output->gzip);
	thinning_free(&output->thinning);
	buffer_free(&output->text);
	buffer_free(&output->packed);
	free(output);
	return err;
}
