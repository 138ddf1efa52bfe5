// SPDX-License-Identifier: MIT
/* gossip-bpf check FILE RULE... */
#include <errno.h>

#include "base/log.h"
#include "base/number.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "view/verdicts.h"

#define DEFAULT_TOLERANCE_PERMILLE 100

struct rule_list {
	struct rule *rules;
	size_t count;
};

struct check_options {
	struct rule_list list;
	struct check_input check_input;
	int format;
};

static const char *option_rule(const struct option_spec *option, const char *value, void *field)
{
	const char *equals = value ? strrchr(value, '=') : NULL;
	struct rule rule = { .argument = value };
	struct rule_list *list = field;

	while (strcmp(rule_names[rule.kind], option->name) != 0)
		rule.kind++;
	if (value && rule.kind != RULE_BASELINE) {
		const char *number = equals ? equals + 1 : value;

		rule.glob_length = equals ? (size_t)(equals - value) : 0;
		rule.limit = rule.kind == RULE_MAX_CPU ? number_parse(number, 9)
						       : number_parse_kb(number);
		if (!known(rule.limit) || equals == value)
			return rule.kind == RULE_MAX_CPU ? "[GLOB=]SECONDS, such as make=90"
							 : "[GLOB=]SIZE, such as java=512M";
	}
	list->rules = grow_array(list->rules, list->count, sizeof(rule));
	list->rules[list->count++] = rule;
	return NULL;
}

static const char *option_percent(const struct option_spec *option, const char *value, void *field)
{
	size_t length = strlen(value);
	char number[NUMBER_BYTES];

	length -= length && value[length - 1] == '%';
	snprintf(number, sizeof(number), "%.*s", (int)length, value);
	*(int64_t *)field = length < sizeof(number) ? number_parse(number, 1) : UNKNOWN;
	return known(*(int64_t *)field) ? NULL : "a percentage, such as 10";
}

#define AT(member) offsetof(struct check_options, member)

static const struct option_spec rule_options[] = {
	{ 0, "no-crashes", NULL, option_rule, AT(list), "no process crashed" },
	{ 0, "no-oom", NULL, option_rule, AT(list), "none was OOM-killed" },
	{ 0, "no-crash-loops", NULL, option_rule, AT(list), "report finds no crash loop" },
	{ 0, "no-leaks", NULL, option_rule, AT(list), "report finds no leak" },
	{ 0, "max-rss", "[GLOB=]SIZE", option_rule, AT(list), "no process peaked above SIZE" },
	{ 0, "max-pss", "[GLOB=]SIZE", option_rule, AT(list), "likewise, in PSS" },
	{ 0, "max-cpu", "[GLOB=]SECONDS", option_rule, AT(list), "together they used no more" },
	{ 0, "baseline", "FILE", option_rule, AT(list), "no program's CPU time or peak RSS grew" },
	{ 0 },
};

static const struct option_spec other_options[] = {
	{ 0, "tolerance", "PERCENT", option_percent, AT(check_input.tolerance_permille),
	  "growth that --baseline allows (10)" },
	{ 0, "expect-crash", "GLOB", option_texts, AT(check_input.excused),
	  "excuse a program from the crash rules" },
	{ 0, "format", "ktap|junit|json", option_choice, AT(format), "how to print the result" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf check",
	.operands = "FILE RULE...",
	.about =
		"Pass or fail a recording that was made with -x. SIZE is kB, or ends in K, M or G.",
	.groups = { { "Rules", rule_options, 0 }, { "Options", other_options, 0 } },
	.epilogue = "Exit status: 0 passed; 1 a rule failed; 2 an error, or it cannot judge.",
};

static int judge(const struct rule *rule, struct check_input check_input, struct verdict *verdict)
{
	const struct digest_config everything = { 0 };
	char *path = (char *)rule->argument;
	struct digest *baseline = NULL;
	int err =
		rule->kind == RULE_BASELINE ? reading_digest(&baseline, &path, 1, &everything) : 0;

	check_input.baseline = baseline;
	if (!err)
		*verdict = rule_judge(rule, &check_input);
	digest_free(baseline);
	return err;
}

static int check_usage(struct check_options *options, const struct words *files)
{
	bool baseline = false;

	if (!files->count || !options->list.count)
		return log_error(EINVAL,
				 "check needs a FILE and a RULE; see 'gossip-bpf check --help'");
	for (size_t i = 0; i < options->list.count; i++)
		baseline |= options->list.rules[i].kind == RULE_BASELINE;
	if (!known(options->check_input.tolerance_permille))
		options->check_input.tolerance_permille = DEFAULT_TOLERANCE_PERMILLE;
	else if (!baseline)
		return log_error(EINVAL, "--tolerance needs --baseline");
	return 0;
}

static int check(struct check_options *options, const struct words *files)
{
	static verdicts_fn *const writers[] = { verdicts_ktap, verdicts_junit, verdicts_json };
	static const int statuses[] = { EXIT_SUCCESS, STATUS_CANNOT_JUDGE, EXIT_FAILURE };
	const struct digest_config everything = { 0 };
	size_t count = options->list.count;
	struct verdict *verdicts = xcalloc(count, sizeof(*verdicts));
	enum outcome worst = OUTCOME_PASSED;
	struct digest *digest = NULL;
	int err = check_usage(options, files);

	if (!err)
		err = reading_digest(&digest, files->words, files->count, &everything);
	options->check_input.digest = digest;
	for (size_t i = 0; i < count && !err; i++)
		err = judge(&options->list.rules[i], options->check_input, &verdicts[i]);
	if (!err)
		writers[options->format](verdicts, count, stdout);
	for (size_t i = 0; i < count; i++) {
		worst = MAX(worst, verdicts[i].outcome);
		verdict_free(&verdicts[i]);
	}
	free(verdicts);
	digest_free(digest);
	return err ? STATUS_CANNOT_JUDGE : statuses[worst];
}

int check_main(int argc, char **argv)
{
	struct check_options options = { .check_input.tolerance_permille = UNKNOWN };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);
	int status = err < 0 ? STATUS_CANNOT_JUDGE : EXIT_SUCCESS;

	if (!err)
		status = check(&options, &operands.words);
	free(operands.words.words);
	free(options.list.rules);
	free(options.check_input.excused.texts);
	return status;
}
