/* SPDX-License-Identifier: MIT */
/* The options of `check` that are rules, and the --expect-... options. */
#pragma once

#include "commands/check/rules.h"
#include "commands/options.h"

struct rule_list {
	struct rule *rules;
	size_t count;
};

extern const struct option_spec rule_options[];	  /* struct rule_list */
extern const struct option_spec expect_options[]; /* struct expected */

void rule_list_free(struct rule_list *list);
