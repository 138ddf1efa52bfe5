// SPDX-License-Identifier: MIT
#include "text/downtime.h"

#include <inttypes.h>

struct finding_text fmt_hole(const struct coverage *coverage, const struct hole *hole)
{
	const struct word from = fmt_time(coverage, hole->from_us);
	struct finding_text text = { { "" }, { "" } };

	if (!hole_is_between_runs(hole)) {
		phrase_add(&text.headline, "The recording breaks off at %s", from.text);
		phrase_add(
			&text.detail,
			"the machine went down or the recorder was killed, unless this is only a part or an early copy");
		return text;
	}
	if (hole->kind != HOLE_REBOOT)
		phrase_add(&text.headline, "The recorder was %s at %s",
			   hole->kind == HOLE_STOPPED ? "stopped" : "cut off", from.text);
	else if (hole->abrupt)
		phrase_add(&text.headline,
			   "The machine went down at %s without a clean shutdown, and rebooted",
			   from.text);
	else
		phrase_add(&text.headline, "The machine rebooted after the recorder %s at %s",
			   coverage_any(coverage) & HAS_TIMES ? "was stopped cleanly"
							      : "last wrote",
			   from.text);
	phrase_add(&text.detail, "nothing was recorded for %s, until %s",
		   fmt_duration(hole->to_us - hole->from_us).text,
		   fmt_time(coverage, hole->to_us).text);
	return text;
}

static void add_processes(struct site_lines *lines, const char *title,
			  const struct sighting *processes, size_t count)
{
	struct phrase *line = count ? site_lines_add(lines) : NULL;

	for (size_t i = 0; i < count; i++)
		phrase_add(line, "%s%s (%" PRId64 ")", i ? ", " : title, processes[i].name,
			   processes[i].pid);
}

void fmt_last_moments(struct site_lines *lines, const struct coverage *coverage,
		      const struct hole *hole)
{
	const struct last_moments *last = &hole->last;

	if (!hole->abrupt)
		return;
	for (size_t i = 0; i < last->report_count; i++)
		phrase_add(site_lines_add(lines), "the kernel's report at %s: %s",
			   fmt_time(coverage, last->reports[i].time_us).text,
			   last->reports[i].name);
	add_processes(lines, "running last: ", last->running, last->running_count);
	add_processes(lines, "ended last: ", last->exits, last->exit_count);
}

static void write_time(struct json *json, const char *key, const struct coverage *coverage,
		       int64_t time_us)
{
	json_fixed(json, key, wall_clock_us(&coverage->source->clock, time_us), 6);
}

struct sighting_keys {
	const char *list;
	const char *name;
	const char *time;
};

static void write_sightings(struct json *json, const struct coverage *coverage,
			    struct sighting_keys keys, const struct sighting *all, size_t count)
{
	json_open(json, keys.list, '[');
	for (size_t i = 0; i < count; i++) {
		json_open(json, NULL, '{');
		json_text(json, keys.name, all[i].name);
		json_integer(json, "pid", all[i].pid);
		write_time(json, keys.time, coverage, all[i].time_us);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_hole(struct json *json, const char *key, const struct coverage *coverage,
		       const struct hole *hole)
{
	const struct last_moments *last = &hole->last;

	json_open(json, key, '{');
	write_time(json, "from", coverage, hole->from_us);
	if (hole_is_between_runs(hole)) {
		write_time(json, "to", coverage, hole->to_us);
		json_text(json, "kind", hole_kind_names[hole->kind]);
		json_bool(json, "abrupt", hole->abrupt);
	}
	write_sightings(json, coverage,
			(struct sighting_keys){ "running", "program", "start_time" }, last->running,
			last->running_count);
	write_sightings(json, coverage, (struct sighting_keys){ "exits", "program", "time" },
			last->exits, last->exit_count);
	write_sightings(json, coverage,
			(struct sighting_keys){ "kernel_reports", "message", "time" },
			last->reports, last->report_count);
	json_close(json, '}');
}

void downtime_json(struct json *json, const struct coverage *coverage,
		   const struct downtime *downtime)
{
	size_t at = 0;

	json_open(json, "downtime", '[');
	for (; at < downtime->count && hole_is_between_runs(&downtime->holes[at]); at++)
		write_hole(json, NULL, coverage, &downtime->holes[at]);
	json_close(json, ']');
	if (at < downtime->count)
		write_hole(json, "broke_off", coverage, &downtime->holes[at]);
	else
		json_text(json, "broke_off", NULL);
}
