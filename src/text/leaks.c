// SPDX-License-Identifier: MIT
#include "text/leaks.h"

#include <inttypes.h>
#include <math.h>

const char *own_heap_name(enum trace_result heap)
{
	return heap == TRACE_JAVA_HEAP ? "the Java heap"
	       : heap == TRACE_GO_HEAP ? "the Go heap"
				       : "the V8 heap";
}

struct phrase fmt_own_heap_tool(enum trace_result heap, int64_t pid)
{
	struct phrase phrase = { "" };

	if (heap == TRACE_JAVA_HEAP)
		phrase_add(&phrase, "jcmd %" PRId64 " GC.class_histogram", pid);
	else
		phrase_add(&phrase, heap == TRACE_GO_HEAP
					    ? "go tool pprof, on a heap profile"
					    : "a heap snapshot, through node --inspect");
	return phrase;
}

struct phrase fmt_trace_result(enum trace_result result, int64_t pid)
{
	static const char *const sentences[TRACE_RESULTS] = {
		[TRACE_NONE] = "no leak was seen, though a rare one can be missed",
		[TRACE_TURNOVER] =
			"blocks stayed, but as in a cache: others were freed, or the process did not grow by them",
		[TRACE_UNEXPLAINED] =
			"it grew, but not by blocks that were seen to stay: they may be too rare, or the heap fragmented",
		[TRACE_TOO_SHORT] = "the look was too short to tell",
		[TRACE_FAILED] = "it could not be probed",
	};
	struct phrase phrase = { "" };

	if (sentences[result])
		phrase_add(&phrase, "%s", sentences[result]);
	else if (result > TRACE_TOUCHED)
		phrase_add(
			&phrase,
			"the growth is in %s or the runtime's other memory, and not in native code: use %s",
			own_heap_name(result), fmt_own_heap_tool(result, pid).text);
	return phrase;
}

static struct word fmt_level(enum leak_kind kind, int64_t level)
{
	return leak_types[kind].memory ? fmt_size(level) : fmt_count(level);
}

static void add_rate(struct phrase *phrase, const struct leak *leak)
{
	double rate = leak->growth.per_second;

	if (leak_types[leak->kind].memory)
		phrase_add(phrase, "%s/%s", fmt_size(llround(rate < 10 ? rate * 3600 : rate)).text,
			   rate < 10 ? "h" : "s");
	else if (rate < 0.1)
		phrase_add(phrase, "%.1f an hour", rate * 3600);
	else if (rate < 9.95)
		phrase_add(phrase, "%.1f a second", rate);
	else
		phrase_add(phrase, "%s a second", fmt_count(llround(rate)).text);
}

void describe_leak(struct finding_text *text, const struct coverage *coverage,
		   const struct leak *leak)
{
	static const struct {
		const char *what_grows;
		const char *of_what;
		const char *advice;
	} words[LEAK_KINDS] = {
		[LEAK_MEMORY] = { "grows", "of its own memory" },
		[LEAK_SHARED] = { "its shared memory grows", "of shared memory" },
		[LEAK_FILES] = { "its open files grow", "open files" },
		[LEAK_PROCESSES] = { "its children pile up", "live children" },
		[LEAK_ZOMBIES] = { "its zombies pile up", "dead children that it has not reaped" },
		[LEAK_TMPFS] = { "its tmpfs files and shared memory grow",
				 "that no recorded process maps",
				 "df -t tmpfs and ipcs -m show where" },
		[LEAK_SLAB] = { "its unreclaimable slab grows", "of slab",
				"slabtop shows which cache" },
		[LEAK_VMALLOC] = { "its vmalloc space grows", "of vmalloc space",
				   "/proc/vmallocinfo shows the callers" },
		[LEAK_PAGE_TABLES] = { "its page tables grow", "of page tables",
				       "VmPTE in /proc/PID/status shows whose" },
	};
	const struct growth *growth = &leak->growth;
	bool orphans = leak->kind == LEAK_PROCESSES && !known(leak->pid);

	phrase_add(&text->headline, ": %s by ",
		   orphans ? "its processes pile up under init" : words[leak->kind].what_grows);
	add_rate(&text->headline, leak);
	if (leak->lives > 1)
		phrase_add(&text->headline, " at most, in each of %s",
			   fmt_counted(leak->lives, "run").text);
	if (leak->may_be_warm_up)
		phrase_add(&text->headline, ", but so far for only %s: it may be a warm-up",
			   fmt_duration(growth->to.time_us - growth->from.time_us).text);
	if (known(leak->pid))
		phrase_add(&text->detail, "PID %" PRId64 " went ", leak->pid);
	phrase_add(&text->detail, "from %s to %s %s in %s, until %s",
		   fmt_level(leak->kind, growth->from.level).text,
		   fmt_level(leak->kind, growth->to.level).text,
		   orphans ? "processes" : words[leak->kind].of_what,
		   fmt_duration(growth->to.time_us - growth->from.time_us).text,
		   fmt_time(coverage, growth->to.time_us).text);
	if (*leak->child && !orphans)
		phrase_add(&text->detail, "; the youngest is %s", leak->child);
	if (words[leak->kind].advice)
		phrase_add(&text->detail, "; %s", words[leak->kind].advice);
}

