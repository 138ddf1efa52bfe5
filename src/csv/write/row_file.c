// SPDX-License-Identifier: MIT
#include "csv/write/row_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/log.h"
#include "base/private.h"
#include "csv/recognize.h"
#include "csv/write/gzip.h"
#include "csv/write/resume.h"
#include "csv/write/syncer.h"
#include "csv/write/writer.h"
#include "model/columns.h"

#define FLUSH_BYTES 32768

struct row_file {
	struct row_file_config config;
	size_t columns;
	int fd;
	bool regular; /* a regular file, other than standard output, whose lock is held */
	bool created; /* by this run */
	bool begun;
	bool has_name; /* st_nlink was not 0 when it was opened */
	bool drops_last_words;
	bool failed;
	struct resume resume; /* until it has begun */
	struct syncer *syncer;
	struct gzip *gzip;
	struct buffer text;
	struct buffer packed;
	struct checksum checksum; /* of the text that has been flushed */
	off_t unfinished_bytes;	  /* of this sample, in the file already */
	off_t size;		  /* as this recorder has written it */
	struct thinning thinning;
	int64_t last_mark_us;
	int64_t last_crash_us;
	int64_t row_count;
	int64_t deadlock_rows;
	int64_t resource_rows;
};

static bool is_stdout(const struct row_file *file)
{
	return strcmp(file->config.path, "-") == 0;
}

/* Logs an error and returns -err. For an optional file, logs only the first, as a warning. */
static int PRINTF_LIKE(3) report_error(struct row_file *file, int err, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (!file->config.optional)
		return log_error(err, "%s", message);
	if (!file->failed)
		log_warning("%s; going on without the full recording", message);
	file->failed = true;
	return -err;
}

static int report_errno(struct row_file *file, int err, const char *action)
{
	return report_error(file, err, "cannot %s %s: %s", action,
			    is_stdout(file) ? "standard output" : file->config.path, strerror(err));
}

static int fail_to_write(struct row_file *file, int err)
{
	const char *name = is_stdout(file) ? "standard output" : file->config.path;
	struct stat status;

	/* EPIPE on standard output is normal, as with `| head`, and gets no message. */
	if (err == EPIPE && is_stdout(file))
		return -err;
	if (err == EPIPE)
		log_warning("the reader of %s has gone (broken pipe), so recording ends", name);
	else if (err == ETIME)
		report_error(file, err, "nobody reads %s; the rest of the recording is lost", name);
	else
		report_errno(file, err, "write to");
	if (file->unfinished_bytes && !fstat(file->fd, &status) &&
	    ftruncate(file->fd, MAX(status.st_size - file->unfinished_bytes, 0)))
		report_errno(file, errno, "remove the unfinished sample from");
	return -err;
}

static bool has_made_room(const struct row_file *file, int err)
{
	return (err == -ENOSPC || err == -EDQUOT) && file->config.make_room &&
	       file->config.make_room(file->config.context);
}

static int write_to_file(struct row_file *file, const struct buffer *data)
{
	int waits = 0;

	for (size_t done = 0; done < data->length;) {
		ssize_t wrote = write(file->fd, data->data + done, data->length - done);
		int err = wrote < 0 ? -errno : 0;

		if (blocking_waits_for_memory(err, &waits) || has_made_room(file, err))
			continue;
		if (err)
			return err;
		done += (size_t)wrote;
		file->unfinished_bytes += wrote;
		file->size += wrote;
	}
	return 0;
}

struct checksum row_file_checksum(const struct row_file *file)
{
	return checksum_add(file->checksum, file->text.data, file->text.length);
}

void row_file_set_rows(struct row_file *file, enum rows rows)
{
	thinning_free(&file->thinning);
	file->thinning = (struct thinning){ .rows = rows };
}

void row_file_set_checksum(struct row_file *file, struct checksum checksum)
{
	file->checksum = checksum;
}

static int flush(struct row_file *file, bool end_of_sample)
{
	struct buffer *data = &file->text;
	int err;

	file->checksum = row_file_checksum(file);
	if (file->gzip) {
		gzip_pack(file->gzip, &file->text, &file->packed, end_of_sample);
		data = &file->packed;
	}
	err = file->regular ? write_to_file(file, data)
			    : blocking_write(file->fd, data->data, data->length);
	file->text.length = file->packed.length = 0;
	return err ? fail_to_write(file, -err) : 0;
}

