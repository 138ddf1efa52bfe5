// SPDX-License-Identifier: MIT
#include "commands/report/html/plot.h"

#include <math.h>

#include "base/buffer.h"

#define MAX_KERNEL_EVENTS 1000

/* Every member is kept up to NAME_BYTES_FOR_ALL, and then only major ones up to NAME_BYTES. */
#define NAME_BYTES_FOR_ALL (300 << 10)
#define NAME_BYTES (500 << 10)
#define MEMBER_BYTES 60
#define MAJOR_CPU_NS NS_PER_S
#define MAJOR_KB (50 << 10)

/* Crashes of one program this close are a loop, whose two ends matter more than its middle. */
#define BURST_GAP_US (MAX_DETAIL_US / 2)
#define MID_BURST_PENALTY_US (MAX_DETAIL_US / 2)

struct process_state {
	struct member *member;
	struct kept_life life;
	bool ended;
	bool is_counted; /* the member holds the levels in `amount` */
	int64_t amount[PROCESS_MEASURES];
};

static int64_t per_second(int64_t amount, int64_t slot_us)
{
	return llround(MIN((double)amount * US_PER_S / (double)slot_us, (double)MAX_TRACK_VALUE));
}

static void derive_peaks(struct point *point, int64_t slot_us)
{
	int64_t *value = point->value;

	if (slot_us < MIN_SLOT_US)
		return;
	value[PLOT_CPU_RATE] = per_second(value[PLOT_CPU_US], slot_us);
	value[PLOT_WAIT_RATE] = per_second(value[PLOT_WAIT_US], slot_us);
	value[PLOT_IO_RATE] =
		per_second(add_known(value[PLOT_READ_BYTES], value[PLOT_WRITE_BYTES]), slot_us);
}

static const struct track_type member_type = { PLOT_CPU_RATE, PLOT_RSS_KB, derive_peaks };

_Static_assert(PLOT_LIVE + 1 == TRACK_VALUES, "a point has room for every value");

static void list_add(struct member_list *list, struct member *member)
{
	list->at = grow_array(list->at, list->count, sizeof(void *));
	list->at[list->count++] = member;
}

static struct member *find_member(struct plot *plot, const char *program, const char *folder,
				  const char *service, const char *line)
{
	struct group_key key = group_named(program);
	struct buffer rest = { 0 };
	struct member *member;

	buffer_printf(&rest, "%zu %zu %s%s%s", strlen(folder ?: ""), strlen(service ?: ""),
		      folder ?: "", service ?: "", line);
	key.qualifier = buffer_string(&rest);
	member = (struct member *)group_table_get(&plot->members, key);
	buffer_free(&rest);
	if (!member->line) {
		keep_text(&member->folder, folder);
		keep_text(&member->service, service);
		keep_text(&member->line, line);
		plot->minor_members++;
	}
	return member;
}

/* The most bytes that a name takes in the page, where '<' is escaped. */
static size_t name_bytes(const char *name)
{
	size_t bytes = 0;

	for (size_t i = 0; name && name[i] && i < PLOT_NAME_BYTES; i++)
		bytes += name[i] == '<' ? 6 : 1;
	return bytes;
}

static void keep_member(struct plot *plot, struct member *member)
{
	timeline_add_track(&plot->timeline, &member->track, &member_type);
	plot->name_bytes += MEMBER_BYTES + name_bytes(member->group.key.name) +
			    name_bytes(member->service) + name_bytes(member->line);
	plot->minor_members--;
}

/* Returns `member`, or the member that stands for all the minor ones. */
static struct member *kept_member(struct plot *plot, struct member *member, const struct row *row,
				  const struct delta *delta)
{
	bool major;

	if (member->track.type)
		return member;
	member->cpu_ns = add_known(member->cpu_ns, delta->amount[MEASURE_CPU]);
	major = member->cpu_ns >= MAJOR_CPU_NS || delta->peak[MEASURE_RSS] >= MAJOR_KB ||
		(row->kind == ROW_EXIT && row_is_crash(row));
	if (plot->name_bytes < (major ? NAME_BYTES : NAME_BYTES_FOR_ALL)) {
		keep_member(plot, member);
		return member;
	}
	if (!plot->others)
		plot->others = find_member(plot, PLOT_OTHERS, NULL, NULL, PLOT_OTHERS);
	if (!plot->others->track.type)
		keep_member(plot, plot->others);
	return plot->others;
}

static void note_crash(struct plot *plot, struct member *member, int64_t time_us)
{
	timeline_add_interest(&plot->timeline, time_us,
			      member->crash_us ? MID_BURST_PENALTY_US : 0);
	if (!member->crash_us)
		list_add(&plot->crashing, member);
	member->crash_us = MAX(time_us, 1);
}

