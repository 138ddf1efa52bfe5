// SPDX-License-Identifier: MIT
/* gossip-bpf export FILE... */
#include <errno.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/export/trace.h"
#include "commands/reading.h"
#include "commands/selection.h"

struct export_options {
	struct recording recording;
	const char *path;
	struct filter filter;
};

static const struct option_spec specs[] = {
	{ 'o', "output", "FILE", option_text, offsetof(struct export_options, path),
	  "where to write the trace (standard output)" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf export",
	.operands = "[OPTION...] FILE...",
	.about = "Write a recording as Trace Event JSON, which Perfetto opens as a timeline.",
	.groups = { { "Options", specs, 0 },
		    { "Which processes", filter_options, offsetof(struct export_options, filter) },
		    { "When", range_options, offsetof(struct export_options, recording) } },
	.epilogue = TIME_HELP,
};

static int run(void *context, const struct words *files)
{
	struct export_options *options = context;
	struct source *source = NULL;
	FILE *out;
	int err;

	if (!files->count)
		return log_error(EINVAL, "export needs a FILE; see 'gossip-bpf export --help'");
	options->recording.files = *files;
	/* Open the input first, so that swapping the two names by mistake truncates no file. */
	err = reading_open(&source, &options->recording, &options->filter);
	if (!err)
		err = reading_open_result(&out, options->path, files);
	if (!err) {
		int read_err = trace_write(source, &options->filter, out);

		log_progress_end();
		err = reading_close_result(out, options->path);
		err = read_err ? read_err : err;
	}
	source_close(source);
	reading_free(&options->recording);
	return err;
}

static int export_main(int argc, char **argv)
{
	struct export_options options = { .path = "-" };
	int status = options_run(&syntax, argc, argv, &options, run);

	filter_free(&options.filter);
	return status;
}

const struct subcommand export_command = {
	.name = "export",
	.operands = "FILE",
	.summary = "write a recording as a timeline for Perfetto",
	.syntax = &syntax,
	.main = export_main,
	.failure = EXIT_FAILURE,
};
