// SPDX-License-Identifier: MIT
#include "commands/export/trace.h"

#include <search.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/private.h"
#include "commands/export/trace_counters.h"
#include "commands/export/warnings.h"
#include "model/message.h"
#include "pipeline/feed.h"
#include "pipeline/groupings.h"
#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/findings.h"

struct lane {
	int64_t free_us;
	size_t number;
};

static int compare_lanes(const void *a, const void *b)
{
	const struct lane *first = a, *second = b;
	int order = descending(second->free_us, first->free_us);

	return order ? order : descending((int64_t)first->number, (int64_t)second->number);
}

struct lane_search {
	int64_t before_us;
	struct lane *found;
};

/* Never finds a match, but on its way down tfind() passes the nearest lane on either side. */
static int note_nearest(const void *key, const void *node)
{
	struct lane_search *search = (struct lane_search *)key;
	struct lane *lane = (struct lane *)node;

	if (lane->free_us >= search->before_us)
		return -1;
	search->found = lane;
	return 1;
}

size_t lanes_take(struct lanes *lanes, int64_t from_us, int64_t to_us)
{
	struct lane_search search = { .before_us = from_us };
	struct lane *lane;

	tfind(&search, &lanes->tree, note_nearest);
	lane = search.found;
	if (lane) {
		tdelete(lane, &lanes->tree, compare_lanes);
	} else {
		lane = xcalloc(1, sizeof(*lane));
		lane->number = lanes->count++;
	}
	lane->free_us = to_us;
	if (!tsearch(lane, &lanes->tree, compare_lanes))
		out_of_memory();
	return lane->number;
}

void lanes_free(struct lanes *lanes)
{
	tdestroy(lanes->tree, free);
}

/* One process, as of its latest row. */
struct slice {
	char *comm;
	char *program;
	char *service;
	char *parent_comm;
	int64_t pid;
	int64_t ppid;
	int64_t from_us;
	int64_t to_us;
	int64_t total[PROCESS_MEASURES];
	bool written;
};

struct trace {
	struct trace_output out;
	const struct filter *filter;
	struct feed feed;
	struct group_table programs;
	struct resources resources;
	struct limit_watch limits;
	struct lanes ended;
	struct lanes running;
	struct trace_counters counters;
	bool private;
};

/* Returns a lane number that is unique across the sections. */
static int64_t take_lane(struct trace *trace, enum section section, int64_t from_us, int64_t to_us)
{
	struct lanes *lanes = section == SECTION_ENDED ? &trace->ended : &trace->running;
	size_t before = lanes->count;
	int64_t number = (int64_t)lanes_take(lanes, from_us, to_us) +
			 (section == SECTION_ENDED ? 1000001 : 5000001);

	if (lanes->count > before)
		trace_name_track(&trace->out, section, number, "lane");
	return number;
}

static void put_number(struct json *json, const char *key, int64_t value)
{
	if (known(value))
		json_integer(json, key, value);
}

static void put_text(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
}

static void put_message(struct json *json, const char *last_words)
{
	const struct message message = message_of(last_words);
	char *lines = message_text(&message);

	put_text(json, "message", lines);
	free(lines);
}

static void write_args(struct json *json, const struct slice *slice, const struct row *exit)
{
	json_open(json, "args", '{');
	put_number(json, "pid", slice->pid);
	put_number(json, "ppid", slice->ppid);
	put_text(json, "program", slice->program);
	put_text(json, "service", slice->service);
	put_text(json, "parent", slice->parent_comm);
	for_each_measure (id)
		if ((measures[id].shown & IN_TRACE) && known(slice->total[id]))
			json_measure(json, fmt_total_key(id).text, id, slice->total[id]);
	if (!exit)
		return;
	put_text(json, "cause", known(exit->cause) ? cause_names[exit->cause] : NULL);
	put_number(json, "exit_code", exit->exit_code);
	put_text(json, "signal", known(exit->signal) ? signal_name(exit->signal) : NULL);
	put_text(json, "handled_signal",
		 known(exit->handled_signal) ? signal_name(exit->handled_signal) : NULL);
	put_text(json, "killer", exit->killer_comm);
	put_text(json, "fault_site", exit->fault_site);
	put_text(json, "cmdline", exit->cmdline);
	put_text(json, "in",
		 exit->stack ? fmt_stack(exit->stack, exit->stack_overflow > 0).text : NULL);
	put_text(json, "stack", exit->stack);
	put_text(json, "build_ids", exit->build_ids);
	if (exit->last_words)
		put_message(json, exit->last_words);
	put_text(json, "stderr", exit->last_words);
}