static void add_trace(struct phrase *line, const struct leak_trace_rows *trace)
{
	if (!trace->stack) {
		phrase_add(line, "traced, but %s",
			   fmt_trace_result(trace->result, trace->pid).text);
		return;
	}
	phrase_add(line, "%s in %s", trace->result == TRACE_KEPT ? "taken" : "first touched",
		   fmt_stack(trace->stack, false).text);
	if (known(trace->percent))
		phrase_add(line, ": %" PRId64 "%% of the growth", trace->percent);
	if (trace->sites > 1)
		phrase_add(line, "; and in %s", fmt_counted(trace->sites - 1, "other place").text);
}

void fmt_leak_lines(struct site_lines *lines, const struct leak *leak)
{
	int64_t left_us = leak_time_to_limit_us(leak);

	if (leak->trace)
		add_trace(site_lines_add(lines), leak->trace);
	if (known(left_us))
		phrase_add(site_lines_add(lines), "at this rate, %s in %s",
			   leak->room.is_cgroups ? "it reaches its cgroup's limit"
						 : "the machine's memory runs out",
			   fmt_duration(left_us).text);
}

struct phrase fmt_leak_command(const struct leak *leak)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "sudo gossip-bpf leak %" PRId64, leak->pid);
	return phrase;
}

void add_leak_command(struct site_lines *lines, const struct finding *finding)
{
	if (finding->kind == FINDING_LEAK && !finding_leak_stack(finding))
		phrase_add(site_lines_add(lines), "to find the call while it runs: %s",
			   fmt_leak_command(finding->leak).text);
}

void leak_json(struct json *json, const struct leak *leak)
{
	const struct leak_trace_rows *trace = leak->trace;
	bool is_own = leak_is_of_process_memory(leak->kind);
	const struct growth *growth = &leak->growth;

	if (!is_own) {
		json_text(json, "kind", leak_types[leak->kind].name);
		json_text(json, "child", *leak->child ? leak->child : NULL);
	}
	json_text(json, "memory", leak_types[leak->kind].memory);
	json_integer(json, "pid", leak->pid);
	json_fixed(json, is_own ? "kb_per_second" : "per_second",
		   llround(growth->per_second * 1000), 3);
	json_integer(json, is_own ? "from_kb" : "from", growth->from.level);
	json_integer(json, is_own ? "to_kb" : "to", growth->to.level);
	json_fixed(json, "seconds", growth->to.time_us - growth->from.time_us, 6);
	json_integer(json, "runs", leak->lives);
	json_bool(json, "may_be_warm_up", leak->may_be_warm_up);
	json_fixed(json, "seconds_to_limit", leak_time_to_limit_us(leak), 6);
	json_text(json, "limit",
		  !known(leak_time_to_limit_us(leak)) ? NULL
		  : leak->room.is_cgroups	      ? "cgroup"
						      : "machine");
	if (!is_own)
		return;
	json_text(json, "trace_result", trace ? trace_result_names[trace->result] : NULL);
	json_integer(json, "explained_percent", trace ? trace->percent : UNKNOWN);
	stack_json(json, trace ? trace->stack : NULL, trace ? trace->build_ids : NULL);
}
