// SPDX-License-Identifier: MIT
#include <math.h>

#include "commands/report/machine.h"
#include "commands/report/overview.h"
#include "commands/report/print.h"
#include "commands/report/threads.h"
#include "text/crash_sites.h"
#include "text/downtime.h"
#include "text/kernel.h"
#include "text/leaks.h"
#include "text/limits.h"
#include "text/resources.h"
#include "text/threads.h"

#define DEATHS (BIT(FINDING_FAILURE) | BIT(FINDING_LOOP) | BIT(FINDING_OOM) | BIT(FINDING_CRASH))

const char *const finding_json_keys[FINDING_KINDS] = {
	[FINDING_KERNEL] = "kernel_errors",
	[FINDING_FAILURE] = "failures",
	[FINDING_DEADLOCK] = "deadlocks",
	[FINDING_HUNG] = "hung",
	[FINDING_TIMED_OUT] = "timed_out",
	[FINDING_LOOP] = "crash_loops",
	[FINDING_OOM] = "crashes",
	[FINDING_CRASH] = "crashes",
	[FINDING_LIMIT] = "limits",
	[FINDING_LEAK] = "leaks",
	[FINDING_OTHER_LEAK] = "other_leaks",
	[FINDING_LEFTOVER] = "leftovers",
	[FINDING_HOT] = "hot_threads",
	[FINDING_OUTSIDE] = "outside",
};

void sentences_json(struct json *json, const char *key, struct phrase sentences)
{
	json_open(json, key, '[');
	for (char *rest = sentences.text; rest && *rest;)
		json_text(json, NULL, strsep(&rest, "\n"));
	json_close(json, ']');
}

static void write_time(struct json *json, const char *key, const struct report *report,
		       int64_t time_us)
{
	json_fixed(json, key, wall_clock_us(&report_coverage(report)->source->clock, time_us), 6);
}

static void write_total(struct json *json, const struct group *group, enum measure_id id)
{
	json_measure(json, fmt_total_key(id).text, id, group->total[id]);
}

static void write_identity(struct json *json, const struct identity *identity)
{
	json_text(json, "comm", identity->comm);
	json_text(json, "program", identity_name(identity));
	json_text(json, "program_folder", identity->folder);
	json_text(json, "service", identity->service);
}

static void write_coverage(struct json *json, const struct report *report)
{
	const struct coverage *coverage = report_coverage(report);
	struct phrase filter = overview_filter(report);

	json_integer(json, "samples", coverage->samples);
	json_integer(json, "exits", report_exits(report, coverage->exits));
	json_integer(json, "lost", coverage_lost(coverage));
	json_integer(json, "missing_stacks",
		     coverage_any(coverage) & HAS_STACKS ? coverage->missing_stacks : UNKNOWN);
	json_integer(json, "gaps", coverage_pace(coverage).gaps);
	write_time(json, "start_time", report, coverage->first_us);
	json_fixed(json, "seconds", coverage->recorded_us, 6);
	json_open(json, "hosts", '[');
	if (*coverage->source->host)
		json_text(json, NULL, coverage->source->host);
	json_close(json, ']');
	json_text(json, "kernel", *coverage->kernel ? coverage->kernel : NULL);
	json_bool(json, "whole_kernel_log", !(MISSING_KERNEL_ERRORS & report->problems));
	if (*filter.text)
		json_text(json, "filter", filter.text);
	estimated_json(json, &report->findings.estimated);
	sentences_json(json, "caveats", overview_caveats(report));
}

static void write_ending(struct json *json, int64_t count, const struct exit_reason *reason)
{
	json_open(json, NULL, '{');
	json_integer(json, "count", count);
	exit_reason_json(json, reason);
	json_close(json, '}');
}

