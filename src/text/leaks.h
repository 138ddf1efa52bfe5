/* SPDX-License-Identifier: MIT */
/* Leaks and their traces, in words. Names are not escaped. */
#pragma once

#include "text/crash_sites.h"
#include "text/findings.h"

/* Why a trace names nobody: a sentence without its capital and its full stop. */
struct phrase fmt_trace_result(enum trace_result result, int64_t pid);

/* For TRACE_JAVA_HEAP and the like: "the Java heap", and the command that looks into it. */
const char *own_heap_name(enum trace_result heap);
struct phrase fmt_own_heap_tool(enum trace_result heap, int64_t pid);

/* Goes on from a headline that has the name. */
void describe_leak(struct finding_text *text, const struct coverage *coverage,
		   const struct leak *leak);

/* Adds a line for its trace, and one for when it will reach its limit. */
void fmt_leak_lines(struct site_lines *lines, const struct leak *leak);

/* The command that finds the code behind a leak of a process's memory. */
struct phrase fmt_leak_command(const struct leak *leak);

/* Adds that command as a line, if the finding is such a leak and has no stack. */
void add_leak_command(struct site_lines *lines, const struct finding *finding);

/* The members of a finding's JSON object, other than its identity and time. */
void leak_json(struct json *json, const struct leak *leak);
