// SPDX-License-Identifier: MIT
#include "cli/reading.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/privilege.h"
#include "csv/replay.h"
#include "view/caveats.h"

static bool is_extended(const struct source *source)
{
	return source->sample.measured & HAS_TIMES;
}

int reading_open(struct source **source, char *const *paths, size_t count,
		 const struct filter *filter)
{
	uint64_t kinds = filter_kinds(filter) & (ONLY_SERVICE | ONLY_USER | ONLY_CGROUP);
	int err = privilege_keep(FILE_CAPABILITIES);

	if (!err)
		err = replay_open(source, paths, count);
	if (!err && kinds && !is_extended(*source))
		return log_error(EINVAL, "%s needs a recording that was made with -x",
				 fmt_filter_kinds(kinds).text);
	return err;
}

int reading_report(struct report **report, char *const *paths, size_t count,
		   const struct report_config *config)
{
	struct source *source = NULL;
	int err = reading_open(&source, paths, count, &config->filter);

	if (!err && groupings[config->by].extended && !is_extended(source))
		err = log_error(EINVAL, "this --by needs a recording that was made with -x");
	if (!err)
		err = report_read(report, source, config);
	if (err)
		source_close(source);
	return err;
}

void reading_free_report(struct report *report)
{
	struct source *source = report ? report->feed.source : NULL;

	report_free(report);
	source_close(source);
}

int reading_open_result(FILE **out, const char *path, char *const *inputs, size_t count)
{
	struct stat target, input;

	*out = stdout;
	if (strcmp(path, "-") == 0)
		return 0;
	for (size_t i = 0; i < count && !stat(path, &target); i++)
		if (!stat(inputs[i], &input) && input.st_dev == target.st_dev &&
		    input.st_ino == target.st_ino)
			return log_error(EINVAL, "%s is the recording itself; name another file",
					 path);
	*out = fopen(path, "we");
	return *out ? 0 : log_errno(errno, "cannot open %s", path);
}

int reading_close_result(FILE *out, const char *path)
{
	if (out != stdout && (ferror(out) | fclose(out)))
		return log_errno(errno, "cannot write to %s", path);
	return 0;
}
