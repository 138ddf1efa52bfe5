/* SPDX-License-Identifier: MIT */
/* Passing or failing a recording. A verdict is data; verdicts.h prints it. */
#pragma once

#include "commands/check/expected.h"
#include "commands/diff/changes.h"
#include "commands/report/report.h"

/* Worst last. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_UNJUDGED,
	OUTCOME_FAILED,
};

enum evidence_kind {
	EVIDENCE_PROBLEM,	   /* the recording has `problems` */
	EVIDENCE_BASELINE_PROBLEM, /* the baseline has `problems` */
	EVIDENCE_FILTERED,	   /* the recording was made with a filter */
	EVIDENCE_NARROWED,	   /* `check` itself was given a filter */
	EVIDENCE_RANGE,		   /* --since or --until was given */
	EVIDENCE_FINDING,
	EVIDENCE_NOT_JUDGED,	 /* downtime, of which the verdict says nothing */
	EVIDENCE_EXPECTED,	 /* a finding that was excused */
	EVIDENCE_AS_BEFORE,	 /* a finding that the baseline has too */
	EVIDENCE_PERHAPS_NEW,	 /* a finding not in a baseline that has `problems` */
	EVIDENCE_MAY_HAVE_HUNG,	 /* a wait that may have reached the limit unseen */
	EVIDENCE_SPARSE_SAMPLES, /* samples were up to `value` apart */
	EVIDENCE_TOO_MANY,	 /* findings that there was no room to keep apart */
	EVIDENCE_FAILURES,	 /* `program` exited with an error */
	EVIDENCE_NO_MATCH,
	EVIDENCE_UNMEASURED, /* some rows of `program` lack `measure` */
	EVIDENCE_PEAK,	     /* process `pid` of `program` reached `value` */
	EVIDENCE_UNREAD_PSS, /* `program` reached an RSS of `value` between two readings of PSS */
	EVIDENCE_CPU,	     /* the matching programs used `value`; `program` the most */
	EVIDENCE_NEW_PROGRAM,
	EVIDENCE_GROWTH, /* `change` of `program` */
	EVIDENCE_NOTHING_IN_COMMON,
};

/* Evidence points into the report that was judged, and never into the baseline. */
struct evidence {
	enum evidence_kind kind;
	uint64_t problems;
	const struct finding *finding;
	const struct program *program;
	enum measure_id measure;
	int64_t pid;
	struct change change; /* its `pair` is gone */
	int64_t value;
};

#define MAX_EVIDENCE 20

struct rule;

struct verdict {
	const struct rule *rule;
	enum outcome outcome;
	struct evidence evidence[MAX_EVIDENCE]; /* for `outcome` only */
	size_t evidence_count;
	int64_t evidence_omitted;
};

/* Both reports must have been read `for_rules`, and for --baseline also `to_compare`. */
struct check_input {
	const struct report *report;
	const struct report *baseline; /* for a rule with ARGUMENT_FILE */
	struct expected expected;
	int64_t tolerance_permille;
};

enum rule_argument {
	ARGUMENT_NONE,
	ARGUMENT_LIMIT, /* [GLOB=] and an amount of `measure` */
	ARGUMENT_FILE,
	ARGUMENT_LEAK_KINDS,
	ARGUMENT_GLOB,
	ARGUMENT_SECONDS,
};

typedef void judge_fn(struct verdict *verdict, const struct check_input *input);

struct rule_type {
	const char *name;    /* as its option is spelt */
	uint64_t spoiled_by; /* problems that keep the rule from passing; it can still fail */
	judge_fn *judge;
	uint64_t findings; /* a bit for each finding_kind that fails the rule */
	enum rule_argument argument;
	enum measure_id measure;
	bool whole_machine; /* filters do not apply to the rule */
};

/* Ends with an entry whose name is NULL. */
extern const struct rule_type rule_types[];

/* NULL if there is none. */
const struct rule_type *rule_type_named(const char *name);

struct rule {
	const struct rule_type *type;
	const char *argument; /* as given, or NULL */
	const char *glob;
	int64_t limit;	     /* in the measure's unit; or ns */
	uint64_t leak_kinds; /* a bit for each enum leak_kind */
	bool all_leak_kinds; /* they were asked for as "all" */
};

/* The rule must outlive the verdict. */
struct verdict rule_judge(const struct rule *rule, const struct check_input *input);
