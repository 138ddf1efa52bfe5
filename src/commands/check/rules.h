/* SPDX-License-Identifier: MIT */
/* Passing or failing a recording. A verdict is data; commands/check/verdicts.h puts it into words.
 */
#pragma once

#include "commands/check/expected.h"
#include "commands/report/report.h"

/* Worst last. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_UNJUDGED,
	OUTCOME_FAILED,
};

enum evidence_kind {
	EVIDENCE_PROBLEM,	   /* the recording lacks `lacks` */
	EVIDENCE_BASELINE_PROBLEM, /* or the baseline does */
	EVIDENCE_FILTERED,	   /* the recording was made with a filter */
	EVIDENCE_NARROWED,	   /* or is read with one */
	EVIDENCE_RANGE,		   /* by --since or --until */
	EVIDENCE_FINDING,
	EVIDENCE_NOT_JUDGED,	 /* a hole, of which the verdict says nothing */
	EVIDENCE_EXPECTED,	 /* a finding that was excused */
	EVIDENCE_AS_BEFORE,	 /* or that the baseline has too */
	EVIDENCE_PERHAPS_NEW,	 /* or does not have, but it lacks `lacks` */
	EVIDENCE_MAY_HAVE_HUNG,	 /* a wait that may have reached the limit unseen */
	EVIDENCE_SPARSE_SAMPLES, /* they were up to `value` apart */
	EVIDENCE_TOO_MANY,	 /* findings that there was no room to keep apart */
	EVIDENCE_FAILURES,	 /* of `program` */
	EVIDENCE_NO_MATCH,
	EVIDENCE_UNMEASURED, /* some rows of `program` lack `measure` */
	EVIDENCE_PEAK,	     /* process `pid` of `program` reached `value` */
	EVIDENCE_UNREAD_PSS, /* `program` reached an RSS of `value` between two readings of PSS */
	EVIDENCE_CPU,	     /* the matching programs used `value`; `program` the most */
	EVIDENCE_NEW_PROGRAM,
	EVIDENCE_GROWTH, /* `measure` of `program` went from `before` to `value` */
	EVIDENCE_NOTHING_IN_COMMON,
};

/* It points into the report that was judged, and never into the baseline. */
struct evidence {
	enum evidence_kind kind;
	uint64_t problems;
	const struct finding *finding;
	const struct program *program;
	enum measure_id measure;
	int64_t pid;
	int64_t before;
	int64_t value;
};

#define MAX_EVIDENCE 20

struct rule;

struct verdict {
	const struct rule *rule;
	enum outcome outcome;
	struct evidence evidence[MAX_EVIDENCE]; /* for that outcome */
	size_t evidence_count;
	int64_t evidence_omitted;
};

/* Both reports must have been read `for_rules`, and for --baseline also BY_COMM. */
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
	uint64_t spoiled_by; /* the problems with which it cannot pass, though it can still fail */
	judge_fn *judge;
	uint64_t findings; /* a bit for each kind that fails it */
	enum rule_argument argument;
	enum measure_id measure;
	bool whole_machine; /* no filter narrows it */
};

/* Ends with one that has no name. */
extern const struct rule_type rule_types[];

/* NULL if there is none. */
const struct rule_type *rule_type_named(const char *name);

struct rule {
	const struct rule_type *type;
	const char *argument; /* as given, or NULL */
	const char *glob;
	int64_t limit;	     /* in the measure's unit; or ns */
	uint64_t leak_kinds; /* a bit for each */
};

/* The rule must outlive the verdict. */
struct verdict rule_judge(const struct rule *rule, const struct check_input *input);
