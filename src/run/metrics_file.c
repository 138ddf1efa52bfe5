// SPDX-License-Identifier: MIT
#include "run/metrics_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "csv/recognize.h"
#include "view/metrics.h"

static const char *last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* The file is replaced by a rename, which would do away with a device or with the recording. */
int metrics_file_check(const char *path, const char *recording)
{
	char copy[PATH_MAX], other[PATH_MAX];
	const char *folder;
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return log_error(EINVAL, "--prometheus %s is not a regular file", path);
	snprintf(copy, sizeof(copy), "%s", path);
	snprintf(other, sizeof(other), "%s", recording);
	folder = dirname(copy);
	/* Neither need exist yet. */
	if (is_same_file(path, strcmp(recording, "-") == 0 ? "/proc/self/fd/1" : recording) ||
	    (strcmp(last_name(path), last_name(recording)) == 0 &&
	     is_same_file(folder, dirname(other))))
		return log_error(EINVAL, "--prometheus %s is the recording itself", path);
	if (is_recording(path))
		return log_error(EEXIST, "--prometheus %s is a recording; name another file", path);
	return eaccess(folder, W_OK) ? log_errno(errno, "cannot write %s", path) : 0;
}

static int replace(const char *path, const struct metrics *metrics)
{
	char temporary[PATH_MAX];
	FILE *out;
	int fd, err;

	/* The collector reads only names that end in .prom. */
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	out = fdopen(fd, "w");
	if (!out)
		out_of_memory();
	metrics_print(metrics, out);
	/* node_exporter runs as a user of its own. */
	err = fchmod(fd, 0644) || ferror(out) ? -errno : 0;
	if (fclose(out) || (!err && rename(temporary, path)))
		err = -errno;
	if (err)
		unlink(temporary);
	return err;
}

void metrics_file_replace(struct metrics_file *file, const struct metrics *metrics)
{
	int err = replace(file->path, metrics);

	if (err && !file->failing)
		log_warning("cannot write %s: %s", file->path, strerror(-err));
	file->failing = err;
}
