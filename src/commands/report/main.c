// SPDX-License-Identifier: MIT
/* gossip-bpf report FILE... */
#include "commands/report/print.h"

#include <errno.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/reading.h"
#include "commands/selection.h"

struct report_options {
	struct recording recording;
	struct report_config report;
	int64_t top;
	bool json;
	const char *html;
};

#define AT(member) offsetof(struct report_options, member)

static const struct option_spec specs[] = {
	{ 0, "by", THREAD_GROUPING_CHOICES, option_choice, AT(report.by),
	  "what to group the table's processes by (program)" },
	{ 0, "top", "N", option_top, AT(top), "list N lines, and N findings of each kind" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0, "html", "FILE", option_text, AT(html), "write an HTML page with charts to FILE" },
	{ 0 },
};

static const struct option_spec pid_specs[] = {
	{ 'p', "pids", "LIST", option_pids, AT(report.filter.pids),
	  "only processes with these PIDs" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf report",
	.operands = "[OPTION...] FILE...",
	.about =
		"Explain a recording: crash loops, crashes, leaks, what was scarce, and who used what.\n"
		"FILE may be gzip or '-'. Several files are rotated parts of one recording.",
	.groups = { { "Options", specs, 0 },
		    { "Which processes", pid_specs, 0 },
		    { NULL, filter_options, AT(report.filter) },
		    { "When", range_options, AT(recording) } },
	.epilogue = TIME_HELP,
};

static int write_page(const struct report_options *options, const struct report *report,
		      const struct words *files)
{
	const char *title = strcmp(*files->words, "-") ? basename(*files->words) : "Recording";
	FILE *out;
	int err = reading_open_result(&out, options->html, files);

	if (err)
		return err;
	err = reading_protect(out, findings_hold_secrets(&report->findings, false) ||
					   report->plot.lives.has_last_words);
	if (!err)
		report_html(report, title, options->top, out);
	return reading_close_result(out, options->html) ? -EIO : err;
}

static int run(void *context, const struct words *files)
{
	struct report_options *options = context;
	struct report *report;
	int err;

	if (!files->count)
		return log_error(EINVAL, "report needs a FILE; see 'gossip-bpf report --help'");
	options->report.plot = options->html;
	options->report.also_by = options->json ? BIT(BY_COMM) : 0;
	options->report.paths = files->words;
	options->report.path_count = files->count;
	options->recording.files = *files;
	err = report_open(&report, &options->recording, &options->report);
	if (err)
		return err;
	if (options->html)
		err = write_page(options, report, files);
	/* Only the JSON has processes' arguments. */
	if (!err && (options->json || !options->html))
		err = reading_protect(stdout,
				      findings_hold_secrets(&report->findings, options->json));
	if (!err && options->json)
		report_json(report, options->top, stdout);
	else if (!err && !options->html)
		report_text(report, options->top, stdout);
	report_close(report);
	return err;
}

static int report_main(int argc, char **argv)
{
	struct report_options options = { .top = UNKNOWN };
	int status = options_run(&syntax, argc, argv, &options, run);

	filter_free(&options.report.filter);
	return status;
}

const struct subcommand report_command = {
	.name = "report",
	.operands = "FILE...",
	.summary = "explain a recording",
	.syntax = &syntax,
	.main = report_main,
	.failure = EXIT_FAILURE,
};
