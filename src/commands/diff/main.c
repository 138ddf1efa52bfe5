// SPDX-License-Identifier: MIT
/* gossip-bpf diff OLD NEW */
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/diff/print.h"
#include "commands/selection.h"
#include "text/caveats.h"

#define STATUS_CHANGED 1
#define STATUS_TROUBLE 2
#define DEFAULT_TOP 20

struct diff_options {
	struct recording both;
	struct recording of[SIDES];
	struct moment at;
	struct report_config report;
	int64_t top;
	bool json;
	const char *html;
};

#define AT(member) offsetof(struct diff_options, member)

static const struct option_spec specs[] = {
	{ 0, "top", "N", option_top, AT(top),
	  "list N changes, and N programs that came or went (20)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0, "html", "FILE", option_text, AT(html),
	  "write an HTML page with both drawn together to FILE" },
	{ 0 },
};

static const struct option_spec side_specs[] = {
	{ 0, "at", "TIME", option_moment, AT(at), "OLD up to TIME, and NEW from TIME on" },
	{ 0, "old-since", "TIME", option_moment, AT(of[SIDE_OLD].since), "--since for OLD alone" },
	{ 0, "old-until", "TIME", option_moment, AT(of[SIDE_OLD].until), "--until for OLD alone" },
	{ 0, "new-since", "TIME", option_moment, AT(of[SIDE_NEW].since), "--since for NEW alone" },
	{ 0, "new-until", "TIME", option_moment, AT(of[SIDE_NEW].until), "--until for NEW alone" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf diff",
	.operands = "[OPTION...] OLD [NEW]",
	.about = "Say what changed between two recordings, or between two times of one.\n"
		 "For a recording in rotated parts, give a pattern in quotes: 'recording.csv*'.",
	.groups = { { "Options", specs, 0 },
		    { NULL, redact_options, AT(both) },
		    { "Which processes", filter_options, AT(report.filter) },
		    { "When", range_options, AT(both) },
		    { NULL, side_specs, 0 } },
	.epilogue = TIME_HELP "\nExit status: 0 nothing changed; 1 something did; 2 an error.",
};

static struct moment first_given(struct moment own, struct moment otherwise)
{
	return own.kind ? own : otherwise;
}

static int settle_ranges(struct diff_options *options, const struct words *operands)
{
	struct recording *old = &options->of[SIDE_OLD], *new = &options->of[SIDE_NEW];

	old->until = first_given(old->until, options->at);
	new->since = first_given(new->since, options->at);
	if (!operands->count || operands->count > SIDES)
		return log_error(
			EINVAL,
			"diff takes OLD and NEW; put a pattern for several parts in quotes");
	if (operands->count == 1 && !recording_has_times(old) && !recording_has_times(new))
		return log_error(
			EINVAL,
			"to compare a recording with itself, say where to part it: --at TIME");
	for (enum side_id side = 0; side < SIDES; side++) {
		struct recording *recording = &options->of[side];

		recording->since = first_given(recording->since, options->both.since);
		recording->until = first_given(recording->until, options->both.until);
		recording->redact = options->both.redact;
		recording->is_reread = operands->count == 1;
	}
	return 0;
}

static int read_side(struct diff_options *options, enum side_id side, char **operand,
		     struct report **report)
{
	const uint64_t useless = NO_LIVE_ROWS | NO_PROCESSES | NO_NAMES;
	struct recording *recording = &options->of[side];
	glob_t parts = { 0 };
	int err;

	recording->files = (struct words){ operand, 1 };
	if (access(*operand, F_OK) && !glob(*operand, 0, NULL, &parts))
		recording->files = (struct words){ parts.gl_pathv, parts.gl_pathc };
	options->report.with_curves = options->html;
	err = report_open(report, recording, &options->report);
	globfree(&parts);
	if (!err && ((*report)->problems & useless))
		err = log_error(EINVAL, "cannot compare: %s %s", *operand,
				fmt_reason((*report)->problems & useless));
	return err;
}

static int write_results(const struct diff_options *options, const struct comparison *comparison)
{
	bool secrets = findings_hold_secrets(&comparison->of[SIDE_OLD]->findings, options->json) ||
		       findings_hold_secrets(&comparison->of[SIDE_NEW]->findings, options->json);
	FILE *out;
	int err = 0;

	if (options->html) {
		err = reading_open_result(&out, options->html, &(struct words){ 0 });
		if (err)
			return err;
		err = reading_protect(out, secrets);
		if (!err)
			diff_html(comparison, options->top, out);
		err = reading_close_result(out, options->html) ?: err;
	}
	if (err || (options->html && !options->json))
		return err;
	err = reading_protect(stdout, secrets);
	if (!err && options->json)
		diff_json(comparison, stdout);
	else if (!err)
		diff_text(comparison, options->top, stdout);
	return err;
}

static int diff(struct diff_options *options, const struct words *operands)
{
	struct report *reports[SIDES] = { 0 };
	int err = settle_ranges(options, operands), status = STATUS_TROUBLE;

	for (enum side_id side = 0; side < SIDES && !err; side++)
		err = read_side(options, side, &operands->words[MIN(side, operands->count - 1)],
				&reports[side]);
	if (!err) {
		struct comparison comparison;

		comparison_make(&comparison, reports[SIDE_OLD], reports[SIDE_NEW], usual_noise);
		if (!write_results(options, &comparison))
			status = diff_finds_anything(&comparison) ? STATUS_CHANGED : EXIT_SUCCESS;
		comparison_free(&comparison);
	}
	report_close(reports[SIDE_OLD]);
	report_close(reports[SIDE_NEW]);
	return status;
}

static int diff_main(int argc, char **argv)
{
	struct diff_options options = { .top = DEFAULT_TOP, .report.to_compare = true };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);
	int status = err < 0 ? STATUS_TROUBLE : EXIT_SUCCESS;

	if (!err)
		status = diff(&options, &operands.words);
	free(operands.words.words);
	filter_free(&options.report.filter);
	return status;
}

const struct subcommand diff_command = {
	.name = "diff",
	.operands = "OLD NEW",
	.summary = "say what changed between two recordings",
	.syntax = &syntax,
	.main = diff_main,
	.failure = STATUS_TROUBLE,
};
