// SPDX-License-Identifier: MIT
/* gossip-bpf check FILE RULE... */
#include <errno.h>

#include "base/log.h"
#include "commands/check/options_file.h"
#include "commands/check/rule_options.h"
#include "commands/check/verdicts.h"
#include "commands/commands.h"
#include "commands/reading.h"
#include "commands/report/report.h"
#include "commands/selection.h"

#define STATUS_CANNOT_JUDGE 2
#define DEFAULT_TOLERANCE_PERMILLE 100

struct check_options {
	struct recording recording;
	struct rule_list list;
	struct report_config report;
	struct check_input input;
	int format;
	struct text_list rule_files;
	struct words rule_lines;
	struct result *results; /* one for each rule */
};

#define AT(member) offsetof(struct check_options, member)

static const struct option_spec other_options[] = {
	{ 0, "tolerance", "PERCENT", option_permille, AT(input.tolerance_permille),
	  "percentage of growth that --baseline allows (10)" },
	{ 0, "rules", "FILE", option_texts, AT(rule_files),
	  "read rules and other options from FILE, one a line" },
	{ 0, "format", "ktap|junit|json|lava", option_choice, AT(format),
	  "how to print the result" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf check",
	.operands = "FILE RULE...",
	.about = "Pass or fail a recording. SIZE is kB, or ends in K, M or G.",
	.groups = { { "Rules", rule_options, AT(list) },
		    { "What is done on purpose", expect_options, AT(input.expected) },
		    { "Options", other_options, 0 },
		    { "Which processes", filter_options, AT(report.filter) },
		    { "When", range_options, AT(recording) } },
	.epilogue = TIME_HELP
	"\nExit status: 0 passed; 1 a rule failed; 2 an error, or it cannot judge.",
};

static int judge(const struct rule *rule, struct check_input input, struct verdict *verdict)
{
	char *path = (char *)rule->argument;
	struct report *baseline = NULL;
	int err = 0;

	if (rule->type->argument == ARGUMENT_FILE)
		err = report_open(&baseline, &(struct recording){ .files = { &path, 1 } },
				  &input.report->config);
	input.baseline = baseline;
	if (!err)
		*verdict = rule_judge(rule, &input);
	report_close(baseline);
	return err;
}

static int read_rule_files(struct check_options *options)
{
	const struct text_list *files = &options->rule_files;
	size_t named = files->count;
	int err = 0;

	for (size_t i = 0; i < named && !err; i++) {
		err = options_read_file(&syntax, files->texts[i], options, &options->rule_lines);
		if (!err && files->count > named)
			err = log_error(EINVAL,
					"%s has --rules in it; name each file on the command line",
					files->texts[i]);
	}
	return err;
}

static int check_usage(struct check_options *options, const struct words *files)
{
	bool baseline = false;

	if (!files->count || !options->list.count)
		return log_error(EINVAL,
				 "check needs a FILE and a RULE; see 'gossip-bpf check --help'");
	for (size_t i = 0; i < options->list.count; i++)
		baseline |= options->list.rules[i].type == rule_type_named("baseline");
	options->report.to_compare = baseline;
	if (!known(options->input.tolerance_permille))
		options->input.tolerance_permille = DEFAULT_TOLERANCE_PERMILLE;
	else if (!baseline)
		return log_error(EINVAL, "--tolerance needs --baseline");
	return 0;
}

static int check_host(void *context, struct recording *recording, const char *host)
{
	struct check_options *options = context;
	struct report *report = NULL;
	int err = report_open(&report, recording, &options->report);

	options->input.report = report;
	for (size_t i = 0; i < options->list.count && !err; i++) {
		struct verdict verdict;

		options->results[i].rule = &options->list.rules[i];
		err = judge(&options->list.rules[i], options->input, &verdict);
		if (!err)
			result_add(&options->results[i], report, &verdict, host);
	}
	if (!err)
		err = reading_protect(stdout, findings_hold_secrets(&report->findings, false));
	report_close(report);
	return err;
}

static int check(struct check_options *options, const struct words *files)
{
	static results_fn *const writers[] = { results_ktap, results_junit, results_json,
					       results_lava };
	static const int statuses[] = { EXIT_SUCCESS, STATUS_CANNOT_JUDGE, EXIT_FAILURE };
	size_t count = options->list.count;
	enum outcome worst = OUTCOME_PASSED;
	int err = check_usage(options, files);

	options->recording.files = *files;
	options->results = xcalloc(count, sizeof(*options->results));
	if (!err)
		err = reading_each_host(&options->recording, check_host, options);
	for (size_t i = 0; i < count; i++) {
		result_finish(&options->results[i]);
		worst = MAX(worst, options->results[i].outcome);
	}
	if (!err)
		writers[options->format](options->results, count, stdout);
	for (size_t i = 0; i < count; i++)
		words_free(&options->results[i].lines);
	free(options->results);
	return err ? STATUS_CANNOT_JUDGE : statuses[worst];
}

static int check_main(int argc, char **argv)
{
	struct check_options options = { .report = { .by = BY_BOTH_NAMES, .for_rules = true },
					 .input.tolerance_permille = UNKNOWN };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);
	int status;

	if (!err)
		err = read_rule_files(&options);
	status = err < 0 ? STATUS_CANNOT_JUDGE : EXIT_SUCCESS;
	if (!err)
		status = check(&options, &operands.words);
	free(operands.words.words);
	rule_list_free(&options.list);
	filter_free(&options.report.filter);
	expected_free(&options.input.expected);
	free(options.rule_files.texts);
	words_free(&options.rule_lines);
	return status;
}

const struct subcommand check_command = {
	.name = "check",
	.operands = "FILE RULE...",
	.summary = "pass or fail a recording, for CI",
	.syntax = &syntax,
	.main = check_main,
	.failure = STATUS_CANNOT_JUDGE,
};
