/* SPDX-License-Identifier: MIT */
/* Passing or failing a recording. */
#pragma once

#include "analysis/findings.h"

enum rule_kind {
	RULE_NO_CRASHES,
	RULE_NO_OOM,
	RULE_NO_CRASH_LOOPS,
	RULE_NO_LEAKS,
	RULE_MAX_RSS,
	RULE_MAX_PSS,
	RULE_MAX_CPU,
	RULE_BASELINE,
	RULE_KINDS,
};

/* As the options are spelt. */
extern const char *const rule_names[RULE_KINDS];

struct rule {
	enum rule_kind kind;
	const char *argument; /* as given, or NULL */
	size_t glob_length;   /* of the argument's GLOB; 0 for all programs */
	int64_t limit;	      /* kB or ns */
};

struct check_input {
	const struct digest *digest;
	const struct digest *baseline;
	struct text_list excused;
	int64_t tolerance_permille;
};

/* Worst last. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_UNJUDGED,
	OUTCOME_FAILED,
};

#define MAX_EVIDENCE 20

/* Names in its texts are raw. */
struct verdict {
	char *name;
	enum outcome outcome;
	char *evidence[MAX_EVIDENCE + 1];
	size_t evidence_count;
	int64_t evidence_omitted;
};

struct verdict rule_judge(const struct rule *rule, const struct check_input *check_input);
void verdict_free(struct verdict *verdict);
