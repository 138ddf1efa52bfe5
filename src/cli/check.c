// SPDX-License-Identifier: MIT
/* gossip-bpf check FILE RULE... */
#include <errno.h>

#include "base/log.h"
#include "base/number.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "cli/selection.h"
#include "view/verdicts.h"

#define DEFAULT_TOLERANCE_PERMILLE 100

struct rule_list {
	struct rule *rules;
	size_t count;
};

struct check_options {
	struct rule_list list;
	struct report_config report;
	struct check_input input;
	int format;
};

static const char *parse_limit(struct rule *rule)
{
	const char *equals = strrchr(rule->argument, '=');
	const char *number = equals ? equals + 1 : rule->argument;
	bool seconds = measures[rule->type->measure].unit == UNIT_NS;
	char *glob;

	rule->limit = seconds ? number_parse(number, 9) : number_parse_kb(number);
	if (!known(rule->limit) || equals == rule->argument)
		return seconds ? "[GLOB=]SECONDS, such as make=90"
			       : "[GLOB=]SIZE, such as java=512M";
	rule->glob = glob = xstrdup(equals ? rule->argument : "*");
	if (equals)
		glob[equals - rule->argument] = '\0';
	return NULL;
}

static uint64_t leak_kinds_named(const char *name, size_t length)
{
	uint64_t kinds = 0;

	for (enum leak_kind kind = LEAK_MEMORY + 1; kind < LEAK_KINDS; kind++) {
		const char *own = leak_types[kind].name;

		if ((length == strlen(own) && strncasecmp(name, own, length) == 0) ||
		    (length == strlen("all") && strncasecmp(name, "all", length) == 0))
			kinds |= BIT(kind);
	}
	return kinds;
}

static const char *parse_leak_kinds(struct rule *rule)
{
	const char *name = rule->argument;

	do {
		uint64_t kinds;

		name += strspn(name, " ");
		kinds = leak_kinds_named(name, strcspn(name, ","));
		if (!kinds)
			return "all, or some of files,processes,zombies,kernel (for memory: --no-leaks)";
		rule->leak_kinds |= kinds;
		name += strcspn(name, ",");
	} while (*name++);
	return NULL;
}

static const char *option_rule(const struct option_spec *option, const char *value, void *field)
{
	struct rule rule = { .type = rule_type_named(option->name), .argument = value };
	struct rule_list *list = field;
	const char *expected = NULL;

	if (rule.type->argument == ARGUMENT_LIMIT)
		expected = parse_limit(&rule);
	else if (rule.type->argument == ARGUMENT_LEAK_KINDS)
		expected = parse_leak_kinds(&rule);

	if (expected)
		return expected;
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
	{ 0, "no-leaks", NULL, option_rule, AT(list), "report finds no leak of memory" },
	{ 0, "no-leaks-of", "KINDS", option_rule, AT(list),
	  "nor of these: files,processes,zombies,kernel; or all" },
	{ 0, "max-rss", "[GLOB=]SIZE", option_rule, AT(list),
	  "no process peaked above SIZE (before an exec, only samples tell)" },
	{ 0, "max-pss", "[GLOB=]SIZE", option_rule, AT(list), "likewise, in PSS" },
	{ 0, "max-cpu", "[GLOB=]SECONDS", option_rule, AT(list), "together they used no more" },
	{ 0, "baseline", "FILE", option_rule, AT(list), "no program's CPU time or peak RSS grew" },
	{ 0 },
};

static const struct option_spec other_options[] = {
	{ 0, "tolerance", "PERCENT", option_percent, AT(input.tolerance_permille),
	  "growth that --baseline allows (10)" },
	{ 0, "expect-crash", "GLOB", option_texts, AT(input.expected_crashes),
	  "excuse a program from the crash rules" },
	{ 0, "format", "ktap|junit|json", option_choice, AT(format), "how to print the result" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf check",
	.operands = "FILE RULE...",
	.about =
		"Pass or fail a recording that was made with -x. SIZE is kB, or ends in K, M or G.",
	.groups = { { "Rules", rule_options, 0 },
		    { "Options", other_options, 0 },
		    { "Which processes", filter_options, AT(report.filter) } },
	.epilogue = "Exit status: 0 passed; 1 a rule failed; 2 an error, or it cannot judge.",
};

static int judge(const struct rule *rule, struct check_input input, struct verdict *verdict)
{
	char *path = (char *)rule->argument;
	struct report *baseline = NULL;
	int err = 0;

	if (rule->type->argument == ARGUMENT_FILE)
		err = reading_report(&baseline, &path, 1, &input.report->config);
	input.baseline = baseline;
	if (!err)
		*verdict = rule_judge(rule, &input);
	reading_free_report(baseline);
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
	options->report.comms = baseline;
	if (!known(options->input.tolerance_permille))
		options->input.tolerance_permille = DEFAULT_TOLERANCE_PERMILLE;
	else if (!baseline)
		return log_error(EINVAL, "--tolerance needs --baseline");
	return 0;
}

static int check(struct check_options *options, const struct words *files)
{
	static verdicts_fn *const writers[] = { verdicts_ktap, verdicts_junit, verdicts_json };
	static const int statuses[] = { EXIT_SUCCESS, STATUS_CANNOT_JUDGE, EXIT_FAILURE };
	size_t count = options->list.count;
	struct verdict *verdicts = xcalloc(count, sizeof(*verdicts));
	enum outcome worst = OUTCOME_PASSED;
	struct report *report = NULL;
	int err = check_usage(options, files);

	if (!err)
		err = reading_report(&report, files->words, files->count, &options->report);
	options->input.report = report;
	for (size_t i = 0; i < count && !err; i++) {
		err = judge(&options->list.rules[i], options->input, &verdicts[i]);
		worst = MAX(worst, verdicts[i].outcome);
	}
	if (!err)
		writers[options->format](report, verdicts, count, stdout);
	free(verdicts);
	reading_free_report(report);
	return err ? STATUS_CANNOT_JUDGE : statuses[worst];
}

int check_main(int argc, char **argv)
{
	struct check_options options = { .report.for_rules = true,
					 .input.tolerance_permille = UNKNOWN };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);
	int status = err < 0 ? STATUS_CANNOT_JUDGE : EXIT_SUCCESS;

	if (!err)
		status = check(&options, &operands.words);
	free(operands.words.words);
	for (size_t i = 0; i < options.list.count; i++)
		free((char *)options.list.rules[i].glob);
	free(options.list.rules);
	filter_free(&options.report.filter);
	free(options.input.expected_crashes.texts);
	return status;
}
