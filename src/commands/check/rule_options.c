// SPDX-License-Identifier: MIT
#include "commands/check/rule_options.h"

#include <stdio.h>

#include "base/number.h"

static const char *parse_limit(struct rule *rule)
{
	const char *equals = strrchr(rule->argument, '=');
	const char *number = equals ? equals + 1 : rule->argument;
	bool seconds = measures[rule->type->measure].unit == UNIT_NS;
	char *glob;

	rule->limit = seconds ? number_parse_seconds(number) : number_parse_kb(number);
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

	for (enum leak_kind kind = LEAK_FILES; kind < LEAK_KINDS; kind++) {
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
			return "all, or some of files,processes,zombies,tmpfs,kernel (for memory: --no-leaks)";
		rule->leak_kinds |= kinds;
		rule->all_leak_kinds |= strncasecmp(name, "all", strlen("all")) == 0;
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
	else if (rule.type->argument == ARGUMENT_SECONDS)
		expected = option_period(option, value, &rule.limit);
	else if (value && !*value)
		expected = "a name";
	else if (value && rule.type->argument == ARGUMENT_GLOB)
		rule.glob = xstrdup(value);

	if (expected)
		return expected;
	list->rules = grow_array(list->rules, list->count, sizeof(rule));
	list->rules[list->count++] = rule;
	return NULL;
}

const struct option_spec rule_options[] = {
	{ 0, "no-crashes", NULL, option_rule, 0, "no process crashed" },
	{ 0, "no-oom", NULL, option_rule, 0, "no process was OOM-killed" },
	{ 0, "no-crash-loops", NULL, option_rule, 0, "no program was in a crash loop" },
	{ 0, "no-leaks", NULL, option_rule, 0, "no process leaked memory" },
	{ 0, "no-leaks-of", "KINDS", option_rule, 0,
	  "no leak of KINDS: files,processes,zombies,tmpfs,kernel; or all" },
	{ 0, "no-failures", "GLOB", option_rule, 0,
	  "no process that matches GLOB crashed or exited with an error" },
	{ 0, "no-new-crashes", "OLD", option_rule, 0,
	  "no crash or kernel error that the recording OLD does not have" },
	{ 0, "no-kernel-errors", NULL, option_rule, 0,
	  "the kernel logged no oops, WARN, stall or the like" },
	{ 0, "no-downtime", NULL, option_rule, 0,
	  "the recorder never stopped, and the machine never rebooted" },
	{ 0, "no-hung", "SECONDS", option_rule, 0,
	  "no thread was in uninterruptible sleep for SECONDS" },
	{ 0, "no-deadlocks", NULL, option_rule, 0, "no threads waited for each other's mutexes" },
	{ 0, "no-limits-hit", NULL, option_rule, 0,
	  "no cgroup's limit, limit of open files or full disk held anything back" },
	{ 0, "no-leftovers", NULL, option_rule, 0,
	  "no process of the wrapped command outlived it" },
	{ 0, "max-rss", "[GLOB=]SIZE", option_rule, 0, "no process's RSS peaked above SIZE" },
	{ 0, "max-pss", "[GLOB=]SIZE", option_rule, 0, "no process's PSS peaked above SIZE" },
	{ 0, "max-cpu", "[GLOB=]SECONDS", option_rule, 0,
	  "the processes together used at most SECONDS of CPU time" },
	{ 0, "baseline", "FILE", option_rule, 0,
	  "no program's CPU time or peak RSS grew since the recording FILE" },
	{ 0 },
};

/* A program's name may contain a colon too, as a kworker's does. */
static const char *option_expect_crash(const struct option_spec *option, const char *value,
				       void *field)
{
	const char *colon = strrchr(value, ':');
	struct expected *expected = field;
	int64_t signal = UNKNOWN;
	char name[32], *glob;

	if (colon) {
		bool prefixed = strncasecmp(colon + 1, "SIG", 3) == 0;

		snprintf(name, sizeof(name), "%s%s", prefixed ? "" : "SIG", colon + 1);
		signal = signal_number(name);
		if (prefixed && !known(signal))
			return "GLOB or GLOB:SIGNAME, such as abort01:SIGABRT";
	}
	if (!*value || (known(signal) && colon == value))
		return "a name";
	glob = xstrdup(value);
	if (known(signal))
		glob[colon - value] = '\0';
	expected->crashes =
		grow_array(expected->crashes, expected->crash_count, sizeof(*expected->crashes));
	expected->crashes[expected->crash_count++] = (struct expected_crash){ glob, signal };
	return NULL;
}

const struct option_spec expect_options[] = {
	{ 0, "expect-crash", "GLOB[:SIG]", option_expect_crash, 0,
	  "excuse a program's crashes, or only its crashes by signal SIG" },
	{ 0, "expect-leak", "GLOB", option_texts, offsetof(struct expected, leaks),
	  "excuse a program's leaks" },
	{ 0, "expect-kernel", "GLOB", option_texts, offsetof(struct expected, kernel),
	  "excuse kernel reports, such as 'WARNING in foo'" },
	{ 0 },
};

void rule_list_free(struct rule_list *list)
{
	while (list->count)
		free((char *)list->rules[--list->count].glob);
	free(list->rules);
}