/* `exit` is NULL for a process that was not seen to end. */
static void write_slice(struct trace *trace, struct slice *slice, const struct row *exit)
{
	enum section section = exit ? SECTION_ENDED : SECTION_RUNNING;
	int64_t from_us = MAX(slice->from_us, trace->feed.coverage.first_us);
	int64_t to_us = MAX(slice->to_us, from_us + 1);
	int64_t lane = take_lane(trace, section, from_us, to_us);
	struct exit_reason reason;
	struct phrase name = { "" };

	slice->written = true;
	trace_open_event(&trace->out, "X", slice->comm, section, lane, from_us);
	json_text(&trace->out.json, "cat", "process");
	json_integer(&trace->out.json, "dur", to_us - from_us);
	write_args(&trace->out.json, slice, exit);
	trace_close_event(&trace->out);
	if (!exit || !row_is_crash(exit))
		return;
	exit_reason_from_row(&reason, exit);
	phrase_add(&name, "%.256s: %s", slice->comm, fmt_exit_reason(&reason).text);
	trace_open_event(&trace->out, "i", name.text, section, lane, to_us);
	json_text(&trace->out.json, "cat", "crash");
	json_text(&trace->out.json, "s", "p");
	write_args(&trace->out.json, slice, exit);
	trace_close_event(&trace->out);
}

static void release_slice(void *context, void *data)
{
	struct slice *slice = data;

	if (!slice->written)
		write_slice(context, slice, NULL);
	free(slice->comm);
	free(slice->program);
	free(slice->service);
	free(slice->parent_comm);
	free(slice);
}

static struct slice *slice_new(const struct row *row, const struct delta *delta)
{
	struct slice *slice = xcalloc(1, sizeof(*slice));

	measures_clear(slice->total);
	if (!delta->first) /* the process had an earlier slice, then no rows for a while */
		slice->from_us = delta->since_us;
	else if (known(row->start_us))
		slice->from_us = row->start_us;
	else /* no Start_Time: the process lived at least as long as its CPU time */
		slice->from_us = row->time_us - MAX(delta->amount[MEASURE_CPU], 0) / NS_PER_US;
	return slice;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct trace *trace = context;
	struct slice *slice;

	if (!filter_accepts(trace->filter, row))
		return;
	*data = slice = *data ? *data : slice_new(row, delta);
	group_table_add(&trace->programs, row, delta);
	keep_text(&slice->comm, row->comm);
	keep_text(&slice->program, row->program);
	keep_text(&slice->service, row->derived.service);
	keep_text(&slice->parent_comm, row->parent_comm);
	slice->pid = row->pid;
	slice->ppid = row->ppid;
	slice->to_us = row->time_us;
	for_each_measure (id)
		slice->total[id] = measure_is_counter(id)
					   ? add_known(slice->total[id], delta->amount[id])
					   : MAX(slice->total[id], delta->peak[id]);
	if (row->kind == ROW_EXIT)
		write_slice(trace, slice, row);
}

/* Checked at each row, since format 1 does not say beforehand that it has arguments. */
static int protect_secrets(struct trace *trace, const struct row *row)
{
	int err;

	if (!(row->cmdline || row->last_words) || trace->private)
		return 0;
	trace->private = true;
	err = file_make_private(fileno(trace->out.json.out));
	return err ? log_errno(-err, "cannot make the trace private, though it can hold secrets")
		   : 0;
}

