// SPDX-License-Identifier: MIT
/* gossip-bpf report FILE... */
#include "commands/report/print.h"

#include <errno.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/reading.h"
#include "commands/report/fleet/fleet.h"
#include "commands/selection.h"

struct report_options {
	struct recording recording;
	struct report_config report;
	int64_t top;
	bool json;
	const char *html;

	/* What was read: one host, or several */
	struct report *one;
	struct fleet fleet;
};

#define AT(member) offsetof(struct report_options, member)

static const struct option_spec specs[] = {
	{ 0, "by", HOST_GROUPING_CHOICES, option_choice, AT(report.by),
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
		"FILE may be gzip or '-'. Several files are one recording's parts, or several hosts'.",
	.groups = { { "Options", specs, 0 },
		    { NULL, redact_options, AT(recording) },
		    { "Which processes", pid_specs, 0 },
		    { NULL, filter_options, AT(report.filter) },
		    { "When", range_options, AT(recording) } },
	.epilogue = TIME_HELP,
};

static bool holds_secrets(const struct report_options *options, bool with_arguments)
{
	if (options->one)
		return findings_hold_secrets(&options->one->findings, with_arguments);
	return with_arguments ? options->fleet.holds_arguments : options->fleet.holds_secrets;
}

static int write_page(const struct report_options *options, const struct words *files)
{
	bool is_nameless = options->recording.redact || strcmp(*files->words, "-") == 0;
	const struct report *report = options->one;
	FILE *out;
	int err = reading_open_result(&out, options->html, files);

	if (err)
		return err;
	err = reading_protect(out, holds_secrets(options, false) ||
					   (report && report->plot.lives.has_last_words));
	if (!err && report)
		report_html(report, is_nameless ? "Recording" : basename(*files->words),
			    options->top, out);
	else if (!err)
		fleet_html(&options->fleet, options->top, out);
	return reading_close_result(out, options->html) ? -EIO : err;
}

static int print(const struct report_options *options)
{
	/* Only the JSON has processes' arguments. */
	int err = reading_protect(stdout, holds_secrets(options, options->json));

	if (!err && options->one)
		(options->json ? report_json : report_text)(options->one, options->top, stdout);
	else if (!err)
		(options->json ? fleet_json : fleet_text)(&options->fleet, options->top, stdout);
	return err;
}

static int read_host(void *context, struct recording *recording, const char *host)
{
	static char dash[] = "-", *const nameless[] = { dash };
	struct report_options *options = context;
	struct report_config config = options->report;
	struct report *report = NULL;
	int err;

	config.plot = options->html && !host;
	config.paths = recording->redact ? nameless
		       : host		 ? recording->parts.words
					 : recording->files.words;
	config.path_count = recording->redact ? 1
			    : host	      ? recording->parts.count
					      : recording->files.count;
	if (!host)
		return report_open(&options->one, recording, &config);
	if (config.by == BY_THREAD)
		return log_error(EINVAL, "--by thread takes one host's files");
	err = report_open(&report, recording, &config);
	if (!err || err == -ERANGE)
		fleet_add(&options->fleet, host, report);
	return err == -ERANGE ? 0 : err;
}

static int run(void *context, const struct words *files)
{
	struct report_options *options = context;
	int err;

	if (!files->count)
		return log_error(EINVAL, "report needs a FILE; see 'gossip-bpf report --help'");
	options->report.also_by = options->json ? BIT(BY_COMM) : 0;
	options->recording.files = *files;
	err = reading_each_host(&options->recording, read_host, options);
	fleet_finish(&options->fleet);
	if (!err && !options->one && !options->fleet.by[options->fleet.by_id].groups.key)
		err = log_error(ERANGE, "no host has anything in that time");
	if (!err && options->html)
		err = write_page(options, files);
	if (!err && (options->json || !options->html))
		err = print(options);
	report_close(options->one);
	fleet_free(&options->fleet);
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
