// SPDX-License-Identifier: MIT
#include "view/metrics.h"

#include "base/number.h"
#include "base/text.h"

struct family {
	const char *name;
	const char *help;
	int decimals;
};

static void print_heading(const struct family *family, FILE *out)
{
	fprintf(out, "# HELP gossip_%s %s\n# TYPE gossip_%s %s\n", family->name, family->help,
		family->name, strstr(family->name, "_total") ? "counter" : "gauge");
}

/* What was not measured has no series. */
static void print_series(const struct family *family, const char *comm, const char *cause,
			 int64_t value, FILE *out)
{
	char label[TEXT_ESCAPED_BYTES(METRICS_NAME_BYTES)], digits[NUMBER_BYTES];

	if (!known(value))
		return;
	fprintf(out, "gossip_%s", family->name);
	if (comm) {
		text_escape(label, comm, ESCAPE_NAME);
		fputs("{comm=\"", out);
		for (const char *at = label; *at; at++) {
			if (*at == '"' || *at == '\\')
				putc_unlocked('\\', out);
			putc_unlocked(*at, out);
		}
		fprintf(out, "%s%s\"}", cause ? "\",cause=\"" : "", cause ? cause : "");
	}
	*number_write(digits, value, family->decimals) = '\0';
	fprintf(out, " %s\n", digits);
}

static int64_t bytes(int64_t kb)
{
	return known(kb) ? MIN(kb, INT64_MAX / 1024) * 1024 : UNKNOWN;
}

static uint64_t measured(const struct metrics *metrics)
{
	return metrics->summary->coverage->source->sample.measured;
}

static void print_measure(const struct metrics *metrics, enum measure_id id, FILE *out)
{
	const struct measure *measure = &measures[id];
	const struct family family = { measure->metric, measure->help,
				       measure->unit == UNIT_NS ? 9 : 0 };

	print_heading(&family, out);
	if (measure->needs & ~measured(metrics))
		return;
	for (const struct group *group = metrics->groups.groups; group; group = group->hh.next) {
		int64_t value = measure_is_counter(id) ? group->total[id]
				: group->live	       ? group->now[id]
						       : 0;

		print_series(&family, group->key.name, NULL,
			     measure->unit == UNIT_KB ? bytes(value) : value, out);
	}
}

static void print_measures(const struct metrics *metrics, enum measure_kind kind, FILE *out)
{
	for_each_measure (id)
		if (measures[id].metric && measures[id].kind == kind)
			print_measure(metrics, id, out);
}

/* `offset` is that of an int64_t in struct metrics_group. */
static void print_count(const struct metrics *metrics, const char *name, const char *help,
			size_t offset, FILE *out)
{
	const struct family family = { name, help, 0 };

	print_heading(&family, out);
	for (const struct group *group = metrics->groups.groups; group; group = group->hh.next)
		print_series(&family, group->key.name, NULL,
			     *(const int64_t *)((const char *)group + offset), out);
}

static void print_exits(const struct metrics *metrics, FILE *out)
{
	static const struct family family = { "exits_total", "Processes that ended, by cause.", 0 };

	print_heading(&family, out);
	for (const struct group *group = metrics->groups.groups; group; group = group->hh.next) {
		const struct metrics_group *program = (const struct metrics_group *)group;

		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			print_series(&family, group->key.name, cause_names[cause],
				     program->exits_by_cause[cause], out);
		if (program->exits_unexplained)
			print_series(&family, group->key.name, "unknown",
				     program->exits_unexplained, out);
	}
}

static void print_recorder(const struct summary *summary, FILE *out)
{
	const struct source *source = summary->coverage->source;
	const struct recorder_cost *cost = &summary->cost;
	const struct {
		struct family family;
		int64_t value;
	} own[] = {
		{ { "lost_exits_total", "Exits that could not be recorded.", 0 },
		  summary_lost(summary) },
		{ { "skipped_hooks_total",
		    "Hook runs that the kernel skipped, at no cost of a row.", 0 },
		  summary->skipped_hooks },
		{ { "samples_total", "Samples taken.", 0 },
		  summary->samples + summary->extra_samples },
		{ { "last_sample_timestamp_seconds", "When the latest was taken.", 6 },
		  wall_clock_us(&source->clock, source->sample.time_us) },
		{ { "recorder_cpu_seconds_total", "The recorder's own CPU time.", 9 },
		  cost->startup_cpu_ns + cost->sampling_cpu_ns },
		{ { "recorder_memory_bytes", "Its anonymous memory.", 0 }, bytes(cost->own_kb) },
		{ { "recorder_kernel_memory_bytes", "An estimate of its maps and open files.", 0 },
		  bytes(cost->kernel_kb) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (known(own[i].value))
			print_heading(&own[i].family, out);
		print_series(&own[i].family, NULL, NULL, own[i].value, out);
	}
}

void metrics_print(const struct metrics *metrics, FILE *out)
{
	print_measures(metrics, MEASURE_COUNTER, out);
	print_count(metrics, "processes", "Live processes.",
		    offsetof(struct metrics_group, group.live), out);
	print_measures(metrics, MEASURE_GAUGE, out);
	if (measured(metrics) & HAS_EXITS)
		print_exits(metrics, out);
	if (measured(metrics) & HAS_CAUSES) {
		print_count(metrics, "crashes_total", "Processes that crashed or were OOM-killed.",
			    offsetof(struct metrics_group, group.crashes), out);
		print_count(metrics, "crash_loop_runs_total",
			    "Runs that were part of a crash loop.",
			    offsetof(struct metrics_group, loop_runs), out);
	}
	print_recorder(metrics->summary, out);
}