/* A global instant event, which a viewer draws as a line across all tracks. */
static void write_kernel_report(struct trace *trace, const struct row *row)
{
	struct json *json = &trace->out.json;

	trace_open_event(&trace->out, "i", row->message ?: row_kind_names[row->kind],
			 SECTION_COUNTERS, 0, row->time_us);
	json_text(json, "cat", row_kind_names[row->kind]);
	json_text(json, "s", "g");
	json_open(json, "args", '{');
	put_text(json, "comm", *row->comm ? row->comm : NULL);
	put_number(json, "tid", row->pid);
	put_number(json, "pid", row->tgid);
	trace_close_event(&trace->out);
}

static int add_row(void *context, const struct row *row)
{
	struct trace *trace = context;

	if (row_is_notice(row))
		write_kernel_report(trace, row);
	return protect_secrets(trace, row);
}

static void begin_sample(void *context, bool new_run)
{
	struct trace *trace = context;

	group_table_begin_sample(&trace->programs);
	resources_begin_sample(&trace->resources, new_run);
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	struct trace *trace = context;
	struct resource *resource = resources_add(&trace->resources, row, delta);

	if (resource)
		trace_counters_add_resource(&trace->out, resource);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct trace *trace = context;

	group_table_end_sample(&trace->programs);
	trace_counters_add_programs(&trace->counters, &trace->programs);
	return 0;
}

static void write_other_data(struct json *json, const struct coverage *coverage,
			     const struct filter *shown)
{
	struct phrase filter = fmt_filter_kinds(coverage_any(coverage) | filter_kinds(shown));

	json_open(json, "otherData", '{');
	json_fixed(json, "start_time", wall_clock_us(&coverage->source->clock, coverage->first_us),
		   6);
	json_text(json, "kernel", *coverage->kernel ? coverage->kernel : NULL);
	json_integer(json, "lost", coverage_lost(coverage));
	put_text(json, "filter", *filter.text ? filter.text : NULL);
	json_close(json, '}');
}

int trace_write(struct source *source, const struct filter *filter, FILE *out)
{
	struct trace trace = {
		.out = { { .out = out, .lines_to_depth = 2 }, &trace.feed.coverage },
		.filter = filter,
	};
	int err;

	group_table_init(&trace.programs, group_by_comm, sizeof(struct group));
	trace_counters_init(&trace.counters, &trace.out);
	resources_init(&trace.resources);
	feed_init(&trace.feed, source);
	feed_add_sink(&trace.feed, (struct sink){ .context = &trace,
						  .begin_sample = begin_sample,
						  .add_row = add_row,
						  .add_delta = add_delta,
						  .add_resource = add_resource,
						  .release = release_slice,
						  .end_sample = end_sample });
	limit_watch_attach(&trace.limits, &trace.feed, filter);
	json_open(&trace.out.json, NULL, '{');
	json_open(&trace.out.json, "traceEvents", '[');
	trace_name_track(&trace.out, SECTION_COUNTERS, 0, "CPU and memory");
	trace_name_track(&trace.out, SECTION_ENDED, 0, "Ended");
	trace_name_track(&trace.out, SECTION_RUNNING, 0, "Not seen to end");
	err = feed_run(&trace.feed);
	limits_finish(&trace.limits.limits);
	trace_limits(&trace.out, &trace.limits.limits);
	json_close(&trace.out.json, ']');
	write_other_data(&trace.out.json, &trace.feed.coverage, filter);
	json_close(&trace.out.json, '}');
	if (!err)
		warn_of_problems(&trace.feed.coverage, NULL);
	group_table_clear(&trace.programs);
	resources_free(&trace.resources);
	limit_watch_free(&trace.limits);
	lanes_free(&trace.ended);
	lanes_free(&trace.running);
	return err;
}
