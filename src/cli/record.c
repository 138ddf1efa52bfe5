// SPDX-License-Identifier: MIT
/* gossip-bpf [options] */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/recording.h"
#include "cli/selection.h"
#include "format/columns.h"

#define DEFAULT_SAMPLES 10
#define STATUS_LOST 3

struct record_options {
	struct recording_config recording;
	bool list_columns;
};

#define AT(member) offsetof(struct record_options, recording.member)

static const struct option_spec pace_options[] = {
	{ 'i', "interval", "S", option_seconds, AT(interval_ns),
	  "seconds between samples (1); 0 is back to back" },
	{ 'n', "num-samples", "N", option_limit, AT(samples), "samples to take (10), or 'inf'" },
	{ 0, "no-exits", NULL, option_flag, AT(collector.no_exits), "live rows only" },
	{ 0, "max-age", "S", option_seconds, AT(collector.memory.max_age_ns),
	  "reuse an idle process's reading this long; implies -x" },
	{ 0, "no-smaps", NULL, option_flag, AT(collector.memory.no_smaps),
	  "RSS without PSS, for huge processes; implies -x" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ 'o', "output", "FILE", option_text, AT(output.path),
	  "output.csv; '-' is stdout, and .gz compresses" },
	{ 0, "append", NULL, option_flag, AT(output.append), "continue FILE" },
	{ 'x', "extended", NULL, option_flag, AT(output.extended),
	  "add parent, cause of death, peak memory and more" },
	{ 0, "cmdline", NULL, option_flag, AT(collector.cmdline), "add arguments; implies -x" },
	{ 0, "name", "comm|argv0", option_choice, AT(collector.name), "what Comm holds" },
	{ 0, "ready-fd", "N", option_count, AT(ready_fd),
	  "write a newline to N once recording has begun" },
	{ 'q', "quiet", NULL, option_flag, AT(quiet), "no progress line or summary" },
	{ 0, "list-columns", NULL, option_flag, offsetof(struct record_options, list_columns),
	  "explain the CSV's columns" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf",
	.operands = "[OPTION...]",
	.about = "Record the CPU time and memory of every process, and how each one ended, as CSV.",
	.groups = {
{ "When, and how closely", pace_options, 0 },
{ "Which processes", selection_options, AT(collector) },
{ "Output", output_options, 0 },
{ "From where", backend_options, AT(collector) },
},
.epilogue = "Exit status: 0 done; 1 error; 3 done, but some exits were lost.",
};

static int check_ready_fd(int64_t fd)
{
	int flags = fd <= INT_MAX ? fcntl((int)fd, F_GETFL) : -1;

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return log_error(EBADF, "--ready-fd %" PRId64 " is not open for writing", fd);
	return 0;
}

static int complete(struct recording_config *config, const struct operands *operands)
{
	struct collector_config *collector = &config->collector;

	if (selection_check(collector, *operands->words.words, syntax.command))
		return -EINVAL;
	config->output.extended |= collector->cmdline || collector->kthreads ||
				   collector->memory.no_smaps || collector->memory.max_age_ns;
	collector->details = collector->keep_unreadable = config->output.extended;
	collector->memory.slow_ns = config->interval_ns / 10;
	config->output.owner_only = collector->cmdline;
	return known(config->ready_fd) ? check_ready_fd(config->ready_fd) : 0;
}

static int list_columns(void)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		printf("%-19s %-6s %s\n", columns[i].name, columns[i].unit, columns[i].help);
	return EXIT_SUCCESS;
}

static int record(struct recording_config *config, const struct operands *operands)
{
	struct recording_result result;

	if (complete(config, operands))
		return EXIT_FAILURE;
	result = recording_run(config);
	if (result.err)
		return EXIT_FAILURE;
	return result.lost_exits ? STATUS_LOST : EXIT_SUCCESS;
}

int record_main(int argc, char **argv)
{
	struct record_options options = {
		.recording.output.path = "output.csv",
		.recording.interval_ns = NS_PER_S,
		.recording.samples = DEFAULT_SAMPLES,
		.recording.ready_fd = UNKNOWN,
	};
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);
	int status = err == OPTIONS_ANSWERED ? EXIT_SUCCESS : EXIT_FAILURE;

	if (!err)
		status = options.list_columns ? list_columns()
					      : record(&options.recording, &operands);
	free(operands.words.words);
	selection_free(&options.recording.collector);
	return status;
}