static int flush_and_sync(struct row_file *file, bool urgent)
{
	int err = flush(file, true);

	file->unfinished_bytes = 0;
	if (err || !file->syncer)
		return err;
	err = syncer_request(file->syncer, urgent);
	return err ? fail_to_write(file, -err) : 0;
}

/* Fills in the counts of rows, All_Rows, Measured, and the Last_Mark and Last_Crash that seek.h
 * uses. */
static void fill_file_cells(struct row_file *file, struct row *row)
{
	if (row_opens_sample(row) || row->kind == ROW_PART || row->kind == ROW_END)
		row->row_count = file->row_count;
	if (row_opens_sample(row)) {
		row->last_mark_us = file->last_mark_us;
		row->last_crash_us = file->last_crash_us;
		row->all_rows = thinning_begin_sample(&file->thinning, row);
		return;
	}
	file->last_mark_us = row->time_us;
	if (row->kind == ROW_START)
		file->row_count = file->deadlock_rows = file->resource_rows = 0;
	if (row->kind == ROW_PART || row->kind == ROW_END)
		row->resource_rows = file->resource_rows;
	if (known(row->missed_checks))
		row->deadlock_rows = file->deadlock_rows;
	if (known(row->measured))
		row->measured = (int64_t)thinning_begin_part(
			&file->thinning,
			(uint64_t)row->measured & ~(file->drops_last_words ? HAS_LAST_WORDS : 0));
}

static int write_row(void *context, const struct row *row)
{
	struct row_file *file = context;

	csv_write_row(&file->text, row, file->columns);
	if (row_kind_of(row)->is_urgent)
		return flush_and_sync(file, true);
	return file->text.length >= FLUSH_BYTES ? flush(file, false) : 0;
}

static int write_other_row(struct row_file *file, struct row row)
{
	int err =
		row.kind == ROW_END ? thinning_end_sample(&file->thinning, 0, write_row, file) : 0;

	fill_file_cells(file, &row);
	return err ? err : write_row(file, &row);
}

static int write_without_last_words(struct row_file *file, struct row row)
{
	row.last_words = NULL;
	return write_row(file, &row);
}

/* The 26 columns have no Event, so there an empty Pss is what marks an exit. */
static bool fits_26_columns(const struct row *row)
{
	return row->kind == ROW_EXIT || (row->kind == ROW_LIVE && known(row->memory.pss));
}

int row_file_add(struct row_file *file, const struct row *row)
{
	if (!file->config.extended)
		return fits_26_columns(row) ? write_row(file, row) : 0;
	if (row->kind == ROW_GONE)
		return thinning_keeps(&file->thinning, row) ? write_row(file, row) : 0;
	file->deadlock_rows += known(row->deadlock_tid);
	if (row_is_detail(row))
		return thinning_keeps_detail(&file->thinning, row) ? write_row(file, row) : 0;
	if (!row_is_process(row) && (!row_is_resource(row) || row_opens_sample(row)))
		return write_other_row(file, *row);
	if (!thinning_keeps(&file->thinning, row))
		return 0;
	file->row_count += row_is_process(row);
	file->resource_rows += row_is_named_resource(row);
	if (row->kind == ROW_EXIT && row_looks_like_crash(row))
		file->last_crash_us = row->time_us;
	return file->drops_last_words ? write_without_last_words(file, *row) : write_row(file, row);
}

bool row_file_needs_all_rows(const struct row_file *file)
{
	return file->thinning.rows != ROWS_CHANGED || file->thinning.whole;
}

int row_file_end_sample(struct row_file *file, int64_t left_out)
{
	int err = thinning_end_sample(&file->thinning, left_out, write_row, file);

	return err ? err : flush_and_sync(file, false);
}

