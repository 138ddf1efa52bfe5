// SPDX-License-Identifier: MIT
#include <math.h>

#include "analysis/findings.h"
#include "view/json.h"
#include "view/report.h"

static void write_cpu(struct json *json, struct cpu_use cpu)
{
	json_fixed(json, "cpu_seconds", cpu.total_ns, 9);
	json_fixed(json, "user_seconds", cpu.user_ns, 9);
	json_fixed(json, "system_seconds", cpu.system_ns, 9);
}

static void write_exit_reason(struct json *json, const struct exit_reason *exit_reason)
{
	json_text(json, "cause",
		  known(exit_reason->cause) ? cause_names[exit_reason->cause] : NULL);
	json_text(json, "signal",
		  known(exit_reason->signal) ? signal_name(exit_reason->signal) : NULL);
	json_integer(json, "exit_code", exit_reason->exit_code);
	json_text(json, "fault_site", *exit_reason->site ? exit_reason->site : NULL);
	json_text(json, "killer_comm", *exit_reason->killer ? exit_reason->killer : NULL);
}

static void write_coverage(struct json *json, const struct digest *digest)
{
	const struct coverage *coverage = &digest->coverage;
	struct phrase caveats = findings_caveats(digest);
	struct pace pace = coverage_pace(coverage);

	json_integer(json, "samples", coverage->samples);
	json_integer(json, "exits", digest_saw_exits(digest) ? coverage->exits : UNKNOWN);
	json_integer(json, "lost", coverage->lost);
	json_integer(json, "gaps", pace.gaps);
	json_fixed(json, "start_time", coverage->first_us, 6);
	json_fixed(json, "seconds", coverage->recorded_us, 6);
	json_text(json, "kernel", *coverage->kernel ? coverage->kernel : NULL);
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

static void write_crashes(struct json *json, const struct program *program)
{
	static const struct exit_reason assorted = { UNKNOWN, UNKNOWN, UNKNOWN, "", "" };

	for (size_t i = 0; i < program->crash_group_count; i++) {
		const struct crash_group *group = &program->crash_groups[i];

		json_open(json, NULL, '{');
		json_text(json, "comm", program->comm);
		json_integer(json, "count", group->count);
		write_exit_reason(json, group->assorted ? &assorted : &group->exit_reason);
		json_integer(json, "last_pid", group->pid);
		json_fixed(json, "last_time", group->time_us, 6);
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

static void write_program(struct json *json, const struct digest *digest,
			  const struct program *program)
{
	json_open(json, NULL, '{');
	json_text(json, "comm", program->comm);
	json_integer(json, "processes", program->processes);
	json_integer(json, "exits", digest_saw_exits(digest) ? program->exits : UNKNOWN);
	json_integer(json, "crashes", digest_crash_count(digest, program));
	write_cpu(json, program->cpu);
	json_integer(json, "peak_rss_kb", program->peak.rss);
	json_integer(json, "peak_pss_kb", program->peak.pss);
	json_integer(json, "peak_uss_kb", program->peak.uss);
	json_close(json, '}');
}

void report_json(const struct digest *digest, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };
	size_t programs =
		known(top) ? MIN((size_t)top, digest->program_count) : digest->program_count;

	json_open(&json, NULL, '{');
	write_coverage(&json, digest);
	write_cpu(&json, digest->cpu);
	json_integer(&json, "peak_pss_kb", digest->peak_pss_kb);
	json_fixed(&json, "peak_pss_time", digest->peak_pss_us, 6);
	json_open(&json, "crash_loops", '[');
	for (size_t i = 0; i < digest->crash_loop_count; i++)
		write_loop(&json, &digest->crash_loops[i]);
	json_close(&json, ']');
	json_open(&json, "crashes", '[');
	for (size_t i = 0; i < digest->program_count; i++)
		write_crashes(&json, digest->programs[i]);
	json_close(&json, ']');
	json_open(&json, "leaks", '[');
	for (size_t i = 0; i < digest->leak_count; i++)
		write_leak(&json, &digest->leaks[i]);
	json_close(&json, ']');
	json_open(&json, "programs", '[');
	for (size_t i = 0; i < programs; i++)
		write_program(&json, digest, digest->programs[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}
