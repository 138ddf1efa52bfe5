// SPDX-License-Identifier: MIT
/*
 * Long lists of numbers are one string each: records end in ';' and their numbers in ',', in base
 * 36, with nothing for 0.
 */
#include "commands/report/html/page_data.h"

#include "base/text.h"
#include "commands/report/html/belonging.h"
#include "model/message.h"
#include "model/packed_row.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/json.h"
#include "text/process.h"

/* A sample follows a gap if it came this many usual intervals, plus 1 s, after the one before. */
#define GAP_INTERVALS 3

static int64_t page_us(const struct report *report, int64_t time_us)
{
	return time_us - MAX(report_coverage(report)->first_us, 0);
}

double page_seconds(const struct report *report, int64_t time_us)
{
	return (double)page_us(report, time_us) / US_PER_S;
}

struct phrase page_name(const char *name)
{
	struct phrase safe = fmt_name(name);
	size_t length = text_fitting_bytes(safe.text, PLOT_NAME_BYTES);

	if (safe.text[length]) {
		safe.text[length] = '\0';
		phrase_add(&safe, "…");
	}
	return safe;
}

static void put_record(struct buffer *out, const int64_t *numbers, size_t count)
{
	while (count && !numbers[count - 1])
		count--;
	for (size_t i = 0; i < count; i++) {
		char text[16], *at = text + sizeof(text);

		for (int64_t rest = numbers[i]; rest; rest /= TIMELINE_RADIX)
			*--at = "0123456789abcdefghijklmnopqrstuvwxyz"[labs(rest % TIMELINE_RADIX)];
		if (numbers[i] < 0)
			*--at = '-';
		if (i)
			*--at = ',';
		buffer_append(out, at, (size_t)(text + sizeof(text) - at));
	}
	buffer_puts(out, ";");
}

static void write_records(struct json *json, const char *key, struct buffer *records)
{
	json_text(json, key, buffer_string(records));
	buffer_free(records);
}

/* A slot's record: its end and start, both less the previous end; `merged`; and `gap`. */
static void write_slots(struct json *json, const struct report *report)
{
	const struct timeline *timeline = &report->plot.timeline;
	int64_t usual_us = coverage_pace(report_coverage(report)).interval_us, before_us = 0;
	struct buffer records = { 0 };

	for (size_t i = 0; i < timeline->count; i++) {
		const struct slot *slot = &timeline->slots[i];
		int64_t from_us = page_us(report, slot->from_us),
			to_us = page_us(report, slot->to_us);
		bool gap = !slot->merged && known(usual_us) &&
			   (to_us - from_us - US_PER_S) / GAP_INTERVALS > usual_us;
		const int64_t numbers[] = { to_us - before_us, from_us - before_us, slot->merged,
					    gap };

		put_record(&records, numbers, ARRAY_SIZE(numbers));
		before_us = to_us;
	}
	write_records(json, "slots", &records);
}

/* A point's record: its slot less the previous point's, then its values; levels as changes. */
static void write_track(struct json *json, const char *key, const struct track *track)
{
	struct buffer records = { 0 };
	struct point before = { 0 };

	for (size_t at = 0; at < track->count; before = track->points[at++]) {
		int64_t numbers[1 + TRACK_VALUES] = { (int64_t)(track->points[at].slot -
								before.slot) };

		for (int i = 0; i < TRACK_VALUES; i++)
			numbers[1 + i] = track->points[at].value[i] -
					 (i >= track->type->first_level ? before.value[i] : 0);
		put_record(&records, numbers, ARRAY_SIZE(numbers));
	}
	write_records(json, key, &records);
}

/*
 * A life's record: its end and PID, each less the previous life's; then its duration, CPU time,
 * peak RSS and ending's index, each plus one, or 0 if unknown.
 */
static void write_lives(struct json *json, const struct report *report,
			const struct life_list *list)
{
	int64_t before_us = 0, before_pid = 0;
	struct buffer records = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		const struct kept_life *life = &list->at[i];
		const int64_t numbers[] = {
			page_us(report, life->end_us) - before_us,
			life->pid - before_pid,
			MAX(growth_of(life->start_us, life->end_us), -1) + 1,
			known(life->cpu_ns) ? life->cpu_ns / NS_PER_US + 1 : 0,
			MIN(MAX(life->peak_rss_kb, -1), INT64_MAX - 1) + 1,
			life->ending ? (int64_t)life->ending->index + 1 : 0,
		};

		put_record(&records, numbers, ARRAY_SIZE(numbers));
		before_us = page_us(report, life->end_us);
		before_pid = life->pid;
	}
	json_integer(json, NULL, list->seen);
	write_records(json, NULL, &records);
}

