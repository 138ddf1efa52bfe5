// SPDX-License-Identifier: MIT
/* gossip-bpf [options] */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/record/command.h"
#include "commands/record/recorder.h"
#include "commands/selection.h"
#include "model/columns.h"

#define DEFAULT_SAMPLES 10
#define DEFAULT_SNAPSHOT_NS (60 * NS_PER_S)
#define DEFAULT_SNAPSHOT_KB (256 << 10)
#define MIN_DISK_LIMIT_KB 1024
#define STATUS_LOST 3

struct record_options {
	struct recorder_config recorder;
	struct user run_as;
	bool no_stacks;
	bool no_stderr;
	bool all_stderr;
	bool all_stdout;
	bool csv_only;
	bool list_columns;
};

static const char *option_run_as(const struct option_spec *option, const char *value, void *field)
{
	struct record_options *options = field;

	options->recorder.run_as = &options->run_as;
	return user_find(value, &options->run_as) ? NULL : EXPECTED_USER;
}

static const char *option_disk_limit(const struct option_spec *option, const char *value,
				     void *field)
{
	return option_size(option, value, field) || *(int64_t *)field < MIN_DISK_LIMIT_KB
		       ? "a size of 1M or more"
		       : NULL;
}

#define AT(member) offsetof(struct record_options, recorder.member)
#define OWN(member) offsetof(struct record_options, member)

static const struct option_spec pace_options[] = {
	{ 'i', "interval", "S", option_seconds, AT(live.interval_ns),
	  "seconds between samples (1); 0 is back to back" },
	{ 'n', "num-samples", "N", option_limit, AT(live.samples),
	  "samples to take (10), or 'inf'" },
	{ 0, "no-exits", NULL, option_flag, AT(live.collector.no_exits),
	  "do not watch exits; write only rows of live processes" },
	{ 0, "max-age", "S", option_seconds, AT(live.collector.memory.max_age_ns),
	  "reuse memory readings for up to S seconds; above 0, implies -x" },
	{ 0, "read-budget", "PERCENT", option_cpu_share, AT(live.collector.memory.budget_ppm),
	  "limit reading memory to PERCENT of one CPU; implies -x" },
	{ 0, "no-smaps", NULL, option_flag, AT(live.collector.memory.no_smaps),
	  "read RSS but not PSS, which is slow for huge processes; implies -x" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ 'o', "output", "FILE", option_text, AT(output.path),
	  "where to write (" DEFAULT_OUTPUT "); '-' is stdout, and .gz compresses" },
	{ 0, "csv-only", NULL, option_flag, OWN(csv_only),
	  "write only the 26-column CSV, without the full recording" },
	{ 0, "append", NULL, option_flag, AT(output.append), "append to the output file" },
	{ 0, "rows", "all|changed|exits|failures", option_choice, AT(output.rows),
	  "which rows to write; any choice but 'all' implies -x" },
	{ 0, "disk-limit", "SIZE", option_disk_limit, AT(output.limit_kb),
	  "rotate the output, deleting the oldest parts to stay within SIZE" },
	{ 'x', "extended", NULL, option_flag, AT(output.extended),
	  "write one file, with parent, cause of death, peak memory and more" },
	{ 0, "cmdline", NULL, option_flag, AT(live.collector.cmdline),
	  "record each process's arguments; implies -x" },
	{ 0, "stderr", NULL, option_flag, OWN(all_stderr),
	  "keep the last stderr of every bad exit, unmasked; implies -x" },
	{ 0, "stdout", NULL, option_flag, OWN(all_stdout),
	  "like --stderr, but keep standard output too; implies -x" },
	{ 0, "no-stderr", NULL, option_flag, OWN(no_stderr),
	  "keep no standard error, even of a crash loop" },
	{ 0, "no-stacks", NULL, option_flag, OWN(no_stacks),
	  "take no stack traces of crashes" BUILD_NOTE },
	{ 0, "trace-leaks", NULL, option_flag, AT(live.collector.traces_leaks),
	  "find the call behind each leak; costs that process up to 0.5 s of CPU" },
	{ 0, "name", "comm|argv0", option_choice, AT(live.collector.name),
	  "what the Comm column holds" },
	{ 0, "prometheus", "FILE", option_text, AT(metrics_path),
	  "also keep metrics in FILE, for node_exporter" },
	{ 0, "ready-fd", "N", option_count, AT(ready_fd),
	  "write a newline to descriptor N once recording has begun" },
	{ 'q', "quiet", NULL, option_flag, AT(quiet), "print no progress line or summary" },
	{ 0, "list-columns", NULL, option_flag, OWN(list_columns), "explain the CSV's columns" },
	{ 0 },
};