static void write_endings(struct json *json, const struct streak *streak)
{
	int64_t others = streak->lives;

	json_open(json, "endings", '[');
	for (size_t i = 0; i < streak->ending_count; i++) {
		write_ending(json, streak->endings[i].count, &streak->endings[i].exit_reason);
		others -= streak->endings[i].count;
	}
	if (others)
		write_ending(json, others, &NO_EXIT_REASON);
	json_close(json, ']');
}

static void write_sites(struct json *json, const struct streak *streak)
{
	crash_details_json(json, streak->site_count ? &streak->sites->details
						    : &(struct crash_details){ 0 });
	json_open(json, "places", '[');
	for (size_t i = 0; i < streak->site_count && streak->sites[i].key; i++) {
		json_open(json, NULL, '{');
		json_integer(json, "count", streak->sites[i].count);
		crash_details_json(json, &streak->sites[i].details);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_loop(struct json *json, const struct report *report,
		       const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	const struct ancestor *restarter = &streak->restarter;

	json_text(json, "kind", loop->kind == LOOP_CRASH ? "crash" : "failing");
	json_integer(json, "exits", streak->lives);
	json_text(json, "parent_comm", *loop->parent_comm ? loop->parent_comm : NULL);
	json_text(json, "restarter_comm", restarter->pid ? restarter->comm : NULL);
	json_integer(json, "restarter_pid", restarter->pid ? restarter->pid : UNKNOWN);
	exit_reason_json(json, &streak->endings->exit_reason);
	write_endings(json, streak);
	write_time(json, "last_time", report, streak->last_death_us);
	json_bool(json, "still_going", loop->still_going);
	json_fixed(json, "period_seconds", streak_period_us(streak), 6);
	json_fixed(json, "lifetime_seconds", streak->lifetime_us / streak->lives, 6);
	json_fixed(json, "cpu_seconds", streak->cpu_ns, 9);
	write_sites(json, streak);
}

static void write_failure(struct json *json, const struct report *report,
			  const struct failure *failure)
{
	json_integer(json, "pid", failure->pid);
	write_time(json, "start_time", report, failure->start_us);
	write_time(json, "time", report, failure->death_us);
	json_fixed(json, "lifetime_seconds", failure->death_us - failure->start_us, 6);
	json_integer(json, "failed_restarts", failure->restarts);
	exit_reason_json(json, &failure->exit_reason);
	crash_details_json(json, &failure->site.details);
}

static void write_crashes(struct json *json, const struct report *report,
			  const struct crash_group *group)
{
	json_integer(json, "count", group->count);
	exit_reason_json(json, group->assorted ? &NO_EXIT_REASON : &group->exit_reason);
	json_integer(json, "last_pid", group->pid);
	write_time(json, "last_time", report, group->time_us);
	crash_details_json(json, &group->site.details);
}

static void write_survivor(struct json *json, const struct report *report,
			   const struct finding *finding)
{
	json_integer(json, "pid", finding->survivor->key.pid);
	write_time(json, "start_time", report, finding->survivor->key.start_us);
	if (finding->kind == FINDING_LEFTOVER)
		return;
	kernel_stack_json(json, finding->survivor->kernel_stack);
	crash_details_json(json, &finding->survivor->site.details);
	thread_stacks_json(json, &finding->survivor->threads);
}

void finding_json(struct json *json, const struct report *report, const struct finding *finding)
{
	bool nobody =
		((finding->kind == FINDING_KERNEL || finding->kind == FINDING_LIMIT) &&
		 !*identity_name(&finding->identity)) ||
		(finding->kind == FINDING_OTHER_LEAK && leak_is_of_machine(finding->leak->kind));

	write_identity(json, nobody ? &(struct identity){ 0 } : &finding->identity);
	switch (finding->kind) {
	case FINDING_FAILURE:
		write_failure(json, report, finding->failure);
		break;
	case FINDING_KERNEL:
	case FINDING_OUTSIDE:
		kernel_error_json(json, finding->kernel);
		write_time(json, "last_time", report, finding->kernel->time_us);
		break;
	case FINDING_DEADLOCK:
		deadlock_json(json, finding->deadlock);
		write_time(json, "last_time", report, finding->deadlock->time_us);
		break;
	case FINDING_HOT:
		hot_thread_json(json, finding->hot);
		write_time(json, "last_time", report, finding->hot->time_us);
		break;
	case FINDING_HUNG:
		hang_json(json, finding->hang);
		write_time(json, "last_time", report, finding->hang->time_us);
		break;
	case FINDING_TIMED_OUT:
	case FINDING_LEFTOVER:
		write_survivor(json, report, finding);
		break;
	case FINDING_LOOP:
		write_loop(json, report, finding->loop);
		break;
	case FINDING_LIMIT:
		limit_json(json, report_coverage(report), finding);
		break;
	case FINDING_LEAK:
	case FINDING_OTHER_LEAK:
		leak_json(json, finding->leak);
		break;
	default:
		write_crashes(json, report, finding->crashes);
	}
	if (BIT(finding->kind) & DEATHS)
		limit_behind_json(json, finding->behind);
	chain_json(json, finding_chain(finding));
}

/* Unlike the text, the JSON's "crashes" also lists the crashes that are part of a loop. */
bool finding_is_in_json(const struct finding *finding)
{
	if (finding->kind == FINDING_KERNEL)
		return kernel_error_is_fault(finding->kernel);
	return finding->kind != FINDING_HUNG || !finding->unlisted;
}

static void write_findings(struct json *json, const struct report *report)
{
	for (enum finding_kind kind = FINDING_KERNEL; kind < FINDING_KINDS; kind++) {
		if (kind != FINDING_CRASH)
			json_open(json, finding_json_keys[kind], '[');
		for_each_finding (finding, &report->findings, BIT(kind)) {
			if (!finding_is_in_json(finding))
				continue;
			json_open(json, NULL, '{');
			finding_json(json, report, finding);
			json_close(json, '}');
		}
		/* The crashes follow in the same list. */
		if (kind != FINDING_OOM)
			json_close(json, ']');
	}
}

static void write_program(struct json *json, const struct report *report,
			  const struct program *program, bool named)
{
	const struct group *group = &program->group;

	json_open(json, NULL, '{');
	if (named)
		json_text(json, "name", program_name(program).text);
	json_text(json, "comm", program->comm);
	json_integer(json, "processes", group->processes);
	json_integer(json, "exits", report ? report_exits(report, group->exits) : group->exits);
	json_integer(json, "crashes", report ? report_crashes(report, group) : group->crashes);
	for_each_measure (id)
		if (measures[id].shown & IN_REPORT)
			write_total(json, group, id);
	json_close(json, '}');
}

void totals_json(struct json *json, const char *key, const struct report *report,
		 const struct totals *totals, int64_t top)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < MIN(known(top) ? (size_t)top : SIZE_MAX, totals->count); i++)
		write_program(json, report, totals->programs[i], strcmp(key, "groups") == 0);
	json_close(json, ']');
}

void report_json(const struct report *report, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	write_coverage(&json, report);
	for_each_measure (id)
		if ((measures[id].shown & IN_REPORT) && measure_is_counter(id))
			write_total(&json, &report->totals->groups.all, id);
	write_total(&json, &report->totals->groups.all, MEASURE_PSS);
	write_time(&json, "peak_pss_time", report, report->peak_pss_us);
	write_findings(&json, report);
	downtime_json(&json, report_coverage(report), &report->findings.downtime);
	machine_json(&json, report);
	resources_json(&json, &report->resources);
	totals_json(&json, "programs", report, &report->by[BY_COMM], top);
	threads_json(&json, "threads", report, top);
	if (report->by_thread)
		threads_json(&json, "groups", report, top);
	else
		totals_json(&json, "groups", report, report->totals, top);
	json_close(&json, '}');
}
