// SPDX-License-Identifier: MIT
#include <math.h>

#include "view/json.h"
#include "view/overview.h"
#include "view/report.h"

static void write_time(struct json *json, const char *key, const struct report *report,
		       int64_t time_us)
{
	json_fixed(json, key, wall_clock_us(&report_coverage(report)->source->clock, time_us), 6);
}

static void write_total(struct json *json, const struct group *group, enum measure_id id)
{
	json_measure(json, fmt_total_key(id).text, id, group->total[id]);
}

static void write_exit_reason(struct json *json, const struct exit_reason *reason)
{
	json_text(json, "cause", known(reason->cause) ? cause_names[reason->cause] : NULL);
	json_text(json, "signal", known(reason->signal) ? signal_name(reason->signal) : NULL);
	json_integer(json, "exit_code", reason->exit_code);
	json_text(json, "fault_site", *reason->site ? reason->site : NULL);
	json_text(json, "killer_comm", *reason->killer ? reason->killer : NULL);
}

static void write_coverage(struct json *json, const struct report *report)
{
	const struct coverage *coverage = report_coverage(report);
	struct phrase filter = overview_filter(report), caveats = overview_caveats(report);

	json_integer(json, "samples", coverage->samples);
	json_integer(json, "exits", report_exits(report, coverage->exits));
	json_integer(json, "lost", coverage_lost(coverage));
	json_integer(json, "gaps", coverage_pace(coverage).gaps);
	write_time(json, "start_time", report, coverage->first_us);
	json_fixed(json, "seconds", coverage->recorded_us, 6);
	json_text(json, "kernel", *coverage->kernel ? coverage->kernel : NULL);
	if (*filter.text)
		json_text(json, "filter", filter.text);
	json_open(json, "caveats", '[');
	for (char *rest = caveats.text; *rest;)
		json_text(json, NULL, strsep(&rest, "\n"));
	json_close(json, ']');
}

static void write_loop(struct json *json, const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	bool restarted = loop->restarter.pid > 0;

	json_open(json, NULL, '{');
	json_text(json, "comm", loop->comm);
	json_text(json, "kind", loop->kind == LOOP_CRASH ? "crash" : "failing");
	json_integer(json, "exits", streak->runs);
	json_text(json, "parent_comm", *loop->parent_comm ? loop->parent_comm : NULL);
	json_text(json, "restarter_comm", restarted ? loop->restarter.comm : NULL);
	json_integer(json, "restarter_pid", restarted ? loop->restarter.pid : UNKNOWN);
	write_exit_reason(json, &streak->exit_reason);
	json_fixed(json, "period_seconds", streak_period_us(streak), 6);
	json_fixed(json, "lifetime_seconds", streak->lifetime_us / streak->runs, 6);
	json_fixed(json, "cpu_seconds", streak->cpu_ns, 9);
	json_close(json, '}');
}

static void write_crashes(struct json *json, const struct report *report,
			  const struct program *program)
{
	static const struct exit_reason assorted = { UNKNOWN, UNKNOWN, UNKNOWN, "", "" };

	for (size_t i = 0; i < program->crash_group_count; i++) {
		const struct crash_group *group = &program->crash_groups[i];

		json_open(json, NULL, '{');
		json_text(json, "comm", program_name(program));
		json_integer(json, "count", group->count);
		write_exit_reason(json, group->assorted ? &assorted : &group->exit_reason);
		json_integer(json, "last_pid", group->pid);
		write_time(json, "last_time", report, group->time_us);
		json_close(json, '}');
	}
}

static void write_leak(struct json *json, const struct leak *leak)
{
	const struct growth *growth = &leak->growth;

	json_open(json, NULL, '{');
	json_integer(json, "pid", leak->pid);
	json_text(json, "comm", leak->comm);
	json_fixed(json, "kb_per_second", llround(growth->kb_per_second * 1000), 3);
	json_integer(json, "from_kb", growth->from.kb);
	json_integer(json, "to_kb", growth->to.kb);
	json_fixed(json, "seconds", growth->to.time_us - growth->from.time_us, 6);
	json_close(json, '}');
}

static void write_program(struct json *json, const struct report *report, const struct group *group)
{
	json_open(json, NULL, '{');
	json_text(json, "comm", group->key.name);
	json_integer(json, "processes", group->processes);
	json_integer(json, "exits", report_exits(report, group->exits));
	json_integer(json, "crashes", report_crashes(report, group));
	for_each_measure (id)
		if (measures[id].shown & IN_REPORT)
			write_total(json, group, id);
	json_close(json, '}');
}

void report_json(const struct report *report, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };
	size_t programs =
		known(top) ? MIN((size_t)top, report->program_count) : report->program_count;

	json_open(&json, NULL, '{');
	write_coverage(&json, report);
	for_each_measure (id)
		if ((measures[id].shown & IN_REPORT) && measure_is_counter(id))
			write_total(&json, &report->groups.all, id);
	write_total(&json, &report->groups.all, MEASURE_PSS);
	write_time(&json, "peak_pss_time", report, report->peak_pss_us);
	json_open(&json, "crash_loops", '[');
	for (size_t i = 0; i < report->loops.count; i++)
		write_loop(&json, &report->loops.at[i]);
	json_close(&json, ']');
	json_open(&json, "crashes", '[');
	for (size_t i = 0; i < report->program_count; i++)
		write_crashes(&json, report, report->programs[i]);
	json_close(&json, ']');
	json_open(&json, "leaks", '[');
	for (size_t i = 0; i < report->leaks.count; i++)
		write_leak(&json, &report->leaks.at[i]);
	json_close(&json, ']');
	json_open(&json, "programs", '[');
	for (size_t i = 0; i < programs; i++)
		write_program(&json, report, &report->programs[i]->group);
	json_close(&json, ']');
	json_close(&json, '}');
}
