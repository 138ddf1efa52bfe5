// SPDX-License-Identifier: MIT
#include "commands/reading.h"

#include <errno.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/privilege.h"
#include "base/users.h"
#include "csv/full_recording.h"
#include "csv/read/hosts.h"
#include "csv/read/replay.h"
#include "csv/recognize.h"
#include "input/kept_pipes.h"
#include "pipeline/redact.h"
#include "text/caveats.h"
#include "text/moments.h"

#define PROGRESS_NS (500 * NS_PER_MS)

const struct option_spec range_options[] = {
	{ 0, "since", "TIME", option_moment, offsetof(struct recording, since),
	  "only the part of the recording from TIME on" },
	{ 0, "until", "TIME", option_moment, offsetof(struct recording, until),
	  "only the part of the recording up to TIME" },
	{ 0 },
};

const struct option_spec redact_options[] = {
	{ 0, "redact", NULL, option_flag, offsetof(struct recording, redact),
	  "leave out arguments, last words, users' names, folders and the host's name" },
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

/* Whether a TIME lies before the start, or else after the end. Such a range has what there is. */
static bool is_past_edge(const struct outline *outline, const struct moment *moment,
			 bool before_start)
{
	return moment->kind && outline->run_count && !outline_find(outline, moment).count &&
	       outline_begins_after(outline, moment) == before_start;
}

static int find_times_in(const struct outline *outline, struct recording *recording,
			 struct time_range *range)
{
	int64_t since_us = 0, until_us = 0;
	bool early = is_past_edge(outline, &recording->since, true);
	bool late = is_past_edge(outline, &recording->until, false);
	int err = early ? 0 : find_time(outline, "--since", &recording->since, &since_us);

	if (!err && !late)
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
	*range = outline_range(outline, since_us, until_us);
	range->was_asked_for = recording->since.kind || recording->until.kind;
	range->problems |= early || late ? RANGE_PAST_EDGE : 0;
	return 0;
}

/* Resolving a TIME such as 03:12 or -10m takes the whole recording, so skim that first. */
static int find_times(struct recording *recording, struct time_range *range)
{
	struct source *source = NULL;
	struct outline outline = { 0 };
	int err = open_files(&source, &recording->parts);

	if (!err)
		err = outline_read(&outline, source);
	if (!err)
		err = find_times_in(&outline, recording, range);
	outline_free(&outline);
	source_close(source);
	return err;
}

/* Sets `parts`, and sorts them by host. */
static int find_hosts(struct recording *recording, struct hosts *hosts)
{
	int err = privilege_keep(FILE_CAPABILITIES);

	recording->parts.count = err ? 0 : recording->files.count;
	recording->parts.words =
		full_recording_substitute(recording->files.words, &recording->parts.count);
	return err ?: hosts_find(hosts, recording->parts.words, recording->parts.count);
}

static const char *name_of(const struct host_files *host)
{
	return *host->name ? host->name : GROUP_NONE;
}

static int find_parts_of_one_host(struct recording *recording)
{
	struct hosts hosts = { 0 };
	int err = find_hosts(recording, &hosts);

	if (!err && hosts.count > 1)
		err = log_error(EINVAL,
				"%s is of the host %s, and %s of %s; this takes one host's files",
				*hosts.at[0].paths, name_of(&hosts.at[0]), *hosts.at[1].paths,
				name_of(&hosts.at[1]));
	hosts_free(&hosts);
	return err;
}

static int read_host(const struct recording *all, const struct hosts *hosts, size_t index,
		     host_fn *read, void *context)
{
	const struct host_files *host = &hosts->at[index];
	struct recording own = *all;
	char alias[HOST_BYTES];
	int err;

	snprintf(alias, sizeof(alias), "host%zu", index + 1);
	own.alias = hosts->count > 1 ? alias : NULL;
	own.parts = (struct words){ xcalloc(host->count, sizeof(char *)), host->count };
	for (size_t i = 0; i < host->count; i++)
		own.parts.words[i] = xstrdup(host->paths[i]);
	err = read(context, &own, hosts->count == 1 ? NULL : all->redact ? alias : name_of(host));
	reading_free(&own);
	return err;
}

int reading_each_host(const struct recording *recording, host_fn *read, void *context)
{
	struct recording all = *recording;
	struct hosts hosts = { 0 };
	int err = find_hosts(&all, &hosts);

	for (size_t i = 0; i < hosts.count && !err; i++)
		err = read_host(&all, &hosts, i, read, context);
	hosts_free(&hosts);
	reading_free(&all);
	return err;
}

int reading_open(struct source **source, struct recording *recording, const struct filter *filter)
{
	uint64_t kinds = filter_kinds(filter) & (ONLY_SERVICE | ONLY_USER | ONLY_CGROUP);
	bool has_times = recording_has_times(recording);
	int err = recording->parts.words ? 0 : find_parts_of_one_host(recording);
	struct time_range range = { 0 };

	recording->may_skip = true;
	for (size_t i = 0;
	     !err && (has_times || recording->is_reread) && i < recording->parts.count; i++)
		err = kept_pipe_add(recording->parts.words[i]);
	if (!err && has_times)
		err = find_times(recording, &range);
	if (!err)
		err = open_files(source, &recording->parts);
	if (err)
		return err;
	(*source)->range = range;
	if (recording->redact) {
		source_redact(*source, recording->alias);
		users_hide_names();
	}
	if (recording->may_skip)
		(*source)->skip.until_us =
			MAX(MAX(range.since_us, recording->at_us) - LEAD_IN_US, 0);
	if (kinds && !is_extended(*source))
		return log_error(EINVAL, "%s " NEEDS_MORE_COLUMNS, fmt_filter_kinds(kinds).text);
	return 0;
}

void reading_free(struct recording *recording)
{
	words_free(&recording->parts);
	recording->parts = (struct words){ 0 };
}

int reading_check_grouping(const struct source *source, const struct grouping *grouping)
{
	if (grouping && grouping->extended && !is_extended(source))
		return log_error(EINVAL, "this --by " NEEDS_MORE_COLUMNS);
	return 0;
}

/* The descriptors of the results that were made anew. Only those are given to the sudo user. */
static fd_set new_results;

int reading_check_result(const char *path, const struct words *inputs)
{
	struct stat target, input;

	if (strcmp(path, "-") == 0)
		return 0;
	for (size_t i = 0; i < inputs->count && !stat(path, &target); i++)
		if (!stat(inputs->words[i], &input) && input.st_dev == target.st_dev &&
		    input.st_ino == target.st_ino)
			return log_error(EINVAL, "%s is the recording itself; name another file",
					 path);
	if (is_recording(path))
		return log_error(EEXIST, "%s is a recording, and would be lost; name another file",
				 path);
	if (known(sudo_uid()) && path_is_link_to_file(path))
		return log_error(ELOOP, "%s is a symbolic link, which is not followed under sudo",
				 path);
	return 0;
}

int reading_open_result(FILE **out, const char *path, const struct words *inputs)
{
	int err = reading_check_result(path, inputs);

	*out = stdout;
	if (err || strcmp(path, "-") == 0)
		return err;
	*out = fopen(path, "wxe");
	if (*out)
		FD_SET(fileno(*out), &new_results);
	else
		*out = fopen(path, "we");
	return *out ? 0 : log_errno(errno, "cannot open %s", path);
}

int reading_close_result(FILE *out, const char *path)
{
	bool failed;

	if (out == stdout)
		return 0;
	if (FD_ISSET(fileno(out), &new_results))
		file_give_to_sudo_user(fileno(out));
	FD_CLR(fileno(out), &new_results);
	failed = ferror(out);
	if (fclose(out) || failed)
		return log_errno(errno, "cannot write to %s", path);
	return 0;
}

int reading_protect(FILE *out, bool secrets)
{
	int err = secrets ? file_make_private(fileno(out)) : 0;

	return err ? log_errno(-err, "cannot make the output private, though it can hold secrets")
		   : 0;
}
