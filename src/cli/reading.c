// SPDX-License-Identifier: MIT
#include "cli/reading.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kept_pipes.h"
#include "base/log.h"
#include "base/privilege.h"
#include "csv/replay.h"
#include "view/caveats.h"
#include "view/moments.h"

#define PROGRESS_NS (500 * NS_PER_MS)

const struct option_spec stretch_options[] = {
	{ 0, "since", "TIME", option_moment, offsetof(struct recording, since),
	  "only from then on" },
	{ 0, "until", "TIME", option_moment, offsetof(struct recording, until), "only up to then" },
	{ 0 },
};

static bool is_extended(const struct source *source)
{
	return source->sample.measured & HAS_TIMES;
}

static int show_progress(void *context, double share)
{
	static int64_t due_ns;
	char line[32];

	if (due_ns && boot_ns() < due_ns)
		return 0;
	snprintf(line, sizeof(line), "reading: %.0f%%", share * 100);
	if (due_ns && isatty(STDERR_FILENO))
		log_progress(line);
	due_ns = boot_ns() + PROGRESS_NS;
	return 0;
}

static int open_files(struct source **source, const struct words *files)
{
	int err = replay_open(source, files->words, files->count);

	if (!err)
		(*source)->progress.show = show_progress;
	return err;
}

/* Leaves *time_us at 0 for a TIME that was not given. */
static int find_time(const struct outline *outline, const char *option, const struct moment *moment,
		     int64_t *time_us)
{
	struct phrase problem;

	if (!moment->kind)
		return 0;
	problem = fmt_bad_moment(outline, moment, strcmp(option, "--at") == 0);
	if (*problem.text)
		return log_error(ERANGE, "%s %s", option, problem.text);
	*time_us = outline_find(outline, moment).at_us[0];
	return 0;
}

static int find_times_in(const struct outline *outline, struct recording *recording,
			 struct stretch *stretch)
{
	int64_t since_us = 0, until_us = 0;
	int err = find_time(outline, "--since", &recording->since, &since_us);

	if (!err)
		err = find_time(outline, "--until", &recording->until, &until_us);
	if (!err)
		err = find_time(outline, "--at", &recording->at, &recording->at_us);
	if (err)
		return err;
	if (until_us && until_us <= since_us)
		return log_error(EINVAL, "--until %s is not after --since %s",
				 recording->until.text, recording->since.text);
	if (recording->at_us &&
	    (recording->at_us < since_us || recording->at_us > (until_us ?: INT64_MAX)))
		return log_error(EINVAL, "--at %s is not between --since and --until",
				 recording->at.text);
	recording->may_skip = outline->may_skip;
	*stretch = outline_stretch(outline, since_us, until_us);
	return 0;
}

/* Which moment a TIME is depends on all of the recording, so that is skimmed first. */
static int find_times(struct recording *recording, struct stretch *stretch)
{
	struct source *source = NULL;
	struct outline outline = { 0 };
	int err = open_files(&source, &recording->files);

	if (!err)
		err = outline_read(&outline, source);
	if (!err)
		err = find_times_in(&outline, recording, stretch);
	outline_free(&outline);
	source_close(source);
	return err;
}

int reading_open(struct source **source, struct recording *recording, const struct filter *filter)
{
	uint64_t kinds = filter_kinds(filter) & (ONLY_SERVICE | ONLY_USER | ONLY_CGROUP);
	bool has_times = recording_has_times(recording);
	int err = privilege_keep(FILE_CAPABILITIES);
	struct stretch stretch = { 0 };

	recording->may_skip = true;
	for (size_t i = 0;
	     !err && (has_times || recording->is_reread) && i < recording->files.count; i++)
		err = kept_pipe_add(recording->files.words[i]);
	if (!err && has_times)
		err = find_times(recording, &stretch);
	if (!err)
		err = open_files(source, &recording->files);
	if (err)
		return err;
	(*source)->stretch = stretch;
	if (recording->may_skip)
		(*source)->skip.until_us =
			MAX(MAX(stretch.since_us, recording->at_us) - LEAD_IN_US, 0);
	if (kinds && !is_extended(*source))
		return log_error(EINVAL, "%s needs a recording that was made with -x",
				 fmt_filter_kinds(kinds).text);
	return 0;
}

int reading_check_grouping(const struct source *source, const struct grouping *grouping)
{
	if (grouping && grouping->extended && !is_extended(source))
		return log_error(EINVAL, "this --by needs a recording that was made with -x");
	return 0;
}

int reading_report(struct report **report, struct recording *recording,
		   const struct report_config *config)
{
	struct source *source = NULL;
	int err = reading_open(&source, recording, &config->filter);

	if (!err)
		err = reading_check_grouping(source, &groupings[config->by]);
	if (!err)
		err = report_read(report, source, config);
	log_progress_end();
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
