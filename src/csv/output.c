// SPDX-License-Identifier: MIT
#include "csv/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "csv/gzip.h"
#include "csv/resume.h"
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
};

static bool is_stdout(const struct output *output)
{
	return strcmp(output->config.path, "-") == 0;
}

static int fail(struct output *output, int err)
{
	struct stat status;

	if (err == EPIPE)
		return -err;
	log_errno(err, "cannot write to %s",
		  is_stdout(output) ? "standard output" : output->config.path);
	if (output->syncer && output->unfinished_bytes && !fstat(output->fd, &status) &&
	    ftruncate(output->fd, MAX(status.st_size - output->unfinished_bytes, 0)))
		log_errno(errno, "cannot remove the unfinished sample");
	return -err;
}

static int flush(struct output *output, bool end_of_sample)
{
	struct buffer *data = &output->text;

	if (output->gzip) {
		gzip_pack(output->gzip, &output->text, &output->packed, end_of_sample);
		data = &output->packed;
	}
	for (size_t done = 0; done < data->length;) {
		ssize_t wrote = write(output->fd, data->data + done, data->length - done);

		if (wrote < 0)
			return fail(output, errno);
		done += (size_t)wrote;
		output->unfinished_bytes += wrote;
	}
	output->text.length = output->packed.length = 0;
	return 0;
}

int output_row(struct output *output, const struct row *row)
{
	if (!row_is_process(row) && output->columns == DEFAULT_COLUMNS)
		return 0;
	csv_write_row(&output->text, row, output->columns);
	return output->text.length >= FLUSH_BYTES ? flush(output, false) : 0;
}

int output_end_sample(struct output *output)
{
	int err = flush(output, true);

	output->unfinished_bytes = 0;
	if (err || !output->syncer)
		return err;
	err = syncer_request(output->syncer);
	return err ? fail(output, -err) : 0;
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
		csv_write_header(&output->text, output->columns);
	}
	return output_end_sample(output);
}

/* Never truncates: that must wait for the lock. */
static int open_path(const struct output_config *config)
{
	int fd = open(config->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC,
		      config->owner_only ? 0600 : 0666);

	return fd < 0 ? log_errno(errno, "cannot open %s", config->path) : fd;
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
	if (config->owner_only && fchmod(fd, 0600))
		return log_errno(errno, "cannot make %s private, as --cmdline requires",
				 config->path);
	return 0;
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
	return err ? err : syncer_start(&output->syncer, output->fd, config->path);
}

int output_open(struct output **result, const struct output_config *config)
{
	struct output *output = xcalloc(1, sizeof(*output));
	const char *suffix = strrchr(config->path, '.');
	int err = 0;

	output->config = *config;
	output->columns = wanted_columns(config);
	if (suffix && strcmp(suffix, ".gz") == 0)
		output->gzip = gzip_new();
	output->fd = is_stdout(output) ? STDOUT_FILENO : open_path(config);
	if (output->fd < 0)
		err = output->fd;
	else if (!is_stdout(output) && is_regular(output->fd))
		err = prepare_file(output);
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

int output_reopen(struct output *output)
{
	const struct output_config *config = &output->config;
	int fd, err;

	if (!output->syncer)
		return 0;
	fd = open_path(config);
	if (fd >= 0 && is_same_file(fd, output->fd)) {
		close(fd);
		return is_empty(output) ? begin_part(output) : 0;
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
		err = syncer_start(&output->syncer, fd, config->path);
	return err ? err : begin_part(output);
}

int output_close(struct output *output)
{
	int err;

	if (!output)
		return 0;
	err = close_file(output);
	gzip_free(output->gzip);
	buffer_free(&output->text);
	buffer_free(&output->packed);
	free(output);
	return err;
}
