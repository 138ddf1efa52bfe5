// SPDX-License-Identifier: MIT
#include "commands/report/threads.h"

#include "text/fmt.h"
#include "text/markup.h"
#include "text/table.h"

#define DEFAULT_LINES 15
#define MAX_PAGE_LINES 200
#define NAME_BYTES 100

#define for_first_threads(thread, report, limit)                          \
	for (const struct thread_total *(thread) = (report)->threads.all, \
				       *end_ = nth(thread, limit);        \
	     (thread) != end_; (thread) = (thread)->hh.next)

/* NULL if there are not so many. */
static const struct thread_total *nth(const struct thread_total *thread, int64_t index)
{
	while (thread && index--)
		thread = thread->hh.next;
	return thread;
}

static struct phrase fmt_note(const struct report *report, int64_t shown)
{
	int64_t more = MAX((int64_t)HASH_COUNT(report->threads.all) - shown, 0) +
		       report->threads.forgotten;
	struct phrase phrase = { "" };

	if (!(coverage_any(report_coverage(report)) & HAS_THREADS))
		return (struct phrase){
			"This recording has no threads: that takes --backend bpf, and live rows."
		};
	if (more)
		phrase_add(&phrase, "And %s more. ", fmt_count(more).text);
	phrase_add(&phrase,
		   "A thread counts only in the samples in which it used %d%% of a CPU or more.",
		   BUSY_PERCENT);
	return phrase;
}

void threads_print(const struct report *report, int64_t top, FILE *out)
{
	int64_t limit = known(top) ? top : DEFAULT_LINES;
	struct table table = { .alignments = "llrrrr" };

	table_row(&table, "THREAD", "PROGRAM", "PID", "TID", "CPU", "WAIT");
	for_first_threads(thread, report, limit)
		table_row(&table, thread->name, thread->program, fmt_id(thread->pid).text,
			  fmt_id(thread->key.tid).text, fmt_cpu(thread->cpu_ns).text,
			  fmt_cpu(thread->wait_ns).text);
	table_print(&table, out);
	fprintf(out, "%s\n", fmt_note(report, limit).text);
}

void threads_html(const struct report *report, int64_t top, FILE *out)
{
	int64_t limit = known(top) ? MIN(top, MAX_PAGE_LINES) : DEFAULT_LINES;

	if (!report->threads.all && !report->by_thread)
		return;
	fputs("<h2>Busy threads</h2>\n<div class=\"scroll\" tabindex=\"0\"><table id=\"threads\"><thead><tr>"
	      "<th>Thread<th>Program<th>PID<th>TID<th>CPU<th>Wait<tbody>\n",
	      out);
	for_first_threads(thread, report, limit)
	{
		fputs("<tr><td>", out);
		markup_text(out, thread->name, NAME_BYTES);
		fputs("<td>", out);
		markup_text(out, thread->program, NAME_BYTES);
		fprintf(out, "<td>%s<td>%s<td>%s<td>%s\n", fmt_id(thread->pid).text,
			fmt_id(thread->key.tid).text, fmt_cpu(thread->cpu_ns).text,
			fmt_cpu(thread->wait_ns).text);
	}
	fprintf(out, "</table></div>\n<p class=\"note\">Of the whole recording. %s</p>\n",
		fmt_note(report, limit).text);
}

void threads_json(struct json *json, const char *key, const struct report *report, int64_t top)
{
	json_open(json, key, '[');
	for_first_threads(thread, report, known(top) ? top : INT64_MAX)
	{
		json_open(json, NULL, '{');
		json_text(json, "name", thread->name);
		json_text(json, "program", thread->program);
		json_integer(json, "pid", thread->pid);
		json_integer(json, "tid", thread->key.tid);
		json_measure(json, "cpu_seconds", MEASURE_CPU, thread->cpu_ns);
		json_measure(json, "wait_seconds", MEASURE_WAIT, thread->wait_ns);
		json_close(json, '}');
	}
	json_close(json, ']');
}