/* Never truncates. Only a file that did not exist is given to the user who called sudo. */
static int open_path(struct row_file *file)
{
	const struct row_file_config *config = &file->config;
	const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC;
	const mode_t mode = config->secrets ? 0600 : 0666;
	struct stat status;
	int fd;

	if (config->secrets && path_is_link_to_file(config->path))
		return report_error(
			file, ELOOP,
			"%s is a symbolic link, which a private recording never follows; name the file itself",
			config->path);
	fd = open(config->path, flags | O_EXCL, mode);
	file->created = fd >= 0;
	if (file->created) {
		file_give_to_sudo_user(fd);
		return fd;
	}
	/* O_NOFOLLOW, in case a link has replaced the file since the check above. */
	fd = config->secrets && !lstat(config->path, &status) && !S_ISLNK(status.st_mode)
		     ? blocking_open(config->path, flags | O_NOFOLLOW, mode)
		     : blocking_open(config->path, flags, mode);
	if (fd == -ETIME)
		return report_error(file, ETIME, "nobody has opened %s for reading", config->path);
	return fd < 0 ? report_errno(file, -fd, "open") : fd;
}

static bool is_regular(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode);
}

static int lock_file(struct row_file *file, int fd)
{
	return recording_lock(fd)
		       ? 0
		       : report_error(file, EBUSY,
				      "another recorder is writing to %s; choose another with -o",
				      file->config.path);
}

static int restrict_access(struct row_file *file, int fd)
{
	int err = file->config.secrets ? file_make_private(fd) : 0;

	if (err && file->config.secrets == SECRETS_ASKED_FOR)
		return report_error(file, -err,
				    "cannot make %s private, as --cmdline and --stderr require: %s",
				    file->config.path, strerror(-err));
	if (err && !file->drops_last_words)
		log_warning("cannot make %s private, so it gets no last words: %s",
			    file->config.path, strerror(-err));
	file->drops_last_words |= err != 0;
	return 0;
}

static void note_size(struct row_file *file)
{
	struct stat status = { 0 };

	fstat(file->fd, &status);
	file->size = status.st_size;
	file->has_name = status.st_nlink;
}

static int examine_for_append(struct row_file *file)
{
	const char *reason = NULL;

	file->resume = resume_examine(file->fd, file->gzip, file->columns);
	if (file->resume.verdict == RESUME_OTHER_FORMAT)
		reason = file->config.extended ? "it was recorded without -x"
					       : "it was recorded with -x";
	else if (file->resume.verdict == RESUME_NO_HEADER)
		reason = "its first line is not a header as gossip-bpf writes it";
	else if (file->resume.verdict == RESUME_NOT_GZIP)
		reason = "it is not gzip";
	else if (file->resume.verdict == RESUME_UNREADABLE)
		reason = "it cannot be read";
	return reason ? report_error(file, EINVAL, "cannot append to %s: %s", file->config.path,
				     reason)
		      : 0;
}

int row_file_open(struct row_file **result, const struct row_file_config *config)
{
	struct row_file *file = xcalloc(1, sizeof(*file));
	const char *suffix = strrchr(config->path, '.');
	int err;

	file->config = *config;
	file->columns = config->extended ? column_count : DEFAULT_COLUMNS;
	file->thinning.rows = config->rows;
	file->last_mark_us = file->last_crash_us = UNKNOWN;
	if (suffix && strcmp(suffix, ".gz") == 0)
		file->gzip = gzip_new();
	file->fd = is_stdout(file) ? STDOUT_FILENO : open_path(file);
	file->regular = !is_stdout(file) && file->fd >= 0 && is_regular(file->fd);
	err = file->regular ? lock_file(file, file->fd) : MIN(file->fd, 0);
	file->created &= !err;
	if (!err && file->regular && config->append)
		err = examine_for_append(file);
	if (err) {
		row_file_close(file);
		return err;
	}
	note_size(file);
	*result = file;
	return 0;
}

int64_t row_file_bytes(const struct row_file *file)
{
	return file->regular ? file->size : UNKNOWN;
}

int64_t row_file_free_bytes(const struct row_file *file)
{
	struct statvfs disk;

	return fstatvfs(file->fd, &disk) || !disk.f_blocks
		       ? UNKNOWN
		       : (int64_t)MIN(disk.f_bavail * disk.f_frsize, INT64_MAX);
}

const char *row_file_obstacle(const struct row_file *file)
{
	if (file->resume.verdict == RESUME_OLDER_HEADER)
		return "has an earlier release's header";
	return file->resume.verdict == RESUME_DAMAGED ? "is damaged" : NULL;
}

