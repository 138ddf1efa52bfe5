// SPDX-License-Identifier: MIT
/* gossip-bpf top [FILE...] */
#include "commands/top/top.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "collect/live.h"
#include "commands/commands.h"
#include "commands/reading.h"
#include "commands/selection.h"

struct top_options {
	struct live_config live;
	struct recording recording;
	int64_t screens;
	int64_t lines;
	int order;
	int by;
};

#define AT(member) offsetof(struct top_options, member)

static const struct option_spec specs[] = {
	{ 'i', "interval", "S", option_seconds, AT(live.interval_ns),
	  "seconds between screens (1)" },
	{ 'n', "num-samples", "N", option_limit, AT(screens), "screens to show (inf)" },
	{ 0, "top", "N", option_top, AT(lines), "lines in each list (what fits, or 20)" },
	{ 0, "sort", "cpu|user|system|rss|pss|wait|read|write|files|voluntary|involuntary",
	  option_measure, AT(order), "what to rank the lines by (cpu)" },
	{ 0, "by", THREAD_GROUPING_CHOICES, option_choice, AT(by),
	  "what to group the processes by" },
	{ 0 },
};

static const struct option_spec replay_specs[] = {
	{ 0, "at", "TIME", option_moment, AT(recording.at), "begin the replay at TIME" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf top",
	.operands = "[OPTION...] [FILE...]",
	.about = "Rank processes by their CPU use in one interval, those that ended included: live,\n"
		 "or from a recording. On a terminal, ? lists the keys and q leaves.",
	.groups = {
		{ "Options", specs, 0 },
		{ "Which processes", pid_options, AT(live.collector.filter) },
		{ NULL, filter_options, AT(live.collector.filter) },
		{ "With FILE", replay_specs, 0 },
		{ NULL, range_options, AT(recording) },
		{ "Without FILE", backend_options, AT(live.collector) },
	},
	.epilogue = TIME_HELP,
};

static int run_live(struct top_options *options, const struct top_config *config)
{
	struct collector_config *collector = &options->live.collector;
	const struct top_view *view = &config->view;
	bool keys = top_takes_terminal(config);
	struct live *live;
	int signal_fd, err;

	if (recording_has_times(&options->recording))
		return log_error(EINVAL, "--at, --since and --until need a FILE to replay");
	/* Unless the order or a sum needs it, smaps_rollup is read only for the lines shown. */
	collector->memory.no_smaps = !top_view_needs_all_pss(view);
	collector->stacks = keys;
	collector->activity = collector->resources = collector->keep_unreadable = true;
	signal_fd = top_catch_signals();
	err = signal_fd < 0 ? signal_fd : live_open(&live, &options->live);
	if (err)
		return err;
	err = top_run_live(live_source(live), signal_fd, config);
	source_close(live_source(live));
	return err;
}

static int run_recording(struct top_options *options, struct top_config *config)
{
	const struct collector_config *collector = &options->live.collector;
	struct recording *recording = &options->recording;
	struct source *source = NULL;
	int err;

	if (collector->filter.follow || collector->kthreads || collector->backend)
		return log_error(EINVAL, "--follow, --kthreads and --backend are not for a FILE");
	recording->is_reread = true;
	err = reading_open(&source, recording, &collector->filter);
	if (!err)
		err = reading_check_grouping(source, config->view.grouping);
	if (!err) {
		config->range = source->range;
		config->progress = source->progress;
	}
	source_close(source);
	config->paths = recording->parts.words;
	config->path_count = recording->parts.count;
	config->at_us = recording->at_us;
	config->may_skip = recording->may_skip;
	if (config->at_us && options->screens == NOT_GIVEN && !top_takes_terminal(config))
		config->screens = 1;
	if (!err)
		err = top_run_recording(config);
	reading_free(recording);
	return err;
}

static int run(void *context, const struct words *files)
{
	struct top_options *options = context;
	const struct collector_config *collector = &options->live.collector;
	const char *file = *files->words;
	struct top_config config = {
		.screens = options->screens == NOT_GIVEN ? UNKNOWN : options->screens,
		.lines = options->lines,
		.interval_ns = options->live.interval_ns,
		.view = { (enum measure_id)options->order,
			  options->by == NOT_GIVEN ? NULL : &groupings[options->by],
			  &collector->filter },
	};
	/* An unquoted -p $(pidof x) leaves PIDs where a FILE would be. */
	bool stray = file && collector->filter.pids.count && known(number_parse(file, 0)) &&
		     access(file, F_OK);
	int err = selection_check(collector, stray ? file : NULL, syntax.command);

	if (err)
		return err;
	options->recording.files = *files;
	config.view.programs = file || top_takes_terminal(&config);
	return file ? run_recording(options, &config) : run_live(options, &config);
}

static int top_main(int argc, char **argv)
{
	struct top_options options = {
		.live = { .interval_ns = NS_PER_S,
			  .samples = UNKNOWN,
			  .collector.memory.max_age_ns = UNKNOWN },
		.screens = NOT_GIVEN,
		.lines = UNKNOWN,
		.order = MEASURE_CPU,
		.by = NOT_GIVEN,
	};
	int status = options_run(&syntax, argc, argv, &options, run);

	filter_free(&options.live.collector.filter);
	return status;
}

const struct subcommand top_command = {
	.name = "top",
	.operands = "[FILE...]",
	.summary = "rank processes, short-lived ones included: live, or replayed",
	.syntax = &syntax,
	.main = top_main,
	.failure = EXIT_FAILURE,
};