static void end_bursts_before(struct plot *plot, int64_t time_us)
{
	struct member_list *crashing = &plot->crashing;

	for (size_t i = crashing->count; i--;) {
		if (crashing->at[i]->crash_us >= time_us)
			continue;
		timeline_add_interest(&plot->timeline, crashing->at[i]->crash_us, 0);
		crashing->at[i]->crash_us = 0;
		crashing->at[i] = crashing->at[--crashing->count];
	}
}

static void count_row(struct member *member, const struct row *row, const struct delta *delta,
		      bool born)
{
	member->births += born;
	member->exits += row->kind == ROW_EXIT;
	member->crashes += row->kind == ROW_EXIT && row_is_crash(row);
	member->peak_kb = MAX(member->peak_kb, delta->peak[MEASURE_RSS]);
}

static struct process_state *process_new(const struct row *row)
{
	struct process_state *process = xcalloc(1, sizeof(*process));

	process->life = (struct kept_life){ .pid = row->pid,
					    .start_us = row->start_us,
					    .cpu_ns = UNKNOWN,
					    .peak_rss_kb = UNKNOWN };
	return process;
}

static void note_change(struct plot *plot, struct member *member)
{
	if (!member->has_changed)
		list_add(&plot->changed, member);
	member->has_changed = true;
}

static void take_back(void *context, int64_t last_us, void *data)
{
	struct process_state *process = data;
	struct plot *plot = context;

	if (!process || !process->is_counted)
		return;
	process->is_counted = false;
	process->life.end_us = MAX(process->life.end_us, last_us);
	group_table_take_back(&plot->members, &process->member->group, process->amount);
	note_change(plot, process->member);
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct plot *plot = context;
	struct process_state *process;
	struct member *before, *member;

	take_back(plot, delta->since_us, *data);
	if (!filter_wants(plot->filter, row))
		return;
	*data = process = *data ?: process_new(row);
	before = member = process->member;
	if (!member || delta->changed || member == plot->others)
		member = kept_member(plot,
				     find_member(plot, row_program(row), row->program_folder,
						 row->derived.service, plot->line_of(row).name),
				     row, delta);
	process->member = member;
	group_table_add_to(&plot->members, &member->group, row, delta);
	process->is_counted = row->kind == ROW_LIVE;
	memcpy(process->amount, delta->amount, sizeof(process->amount));
	note_change(plot, member);
	count_row(member, row, delta, !before || member != before);
	count_row(&plot->total, row, delta, !before);

	process->life.end_us = row->time_us;
	process->life.cpu_ns = add_known(process->life.cpu_ns, delta->amount[MEASURE_CPU]);
	process->life.peak_rss_kb = MAX(process->life.peak_rss_kb, delta->peak[MEASURE_RSS]);
	process->ended = row->kind == ROW_EXIT;
	if (process->ended)
		plot_lives_add(&plot->lives, member->lives, process->life, row);
	if (process->ended && row_is_crash(row))
		note_crash(plot, member, row->time_us);
}

static void release(void *context, void *data)
{
	struct process_state *process = data;
	struct plot *plot = context;

	if (!process->ended)
		plot_lives_add(&plot->lives, process->member->lives, process->life, NULL);
	free(process);
}

static void add_kernel_event(struct plot *plot, const struct row *row)
{
	timeline_add_interest(&plot->timeline, row->time_us, 0);
	if (plot->kernel_event_count == MAX_KERNEL_EVENTS) {
		plot->kernel_events_dropped++;
		return;
	}
	plot->kernel_events = grow_array(plot->kernel_events, plot->kernel_event_count,
					 sizeof(*plot->kernel_events));
	plot->kernel_events[plot->kernel_event_count++] =
		(struct kernel_event){ row->time_us, xstrdup(row->message ?: "a report"),
				       xstrdup(row->comm ?: "") };
}

static void begin_sample(void *context, bool new_run)
{
	struct plot *plot = context;
	const struct lead_in *before = range_cursor_lead_in(&plot->feed->cursor);

	plot->sample_us = UNKNOWN;
	if (new_run)
		plot->previous_us = before ? before->sample_us : UNKNOWN;
	plot->run_has_slot &= !new_run;
	group_table_carry_on(&plot->members, false);
	resources_begin_sample(&plot->resources.resources, new_run);
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	resources_add(&((struct plot *)context)->resources.resources, row, delta);
}

static int add_row(void *context, const struct row *row)
{
	struct plot *plot = context;

	if (row->kind == ROW_START)
		plot->previous_us = row->time_us;
	if (row_is_of_sample(row))
		plot->sample_us = MAX(plot->sample_us, row->time_us);
	if (row_is_notice(row))
		add_kernel_event(plot, row);
	return 0;
}

/*
 * A rate over a few ticks is mostly rounding, and would draw a spike. So a sample that closely
 * follows another, as a closing sample can, joins that one's slot. Returns whether it did.
 */