static const struct option_spec command_options[] = {
	{ 'a', "all", NULL, option_flag, AT(all),
	  "record the whole machine, not only COMMAND and its descendants" },
	{ 0, "run-as", "USER", option_run_as, 0, "run COMMAND as USER" },
	{ 0, "timeout", "S", option_period, AT(timeout_ns),
	  "after S seconds, take a sample and kill COMMAND and descendants" },
	{ 0 },
};

static const struct option_spec snapshot_options[] = {
	{ 0, "snapshot", "DIR", option_text, AT(snapshots.path),
	  "keep copies of each process's smaps, maps and status in DIR" },
	{ 0, "snapshot-every", "S", option_seconds, AT(snapshots.every_ns),
	  "seconds between snapshots (60)" },
	{ 0, "snapshot-above", "SIZE", option_size, AT(snapshots.above_kb),
	  "also snapshot when RSS passes SIZE, and at each quarter more" },
	{ 0, "snapshot-limit", "SIZE", option_size, AT(snapshots.limit_kb),
	  "disk space for all snapshots (256M)" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf",
	.operands = "[OPTION...] [-- COMMAND [ARG...]]",
	.about = "Record the CPU time and memory of every process, and how each one ended, as CSV.\n"
		 "With COMMAND, record that and its descendants until it ends.",
	.print_more = commands_print,
	.groups = {
		{ "When, and how closely", pace_options, 0 },
		{ "Which processes", pid_options, AT(live.collector.filter) },
		{ NULL, filter_options, AT(live.collector.filter) },
		{ "With COMMAND", command_options, 0 },
		{ "Output", output_options, 0 },
		{ "Snapshots", snapshot_options, 0 },
		{ "From where", backend_options, AT(live.collector) },
	},
	.epilogue = "Exit status: 0 done; 1 error; 3 done, but some exits were lost.\n"
		    "With COMMAND: its own; 124 after --timeout; 125 if it succeeded or never ran,\n"
		    "and the recorder failed.",
};

static int prepare_ready_fd(int64_t fd)
{
	int flags = fd <= INT_MAX ? fcntl((int)fd, F_GETFL) : -1;

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return log_error(EBADF, "--ready-fd %" PRId64 " is not open for writing", fd);
	/* A COMMAND that inherited the descriptor would keep its reader waiting. */
	if (fd > STDERR_FILENO)
		fcntl((int)fd, F_SETFD, FD_CLOEXEC);
	return 0;
}

static int check_wrapped_command(const struct recorder_config *config)
{
	if (!config->command && (config->all || config->run_as || config->timeout_ns))
		return log_error(EINVAL, "--%s needs a COMMAND after --",
				 config->all	  ? "all"
				 : config->run_as ? "run-as"
						  : "timeout");
	if (!config->command)
		return 0;
	if (!*config->command)
		return log_error(EINVAL, "no COMMAND follows --");
	if (strcmp(config->output.path, "-") == 0)
		return log_error(EINVAL,
				 "-o - cannot go with a COMMAND, which keeps standard output");
	if (config->live.collector.filter.pids.count && !config->all)
		return log_error(EINVAL, "-p with a COMMAND needs --all");
	return 0;
}

static int complete_snapshots(struct snapshot_config *config)
{
	if (!config->path &&
	    (known(config->every_ns) || known(config->above_kb) || known(config->limit_kb)))
		return log_error(EINVAL, "the --snapshot-... options need --snapshot DIR");
	if (!known(config->every_ns))
		config->every_ns = DEFAULT_SNAPSHOT_NS;
	if (!known(config->limit_kb))
		config->limit_kb = DEFAULT_SNAPSHOT_KB;
	return 0;
}

static int choose_last_words(struct record_options *options)
{
	struct collector_config *collector = &options->recorder.live.collector;
	const char *asked = options->all_stdout ? "--stdout" : "--stderr";

	if (!options->all_stderr && !options->all_stdout) {
		collector->last_words =
			options->no_stderr || collector->no_exits ? WORDS_NONE : WORDS_OF_LOOPS;
		return 0;
	}
	collector->last_words = options->all_stdout ? WORDS_STDERR_AND_STDOUT : WORDS_STDERR;
	if (options->no_stderr)
		return log_error(EINVAL, "%s cannot go with --no-stderr", asked);
	if (collector->no_exits)
		return log_error(EINVAL, "%s fills exit rows, so it cannot go with --no-exits",
				 asked);
	return 0;
}

static void complete_output(struct record_options *options)
{
	const struct collector_config *collector = &options->recorder.live.collector;
	const struct memory_policy *memory = &collector->memory;
	struct output_config *output = &options->recorder.output;

	if (collector->cmdline || collector->last_words > WORDS_OF_LOOPS)
		output->secrets = SECRETS_ASKED_FOR;
	else if (collector->last_words)
		output->secrets = SECRETS_IF_PRIVATE;
	output->extended |= output->secrets == SECRETS_ASKED_FOR || collector->kthreads ||
			    memory->no_smaps || memory->max_age_ns > 0 || memory->budget_ppm ||
			    output->rows != ROWS_ALL;
	output->with_full_recording = !output->extended && !options->csv_only;
	output->keeps_earlier = !output->path;
	output->path = output->path ?: DEFAULT_OUTPUT;
}

static int complete(struct record_options *options, const struct operands *operands)
{
	struct recorder_config *config = &options->recorder;
	struct collector_config *collector = &config->live.collector;
	char **words = operands->words.words;

	config->command = operands->after_dashes;
	collector->command.only = config->command && !config->all;
	if (config->live.samples == NOT_GIVEN)
		config->live.samples = config->command ? UNKNOWN : DEFAULT_SAMPLES;
	if (choose_last_words(options))
		return -EINVAL;
	if (config->output.rows >= ROWS_EXITS && collector->no_exits)
		return log_error(EINVAL, "with --no-exits, this --rows would leave no process");
	if (collector->traces_leaks && (options->no_stacks || collector->no_exits))
		return log_error(EINVAL, "--trace-leaks takes stacks, so it cannot go with --no-%s",
				 options->no_stacks ? "stacks" : "exits");
	complete_output(options);
	collector->stacks = collector->looks = !options->no_stacks;
	collector->skips_idle = config->output.rows == ROWS_CHANGED &&
				collector->memory.max_age_ns > 0 && !collector->memory.no_smaps;

	if (selection_check(collector, words == config->command ? NULL : *words, syntax.command) ||
	    check_wrapped_command(config) || complete_snapshots(&config->snapshots) ||
	    selection_check_pids(collector))
		return -EINVAL;
	return known(config->ready_fd) ? prepare_ready_fd(config->ready_fd) : 0;
}

static void list_columns(void)
{
	for (size_t i = 0; i < column_count; i++)
		printf("%-20s %-6s %s\n", columns[i].name, columns[i].unit, columns[i].help);
}

/* Even a mistake in the options must not look like the command's own failure. */
static int exit_status(struct recorder_result result, char **argv)
{
	while (*argv && strcmp(*argv, "--") != 0)
		argv++;
	if (result.command_status)
		return result.command_status;
	if (*argv && argv[1] && (result.err || result.lost_exits))
		return STATUS_RECORDER_FAILED;
	if (result.err)
		return EXIT_FAILURE;
	return result.lost_exits ? STATUS_LOST : EXIT_SUCCESS;
}

static int record_main(int argc, char **argv)
{
	struct record_options options = {
		.recorder.live.kernel_log = true,
		.recorder.live.collector = { .activity = true,
					     .resources = true,
					     .keep_unreadable = true,
					     .memory.max_age_ns = UNKNOWN },
		.recorder.live.interval_ns = NS_PER_S,
		.recorder.live.samples = NOT_GIVEN,
		.recorder.ready_fd = UNKNOWN,
		.recorder.snapshots = { NULL, UNKNOWN, UNKNOWN, UNKNOWN },
	};
	struct recorder_result result = { 0 };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);

	if (!err)
		err = complete(&options, &operands);
	if (options.recorder.command)
		out_of_memory_status = STATUS_RECORDER_FAILED;
	if (err)
		result.err = MIN(err, 0);
	else if (options.list_columns)
		list_columns();
	else
		result = recorder_run(&options.recorder);
	free(operands.words.words);
	filter_free(&options.recorder.live.collector.filter);
	return exit_status(result, argv);
}

const struct subcommand record_command = {
	.name = "",
	.syntax = &syntax,
	.main = record_main,
	.failure = EXIT_FAILURE,
};