/* Text already buffered was saved from a torn file, and includes the header if one is due. */
static int write_header_if_empty(struct row_file *file)
{
	bool empty = !file->regular || (!file->size && !file->text.length);

	file->checksum = empty && !file->config.extended ? (struct checksum){ 0 } : NO_CHECKSUM;
	if (empty)
		csv_write_header(&file->text, file->columns);
	return row_file_end_sample(file, 0);
}

static int start_writing(struct row_file *file)
{
	int err = file->regular ? syncer_start(&file->syncer, file->fd, file->config.path) : 0;

	note_size(file);
	return err ? err : write_header_if_empty(file);
}

static int truncate_file(struct row_file *file)
{
	off_t keep = file->config.append ? file->resume.keep : 0;

	if (!file->regular || keep >= file->size)
		return 0;
	if (ftruncate(file->fd, keep))
		return report_errno(file, errno, keep ? "remove the torn end of" : "empty");
	if (file->config.append && !file->config.optional)
		log_warning("%s was cut off; removed its torn end", file->config.path);
	buffer_append(&file->text, buffer_string(&file->resume.saved), file->resume.saved.length);
	return 0;
}

int row_file_begin(struct row_file *file, bool renamed)
{
	int err;

	file->begun = true;
	if (renamed) {
		err = row_file_reopen(file);
		return err ? MIN(err, 0)
			   : report_error(file, EIO, "cannot begin a new %s", file->config.path);
	}
	err = restrict_access(file, file->fd);
	if (!err)
		err = truncate_file(file);
	buffer_free(&file->resume.saved);
	return err ? err : start_writing(file);
}

static int close_descriptor(struct row_file *file)
{
	int err = syncer_stop(file->syncer);

	file->syncer = NULL;
	if (file->fd >= 0 && close(file->fd) && !err)
		err = -errno;
	file->fd = -1;
	file->unfinished_bytes = 0;
	return err ? fail_to_write(file, -err) : 0;
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* If rows were written since the file was emptied, a header after them is better than none. */
static int begin_part_if_emptied(struct row_file *file)
{
	struct stat status;

	if (fstat(file->fd, &status) || status.st_size >= file->size)
		return 0;
	file->size = status.st_size;
	if (status.st_size)
		csv_write_header(&file->text, file->columns);
	return write_header_if_empty(file) ?: 1;
}

int row_file_reopen(struct row_file *file)
{
	int fd, err;

	if (!file->regular)
		return 0;
	fd = open_path(file);
	if (fd >= 0 && is_same_file(fd, file->fd)) {
		close(fd);
		return begin_part_if_emptied(file);
	}
	if (fd < 0 || !is_regular(fd) || lock_file(file, fd) || restrict_access(file, fd)) {
		if (fd >= 0)
			close(fd);
		if (file->config.optional)
			return report_error(file, EIO, "cannot reopen %s", file->config.path);
		log_warning("cannot reopen %s; still writing to the old file", file->config.path);
		return 0;
	}
	err = close_descriptor(file);
	file->fd = fd;
	if (!err)
		err = start_writing(file);
	return err ? err : 1;
}

static bool is_deleted(const struct row_file *file)
{
	struct stat status;

	return file->regular && file->has_name && !fstat(file->fd, &status) && !status.st_nlink;
}

int row_file_check(struct row_file *file)
{
	if (!is_deleted(file))
		return file->regular ? begin_part_if_emptied(file) : 0;
	log_warning("%s has been deleted, with its rows so far; creating it again",
		    file->config.path);
	file->has_name = false;
	return row_file_reopen(file)
		       ?: report_error(file, ENOENT, "cannot go on recording to a deleted file");
}

int row_file_close(struct row_file *file)
{
	bool deleted;
	int err;

	if (!file)
		return 0;
	deleted = is_deleted(file);
	if (file->created && !file->begun)
		unlink(file->config.path);
	err = close_descriptor(file);
	if (!err && deleted)
		err = report_error(file, ENOENT, "%s has been deleted", file->config.path);
	gzip_free(file->gzip);
	thinning_free(&file->thinning);
	buffer_free(&file->resume.saved);
	buffer_free(&file->text);
	buffer_free(&file->packed);
	free(file);
	return err;
}