static bool choose_slot(struct plot *plot)
{
	struct timeline *timeline = &plot->timeline;
	struct slot *last = plot->run_has_slot ? &timeline->slots[timeline->count - 1] : NULL;
	int64_t reached_us = timeline->count ? timeline->slots[timeline->count - 1].to_us : 0;
	int64_t to_us = MAX(plot->sample_us, reached_us);
	int64_t last_us = last ? last->to_us - last->from_us : 0, new_us = to_us - reached_us;
	bool joins = last && (new_us < MIN(last_us / 4, US_PER_S / 4) ||
			      (last_us < MIN_SLOT_US && !plot->slot_is_first) ||
			      range_cursor_is_past(&plot->feed->cursor));

	if (joins) {
		last->to_us = to_us;
		return true;
	}
	plot->slot_is_first = !last;
	plot->run_has_slot = true;
	timeline_add_slot(timeline,
			  last ? reached_us
			  : known(plot->previous_us)
				  ? MIN(MAX(plot->previous_us, reached_us), to_us)
				  : to_us,
			  to_us);
	return false;
}

/* A sample that joins a slot can raise the slot's levels, but not lower them. */
static void add_point(struct plot *plot, struct member *member, const struct group *group,
		      bool joined)
{
	const int64_t *now = group->now;
	int64_t values[TRACK_VALUES] = {
		[PLOT_CPU_US] = MAX(now[MEASURE_CPU], 0) / NS_PER_US,
		[PLOT_WAIT_US] = MAX(now[MEASURE_WAIT], 0) / NS_PER_US,
		[PLOT_READ_BYTES] = now[MEASURE_READ],
		[PLOT_WRITE_BYTES] = now[MEASURE_WRITE],
		[PLOT_BIRTHS] = member->births,
		[PLOT_EXITS] = member->exits,
		[PLOT_CRASHES] = member->crashes,
		[PLOT_ONE_PEAK_KB] = member->peak_kb > now[MEASURE_RSS] ? member->peak_kb : 0,
		[PLOT_RSS_KB] = now[MEASURE_RSS],
		[PLOT_PSS_KB] = now[MEASURE_PSS],
		[PLOT_LIVE] = group->live,
	};
	const struct track *track = &member->track;

	for (int i = 0; i < TRACK_VALUES; i++) {
		values[i] = MIN(MAX(values[i], 0), MAX_TRACK_VALUE);
		if (joined && i >= member_type.first_level && track->count)
			values[i] = MAX(values[i], track->points[track->count - 1].value[i]);
	}
	timeline_add_values(&plot->timeline, &member->track, values);
	member->births = member->exits = member->crashes = member->peak_kb = 0;
}

static int end_sample(void *context, const struct sample *sample)
{
	struct plot *plot = context;
	bool joined;

	if (!known(plot->sample_us))
		return 0;
	group_table_end_sample(&plot->members);
	joined = choose_slot(plot);
	if (!joined)
		plot_resources_add_points(&plot->resources, &plot->timeline);
	/* A level that falls in a joined sample shows in the next slot. */
	for (size_t i = 0; i < plot->changed.count; i++) {
		add_point(plot, plot->changed.at[i], &plot->changed.at[i]->group, joined);
		plot->changed.at[i]->has_changed = joined;
	}
	if (!joined)
		plot->changed.count = 0;
	add_point(plot, &plot->total, &plot->members.all, joined);
	end_bursts_before(plot, plot->sample_us - BURST_GAP_US);
	timeline_shrink(&plot->timeline, false);
	return 0;
}

void plot_attach(struct plot *plot, struct feed *feed, const struct filter *filter,
		 group_key_fn *line_of, size_t max_bytes)
{
	*plot = (struct plot){
		.timeline.max_bytes = max_bytes, .feed = feed, .filter = filter, .line_of = line_of
	};
	group_table_init(&plot->members, NULL, sizeof(struct member));
	timeline_add_track(&plot->timeline, &plot->total.track, &member_type);
	plot_resources_init(&plot->resources, &plot->timeline);
	feed_add_sink(feed, (struct sink){ .context = plot,
					   .needs_only_changes = true,
					   .begin_sample = begin_sample,
					   .add_row = add_row,
					   .add_delta = add_delta,
					   .add_resource = add_resource,
					   .absent = take_back,
					   .release = release,
					   .end_sample = end_sample });
}

void plot_finish(struct plot *plot)
{
	end_bursts_before(plot, INT64_MAX);
	timeline_shrink(&plot->timeline, true);
}

void plot_free(struct plot *plot)
{
	timeline_free(&plot->timeline);
	plot_resources_free(&plot->resources);
	plot_lives_free(&plot->lives);
	for (struct group *group = plot->members.groups; group; group = group->hh.next) {
		free(((struct member *)group)->folder);
		free(((struct member *)group)->service);
		free(((struct member *)group)->line);
	}
	group_table_clear(&plot->members);
	for (size_t i = 0; i < plot->kernel_event_count; i++) {
		free(plot->kernel_events[i].message);
		free(plot->kernel_events[i].comm);
	}
	free(plot->kernel_events);
	free(plot->changed.at);
	free(plot->crashing.at);
}