static void write_members(struct json *json, const struct report *report)
{
	json_open(json, "members", '[');
	for (const struct group *group = report->plot.members.groups; group;
	     group = group->hh.next) {
		const struct member *member = (const struct member *)group;
		const char *folder;
		bool has_own_line;

		if (!member->track.type)
			continue;
		folder = namesakes_telling_folder(&report->feed.namesakes, group->key.name,
						  member->folder);
		has_own_line = report->config.by != BY_PROGRAM &&
			       (folder || strcmp(member->line, group->key.name) != 0);
		json_open(json, NULL, '[');
		json_text(json, NULL, page_name(fmt_in_folder(folder, group->key.name).text).text);
		json_text(json, NULL, member->service ? page_name(member->service).text : NULL);
		json_text(json, NULL, has_own_line ? page_name(member->line).text : NULL);
		write_track(json, NULL, &member->track);
		for (enum life_class kind = 0; kind < LIFE_CLASSES; kind++)
			write_lives(json, report, &member->lives[kind]);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static const char *chart_unit(const struct measure *measure)
{
	return measure->unit == UNIT_US ? "percent" : measure->unit == UNIT_KB ? "kB" : "B/s";
}

/* Each has its track, and for each value in that the chart, the unit and the line's name. */
static void write_resources(struct json *json, const struct plot_resources *plot)
{
	json_open(json, "resources", '[');
	for (const struct resource_track *own = plot->tracks->hh.next; own; own = own->hh.next) {
		const struct row_kind_info *kind = &row_kinds[own->resource->kind];

		json_open(json, NULL, '{');
		json_text(json, "name", page_name(own->resource->name).text);
		write_track(json, "track", &own->track);
		json_open(json, "values", '[');
		for (const struct measure *measure = kind->measures;
		     measure < kind->measures + kind->measure_count; measure++) {
			if (!measure->chart)
				continue;
			json_open(json, NULL, '[');
			json_text(json, NULL, measure->chart);
			json_text(json, NULL, chart_unit(measure));
			json_text(json, NULL, measure->title);
			json_close(json, ']');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_message(struct json *json, const char *last_words)
{
	const struct message message = message_of(last_words);

	json_open(json, "message", '[');
	for (size_t i = 0; i < message.count; i++)
		json_text(json, NULL, fmt_sentence(message.lines[i]).text);
	json_close(json, ']');
}

static void write_endings(struct json *json, const struct plot_lives *lives)
{
	json_open(json, "endings", '[');
	for (const struct kept_ending *ending = lives->endings; ending; ending = ending->hh.next) {
		struct row row;

		row_unpack(&row, ending->row);
		json_open(json, NULL, '{');
		json_text(json, "how", fmt_sentence(fmt_ending(&row).text).text);
		if (row.stack) {
			json_text(json, "place",
				  fmt_sentence(fmt_stack(row.stack, row.stack_overflow > 0).text)
					  .text);
			json_text(json, "stack", row.stack);
		}
		if (row.last_words) {
			write_message(json, row.last_words);
			json_text(json, "stderr", row.last_words);
		}
		if (row_is_oom_kill(&row))
			json_bool(json, "oom", true);
		/* That the whole machine ran out of memory is listed even within a loop. */
		if (row_is_oom_kill(&row) && !known(row.memory_max))
			json_bool(json, "outweighsLoop", true);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_kernel_events(struct json *json, const struct report *report)
{
	json_open(json, "kernel", '[');
	for (size_t i = 0; i < report->plot.kernel_event_count; i++) {
		const struct kernel_event *event = &report->plot.kernel_events[i];
		const struct finding *finding = belonging_of_event(report, event);

		json_open(json, NULL, '{');
		json_fixed(json, "time", page_us(report, event->time_us), 6);
		json_text(json, "message", page_name(event->message).text);
		json_text(json, "comm", page_name(event->comm).text);
		json_text(json, "program",
			  finding ? page_name(fmt_program(&finding->identity).text).text : NULL);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* From each setting's time on, its `unix` plus a time of the page is Unix time. */
static void write_clock(struct json *json, const struct report *report)
{
	const struct wall_clock *clock = &report_coverage(report)->source->clock;

	json_open(json, "clock", '[');
	for (size_t i = 0; i < MAX(clock->count, 1); i++) {
		const struct clock_setting setting =
			clock->count ? clock->settings[i] : (struct clock_setting){ 0 };

		json_open(json, NULL, '{');
		json_fixed(json, "since", page_us(report, setting.since_us), 6);
		json_fixed(json, "unix", setting.offset_us - page_us(report, 0), 6);
		json_fixed(json, "zone", setting.zone_us / US_PER_S, 0);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Lists the measures that were recorded. The others get no chart and no column. */
static void write_known(struct json *json, const struct report *report)
{
	json_open(json, "known", '[');
	for_each_measure (id)
		if (known(report->totals->groups.all.total[id]))
			json_text(json, NULL, measures[id].name);
	if (known(report_crashes(report, &report->totals->groups.all)))
		json_text(json, NULL, "crashes");
	json_close(json, ']');
	json_open(json, "machineTitles", '[');
	for_each_machine_measure (id)
		json_text(json, NULL,
			  known(report->resources.machine->total[id]) ? machine_measures[id].title
								      : NULL);
	json_close(json, ']');
}

void page_data_write(const struct report *report, FILE *out)
{
	struct json json = { .out = out };

	fputs("<script type=\"application/json\" id=\"data\">", out);
	json_open(&json, NULL, '{');
	json_fixed(&json, "length", page_us(report, MAX(report_coverage(report)->last_us, 0)), 6);
	json_text(&json, "by", report_grouping(report)->title);
	json_integer(&json, "cpus", report->resources.machine->cpus);
	json_integer(&json, "memory", report->resources.machine->total[MACHINE_MEM_TOTAL]);
	write_known(&json, report);
	write_clock(&json, report);
	write_slots(&json, report);
	write_track(&json, "total", &report->plot.total.track);
	write_track(&json, "machine", &report->plot.resources.tracks->track);
	write_resources(&json, &report->plot.resources);
	write_members(&json, report);
	write_endings(&json, &report->plot.lives);
	write_kernel_events(&json, report);
	json_close(&json, '}');
	fputs("</script>\n", out);
}

static void add_merging(struct phrase *phrase, const struct report *report)
{
	const struct timeline *timeline = &report->plot.timeline;

	phrase_add(phrase, "Samples are merged into steps of %s, each drawn at its highest",
		   fmt_duration(timeline->width_us).text);
	if (report->totals->groups.all.crashes || report->plot.kernel_event_count)
		phrase_add(phrase,
			   ", except for %s on either side of %s; in a loop, of its first and last",
			   fmt_duration(timeline->detail_us).text,
			   timeline->short_of_detail ? "the later crashes" : "each crash");
	phrase_add(phrase, ".\n");
}

struct phrase page_omissions(const struct report *report)
{
	static const char *const kinds[LIFE_CLASSES] = { "crashes", "other runs that ended badly",
							 "runs that ended well",
							 "runs that were not seen to end" };
	const struct plot *plot = &report->plot;
	struct phrase phrase = { "" };

	if (plot->timeline.width_us)
		add_merging(&phrase, report);
	for (enum life_class kind = 0; kind < LIFE_CLASSES; kind++) {
		int64_t seen = 0;

		for (size_t i = 0; i < plot->lives.of[kind].list_count; i++)
			seen += plot->lives.of[kind].lists[i]->seen;
		if (seen > (int64_t)plot->lives.of[kind].lives)
			phrase_add(&phrase,
				   "Of %s %s, %s are listed one by one. All are counted.\n",
				   fmt_count(seen).text, kinds[kind],
				   fmt_count((int64_t)plot->lives.of[kind].lives).text);
	}
	if (plot->lives.without_details)
		phrase_add(&phrase, "The stack or the last words of %s are left out.\n",
			   fmt_counted(plot->lives.without_details, "run").text);
	if (plot->others)
		phrase_add(&phrase,
			   "In the charts and in a stretch, %s count as " PLOT_OTHERS ".\n",
			   fmt_counted(plot->minor_members, "minor program").text);
	if (plot->resources.any_left_out)
		phrase_add(
			&phrase,
			"The charts have the first %d cgroups, disks, file systems and interfaces that were used.\n",
			MAX_PLOTTED);
	if (plot->kernel_events_dropped)
		phrase_add(&phrase, "The last %s of the kernel show only in the whole recording.\n",
			   fmt_counted(plot->kernel_events_dropped, "report").text);
	return phrase;
}
