// SPDX-License-Identifier: MIT
/* gossip-bpf top */
#include "run/top.h"

#include <stdlib.h>

#include "cli/commands.h"
#include "cli/selection.h"
#include "collect/live.h"

struct top_options {
	struct live_config live;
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
	{ 0, "top", "N", option_count, AT(lines), "lines in each list (what fits, or 20)" },
	{ 0, "sort", "cpu|user|system|rss|pss|wait|read|write|files|voluntary|involuntary",
	  option_measure, AT(order), "what to rank by (cpu)" },
	{ 0, "by", GROUPING_CHOICES, option_choice, AT(by), "a line for each of these" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf top",
	.operands = "[OPTION...]",
	.about = "Rank processes by their CPU use in the last interval, those that ended included.\n"
		 "On a terminal, q leaves.",
	.groups = {
		{ "Options", specs, 0 },
		{ "Which processes", pid_options, AT(live.collector.filter) },
		{ NULL, filter_options, AT(live.collector.filter) },
		{ "From where", backend_options, AT(live.collector) },
	},
};

static int run(struct top_options *options)
{
	struct collector_config *collector = &options->live.collector;
	const struct top_config config = { options->screens, options->lines,
					   (enum measure_id)options->order, &collector->filter,
					   options->by == NOT_GIVEN ? NULL
								    : &groupings[options->by] };
	int signal_fd = top_catch_signals(), err;
	struct live *live;

	/* Unless the order or a sum needs it, smaps_rollup is read only for the lines shown. */
	collector->memory.no_smaps = !config.grouping && !(measures[config.order].needs & HAS_PSS);
	collector->details = config.grouping;
	collector->activity = collector->keep_unreadable = true;
	err = signal_fd < 0 ? signal_fd : live_open(&live, &options->live);
	if (err)
		return err;
	err = top_run(live_source(live), signal_fd, &config);
	source_close(live_source(live));
	return err;
}

int top_main(int argc, char **argv)
{
	struct top_options options = {
		.live = { .interval_ns = NS_PER_S, .samples = UNKNOWN },
		.screens = UNKNOWN,
		.lines = UNKNOWN,
		.order = MEASURE_CPU,
		.by = NOT_GIVEN,
	};
	int err = selection_parse(&syntax, argc, argv, &options, &options.live.collector);

	if (!err)
		err = run(&options);
	selection_free(&options.live.collector);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
