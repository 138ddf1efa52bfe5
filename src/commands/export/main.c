// SPDX-License-Identifier: MIT
/* gossip-bpf export FILE... */
#include <errno.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/export/trace.h"
#include "commands/options.h"
#include "commands/reading.h"
#include "commands/selection.h"

struct export_options {
	struct recording recording;
	const char *path;
	struct filter filter;
};

static const struct option_spec specs[] = {
	{ 'o', "output", "FILE", option_text, offsetof(struct export_options, path),
	  "where to write it (standard output)" },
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

static int run(const char *path, const struct filter *filter, struct recording *recording)
{
	const struct words *files = &recording->files;
	struct source *source = NULL;
	FILE *out;
	int err;

	if (!files->count)
		return log_error(EINVAL, "export needs a FILE; see 'gossip-bpf export --help'");
	/* The input first, so that a slip of the two names costs no file. */
	err = reading_open(&source, recording, filter);
	if (!err)
		err = reading_open_result(&out, path, files);
	if (!err) {
		int read_err = trace_write(source, filter, out);

		log_progress_end();
		err = reading_close_result(out, path);
		err = read_err ? read_err : err;
	}
	source_close(source);
	reading_free(recording);
	return err;
}

static int export_main(int argc, char **argv)
{
	struct operands operands;
	struct export_options export = { .path = "-" };
	int err = options_parse(&syntax, argc, argv, &export, &operands);

	export.recording.files = operands.words;
	if (!err)
		err = run(export.path, &export.filter, &export.recording);
	filter_free(&export.filter);
	free(operands.words.words);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand export_command = {
	.name = "export",
	.operands = "FILE",
	.summary = "write a recording as a timeline for Perfetto",
	.syntax = &syntax,
	.main = export_main,
	.failure = EXIT_FAILURE,
};
