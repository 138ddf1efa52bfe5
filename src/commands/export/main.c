// SPDX-License-Identifier: MIT
/* gossip-bpf export FILE... */
#include <errno.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/export/cut.h"
#include "commands/export/tables.h"
#include "commands/export/trace.h"
#include "commands/reading.h"
#include "commands/selection.h"

/* As --format lists them. */
enum format {
	FORMAT_TRACE,
	FORMAT_TABLES,
	FORMAT_RECORDING,
};

struct export_options {
	struct recording recording;
	const char *path;
	int format;
	struct filter filter;
};

#define AT(member) offsetof(struct export_options, member)

static const struct option_spec specs[] = {
	{ 0, "format", "trace|tables|recording", option_choice, AT(format),
	  "what to write (trace)" },
	{ 'o', "output", "FILE", option_text, AT(path),
	  "where to write (standard output); for tables, a folder" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf export",
	.operands = "[OPTION...] FILE...",
	.about =
		"Write a recording as a trace for Perfetto, as typed tables for SQLite, DuckDB or pandas,\n"
		"or as a recording of its own, cut to a time range or a filter.",
	.groups = { { "Options", specs, 0 },
		    { NULL, redact_options, AT(recording) },
		    { "Which processes", filter_options, AT(filter) },
		    { "When", range_options, AT(recording) } },
	.epilogue = TIME_HELP,
};

static int write_trace(const struct export_options *options, struct source *source)
{
	FILE *out;
	int err = reading_open_result(&out, options->path, &options->recording.files), read_err;

	if (err)
		return err;
	read_err = trace_write(source, &options->filter, out);
	log_progress_end();
	err = reading_close_result(out, options->path);
	return read_err ?: err;
}

/* Any extended recording can have last words. */
static int write_recording(const struct export_options *options, struct source *source)
{
	bool secrets = (source->sample.measured & HAS_TIMES) && !options->recording.redact;

	return reading_check_result(options->path, &options->recording.files)
		       ?: cut_write(source, &options->filter, options->path, secrets);
}

static int run(void *context, const struct words *files)
{
	struct export_options *options = context;
	struct source *source = NULL;
	int err;

	if (!files->count)
		return log_error(EINVAL, "export needs a FILE; see 'gossip-bpf export --help'");
	options->recording.files = *files;
	if (options->format == FORMAT_TABLES)
		return strcmp(options->path, "-") == 0
			       ? log_error(EINVAL, "--format tables needs a folder: -o DIR")
			       : tables_write(&options->recording, &options->filter, options->path);
	/* Open the input first, so that swapping the two names by mistake truncates no file. */
	err = reading_open(&source, &options->recording, &options->filter);
	if (!err)
		err = (options->format == FORMAT_TRACE ? write_trace : write_recording)(options,
											source);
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
	.summary = "write a timeline, tables for SQL, or a part of a recording",
	.syntax = &syntax,
	.main = export_main,
	.failure = EXIT_FAILURE,
};
