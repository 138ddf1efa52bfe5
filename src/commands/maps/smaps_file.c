// SPDX-License-Identifier: MIT
#include "commands/maps/smaps_file.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/number.h"
#include "input/lines.h"

static int read_file(struct smaps *smaps, const char *path)
{
	struct lines *lines;
	struct line line;
	int err = lines_open(&lines, path);

	if (err)
		return err;
	while ((err = lines_next(lines, &line)) > 0) {
		if (line.after_hole) {
			err = lines_error(lines, "the file is damaged");
			break;
		}
		if (smaps_parse_line(smaps, line.text)) {
			err = lines_error(lines, "expected a number of kB in '%.80s'", line.text);
			break;
		}
	}
	if (!err && (smaps_is_cut_short(smaps) || input_cut_off(lines_input(lines))))
		err = lines_error(lines, "the file is cut short");
	lines_close(lines);
	return err;
}

/* Once the main thread has exited, only the others show the memory. */
static int read_process(struct smaps *smaps, const char *pid, const char *file)
{
	char path[PATH_MAX];
	struct stat status;
	glob_t threads = { 0 };
	int err;

	snprintf(path, sizeof(path), "/proc/%s", pid);
	if (stat(path, &status))
		return log_error(ESRCH, "there is no process %s; for a file, write ./%s", pid, pid);
	snprintf(path, sizeof(path), "/proc/%s/%s", pid, file);
	err = read_file(smaps, path);
	snprintf(path, sizeof(path), "/proc/%s/task/*/%s", pid, file);
	if (!err && !smaps->count)
		glob(path, 0, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc && !err && !smaps->count; i++)
		err = read_file(smaps, threads.gl_pathv[i]);
	globfree(&threads);
	if (!err && !smaps->count)
		err = log_error(
			ESRCH, "process %s has no memory: it is a kernel thread or has ended", pid);
	return err;
}

int smaps_load(struct smaps *smaps, const char *source, bool may_walk)
{
	char path[PATH_MAX];
	struct stat status;
	int err;

	if (known(number_parse(source, 0)))
		return read_process(smaps, source, may_walk ? "smaps" : "maps");
	snprintf(path, sizeof(path), "%s%s", source,
		 !stat(source, &status) && S_ISDIR(status.st_mode) ? "/smaps" : "");
	err = read_file(smaps, path);
	if (!err && !smaps->count)
		return log_error(EINVAL, "%s is not a copy of /proc/PID/smaps: it holds no mapping",
				 path);
	if (!err && strcmp(smaps->mappings->name, "[rollup]") == 0)
		return log_error(EINVAL, "%s is smaps_rollup, which has only totals; name smaps",
				 path);
	return err;
}
