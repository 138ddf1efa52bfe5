// SPDX-License-Identifier: MIT
/* gossip-bpf export FILE... */
#include <errno.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "view/trace.h"

struct export_options {
	const char *path;
	const struct words *files;
	FILE *out;
	struct trace *trace;
};

static const struct option_spec specs[] = {
	{ 'o', "output", "FILE", option_text, offsetof(struct export_options, path),
	  "where to write it (standard output)" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf export",
	.operands = "[-o OUT] FILE...",
	.about = "Write a recording as Trace Event JSON, which Perfetto opens as a timeline.",
	.groups = { { "Options", specs, 0 } },
};

/* Not before the input has proved to be a recording, so that a slip costs no file. */
static int begin(struct export_options *export)
{
	int err = reading_open_result(&export->out, export->path, export->files->words,
				      export->files->count);

	if (!err)
		export->trace = trace_begin(export->out);
	return err;
}

static int take_row(void *context, const struct row *row)
{
	struct export_options *export = context;
	int err = export->trace ? 0 : begin(export);

	return err ? err : trace_add(export->trace, row);
}

static int run(struct export_options *export)
{
	struct provenance provenance = { 0 };
	int err, close_err;

	if (!export->files->count)
		return log_error(EINVAL, "export needs a FILE; see 'gossip-bpf export --help'");
	err = reading_drop_privilege();
	if (!err)
		err = replay(export->files->words, export->files->count, take_row, export,
			     &provenance);
	if (!err && !export->trace)
		err = begin(export);
	if (!export->trace)
		return err;
	if (provenance.plain)
		log_warning(
			"without -x a recording has no times of birth and death; lives are placed at their samples");
	if (provenance.torn)
		log_warning("the last row is torn, and was left out");
	trace_end(export->trace);
	close_err = reading_close_result(export->out, export->path);
	return err ? err : close_err;
}

int export_main(int argc, char **argv)
{
	struct operands operands;
	struct export_options export = { .path = "-", .files = &operands.words };
	int err = options_parse(&syntax, argc, argv, &export, &operands);

	if (!err)
		err = run(&export);
	free(operands.words.words);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
