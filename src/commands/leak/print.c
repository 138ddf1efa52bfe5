// SPDX-License-Identifier: MIT
#include "commands/leak/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "commands/living.h"
#include "text/leaks.h"
#include "text/table.h"

#define MOST_PERCENT 50

static struct word fmt_ns(int64_t ns)
{
	return fmt_duration(ns / NS_PER_US);
}

static void print_heading(const char *name, int64_t pid, const struct leak_trace *trace, FILE *out)
{
	fprintf(out, "%s (%" PRId64 ") ", fmt_name(name).text, pid);
	if (trace->growth_per_second)
		fprintf(out, "grew by %s/s", fmt_bytes(trace->growth_per_second).text);
	else
		fputs("did not grow", out);
	fprintf(out, " in %s%s.\n", fmt_ns(trace->looked_ns).text,
		trace->has_ended ? ", and then ended or called exec" : "");
}

static void print_site(const struct leak_trace *trace, const struct suspect *site, FILE *out)
{
	const struct word bytes = fmt_bytes(llround(site->bytes));

	fprintf(out, "\n%s", style(out, STYLE_BOLD));
	if (trace->result == TRACE_KEPT)
		fprintf(out, "%s in %s, taken in %s, and not freed %s later", bytes.text,
			fmt_counted(leak_trace_blocks_of(trace, site), "block").text,
			fmt_ns(trace->counted_ns).text, fmt_ns(trace->waited_ns).text);
	else
		fprintf(out, "About %s in %s", bytes.text, fmt_ns(trace->counted_ns).text);
	if (trace->growth_per_second)
		fprintf(out, ": %" PRId64 "%% of the growth", leak_trace_percent_of(trace, site));
	fprintf(out, "%s%s\n", trace->result == TRACE_KEPT ? "" : ", first touched in",
		style(out, STYLE_PLAIN));
	living_print_stack(site->stack, out);
}

static void print_advice(int64_t pid, const struct leak_trace *trace, FILE *out)
{
	bool is_rest = trace->sites.count ? trace->explained_percent < MOST_PERCENT
					  : trace->result != trace->own_heap;

	if (trace->own_heap != TRACE_NONE && is_rest)
		fprintf(out, "Objects in %s are not seen: use %s.\n",
			own_heap_name(trace->own_heap),
			fmt_own_heap_tool(trace->own_heap, pid).text);
	if (trace->result == TRACE_TOUCHED)
		fputs("This memory did not stay as blocks of malloc(). The code that first touches a page need not be the code that keeps it.\n",
		      out);
	if (trace->result == TRACE_TOUCHED && strstr(trace->sites.at->stack, " (python) "))
		fputs("Busy code, such as json's, often comes first. Python's tracemalloc can tell for certain.\n",
		      out);
	if (!known(trace->blocks_seen) && trace->own_heap == TRACE_NONE)
		fputs("No malloc() was found in it, as in a static program without symbols.\n",
		      out);
}

void leak_print_text(const char *name, int64_t pid, const struct leak_trace *trace, FILE *out)
{
	print_heading(name, pid, trace, out);
	for (size_t i = 0; i < trace->sites.count; i++)
		print_site(trace, &trace->sites.at[i], out);
	fputc('\n', out);
	if (!trace->sites.count)
		fprintf(out, "Nobody to name: %s.\n", fmt_trace_result(trace->result, pid).text);
	print_advice(pid, trace, out);
	if (known(trace->blocks_seen))
		fprintf(out, "Followed %s. ", fmt_counted(trace->blocks_seen, "block").text);
	fprintf(out, "The process lost about %s of CPU time.\n", fmt_cpu(trace->cost_ns).text);
}

static void write_seconds(struct json *json, const char *key, int64_t ns)
{
	json_fixed(json, key, known(ns) ? ns / NS_PER_US : UNKNOWN, 6);
}

void leak_print_json(const char *name, int64_t pid, const struct leak_trace *trace, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_integer(&json, "pid", pid);
	json_text(&json, "comm", name);
	json_text(&json, "result", trace_result_names[trace->result]);
	json_text(&json, "method",
		  trace->result == TRACE_TOUCHED ? "page-faults"
		  : known(trace->blocks_seen)	 ? "allocator"
						 : "counters");
	json_text(&json, "message",
		  trace->sites.count ? NULL : fmt_trace_result(trace->result, pid).text);
	write_seconds(&json, "seconds", trace->looked_ns);
	write_seconds(&json, "counted_seconds", trace->counted_ns);
	write_seconds(&json, "waited_seconds", trace->waited_ns);
	write_seconds(&json, "cost_seconds", trace->cost_ns);
	json_integer(&json, "blocks_seen", trace->blocks_seen);
	json_integer(&json, "growth_bytes_per_second", trace->growth_per_second);
	json_integer(&json, "explained_percent", trace->explained_percent);
	json_open(&json, "sites", '[');
	for (const struct suspect *site = trace->sites.at;
	     site < trace->sites.at + trace->sites.count; site++) {
		json_open(&json, NULL, '{');
		json_integer(&json, "bytes", llround(site->bytes));
		json_integer(&json, "blocks", leak_trace_blocks_of(trace, site));
		json_integer(&json, "explained_percent", leak_trace_percent_of(trace, site));
		stack_json(&json, site->stack, site->build_ids);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
