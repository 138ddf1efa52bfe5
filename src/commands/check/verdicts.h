/* SPDX-License-Identifier: MIT */
/* Verdicts, in the formats that CI systems read. */
#pragma once

#include <stdio.h>

#include "commands/check/rules.h"

/* A rule's verdicts on one or more hosts, in words. Set `rule`, and leave the rest zero. */
struct result {
	const struct rule *rule;
	enum outcome outcome;
	struct words lines; /* the evidence for `outcome`; free it with words_free() */
	int64_t hosts_omitted;
};

/* `host` is NULL if there is only one. */
void result_add(struct result *result, const struct report *report, const struct verdict *verdict,
		const char *host);

/* Once, after the last host. */
void result_finish(struct result *result);

typedef void results_fn(const struct result *results, size_t count, FILE *out);

results_fn results_ktap, results_junit, results_json, results_lava;
