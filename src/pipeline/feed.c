// SPDX-License-Identifier: MIT
#include "pipeline/feed.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>

#include "model/names.h"

#define MAX_COPY_DELAY_US (2 * US_PER_S) /* from a child's death to its wrapper's */

/* A failed assertion raises SIGABRT too, and a parent's may well fail because its child's did. */
static bool may_be_copy(const struct row *row)
{
	const char *exe = row->exe ? row->exe : row->comm;

	if (row->killer_pid != row->pid || row->fault_addr || row->fault_site)
		return false;
	return row->signal != SIGABRT || name_is_wrapper(row->comm) || name_is_wrapper(exe) ||
	       name_is_interpreter(exe);
}

/*
 * A wrapper such as timeout kills itself with the signal that its child died of, so that its own
 * parent sees the same status. That is one crash, not two. Takes exit rows in order of death, and
 * returns whether the row's signal is such a copy.
 */
static bool note_signal_death(struct feed *feed, const struct row *row)
{
	size_t slot = feed->signal_death_count % RECENT_SIGNAL_DEATHS;
	bool copy = false;

	if (!known(row->signal))
		return false;
	for (size_t i = 0; i < RECENT_SIGNAL_DEATHS; i++) {
		int64_t died_us = feed->signal_deaths[i].time_us;

		copy |= feed->signal_deaths[i].ppid == row->pid &&
			feed->signal_deaths[i].signal == row->signal && died_us >= row->start_us &&
			died_us >= row->time_us - MAX_COPY_DELAY_US;
	}
	feed->signal_deaths[slot].ppid = row->ppid;
	feed->signal_deaths[slot].signal = row->signal;
	feed->signal_deaths[slot].time_us = row->time_us;
	feed->signal_death_count++;
	return copy && may_be_copy(row);
}

static const struct sink *sinks_end(const struct feed *feed)
{
	return feed->sinks + feed->sink_count;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta,
		      void *data[ENTITY_DATA_SLOTS])
{
	const struct feed *feed = context;

	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (!data && sink->add_resource)
			sink->add_resource(sink->context, row, delta);
		else if (data && sink->add_delta)
			sink->add_delta(sink->context, row, delta, &data[sink - feed->sinks]);
}

static void absent(void *context, int64_t last_us, void *data[ENTITY_DATA_SLOTS])
{
	const struct feed *feed = context;

	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (data[sink - feed->sinks] && sink->absent)
			sink->absent(sink->context, last_us, data[sink - feed->sinks]);
}

static void release(void *context, void *data[ENTITY_DATA_SLOTS])
{
	const struct feed *feed = context;

	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (data[sink - feed->sinks] && sink->release)
			sink->release(sink->context, data[sink - feed->sinks]);
		else
			free(data[sink - feed->sinks]);
}

void feed_init(struct feed *feed, struct source *source)
{
	*feed = (struct feed){ .source = source };
	coverage_init(&feed->coverage, source);
	range_cursor_init(&feed->cursor, source->range);
}

void feed_add_sink(struct feed *feed, struct sink sink)
{
	assert(feed->sink_count < MAX_SINKS);
	feed->sinks[feed->sink_count++] = sink;
	feed->wants_chains |= sink.wants_chains;
	feed->wants_namesakes |= sink.wants_namesakes;
	feed->needs_all_rows |= !sink.needs_only_changes;
	if ((sink.add_delta || sink.add_resource) && !feed->entities)
		feed->entities = entity_table_new(
			(struct entity_visitor){ feed, add_delta, absent, release });
}

static void begin_sample(struct feed *feed)
{
	bool new_run = !feed->run_begun;

	feed->sample_begun = feed->run_begun = true;
	coverage_begin_sample(&feed->coverage, new_run, range_cursor_lead_in(&feed->cursor));
	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (sink->begin_sample)
			sink->begin_sample(sink->context, new_run);
}

static int end_sample(struct feed *feed, int err)
{
	coverage_end_sample(&feed->coverage);
	if (feed->entities && entity_table_overflowed(feed->entities))
		feed->coverage.problems |= TOO_MANY_PROCESSES;
	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (!err && sink->end_sample)
			err = sink->end_sample(sink->context, &feed->source->sample);
	return err;
}

/*
 * Takes a machine row. The samples at the edges of the time range have all rows. So have those of a
 * run with a command, since any process in it may be an ancestor in a chain.
 */
static void allow_leaving_out(struct feed *feed, const struct row *row, enum side side)
{
	struct source *source = feed->source;
	int64_t until_us = source->range.until_us;

	source->may_leave_out = !feed->needs_all_rows && side == feed->side &&
				(!until_us || row->time_us + MAX_EXIT_DELAY_US < until_us) &&
				!(feed->wants_chains && (source->sample.measured & WITH_COMMAND));
	feed->side = side;
}

static void add_to_chains(struct feed *feed, struct row *row)
{
	row->derived.chain = chains_add(&feed->chains, row, feed->source->sample.measured);
	/* A chain lasts only while its process has rows. */
	if (row->derived.chain)
		source_repeat(feed->source, row_process_id(row));
}

static int add_gone(const struct feed *feed, const struct row *row)
{
	int err = 0;

	for (const struct sink *sink = feed->sinks; !err && sink < sinks_end(feed); sink++)
		if (sink->add_gone)
			err = sink->add_gone(sink->context, row);
	if (feed->entities)
		entity_table_add(feed->entities, row);
	return err;
}

int feed_add_row(void *context, const struct row *given)
{
	struct row completed = *given, *row = &completed;
	struct feed *feed = context;
	enum side side;
	int err = 0;

	if (row->kind == ROW_GONE)
		return add_gone(feed, row);
	if (feed->downtime) {
		downtime_add(feed->downtime, feed->source, row);
		row->derived.boot = feed->downtime->boots;
	}
	side = range_cursor_add(&feed->cursor, row);
	if (row->kind == ROW_START)
		feed->lead_in_until_us =
			feed->source->sample.measured & WITH_LEAD_IN ? row->time_us : 0;
	if (row->sample == 1 && row->time_us < feed->lead_in_until_us)
		side = SIDE_BEFORE;
	if (row_opens_sample(row))
		allow_leaving_out(feed, row, side);
	if (side == SIDE_AFTER) {
		if (feed->run_begun)
			coverage_add_later(&feed->coverage, row, &feed->cursor);
		return 0;
	}
	row->derived.before_range = side == SIDE_BEFORE;
	row->derived.host = *feed->source->host ? feed->source->host : NULL;
	row->derived.service = services_find(&feed->services, row->cgroup);
	row->derived.copied_signal = row->kind == ROW_EXIT && note_signal_death(feed, row);
	row->derived.all_words_heard = feed->source->sample.measured & HAS_STDERR;
	if (feed->wants_chains)
		add_to_chains(feed, row);

	if (side == SIDE_WITHIN) {
		if (!feed->sample_begun)
			begin_sample(feed);
		if (feed->wants_namesakes && row_is_process(row) && !row->derived.unchanged)
			namesakes_add(&feed->namesakes, row_program(row), row->program_folder);
		coverage_add(&feed->coverage, row, range_cursor_is_past(&feed->cursor));
		for (const struct sink *sink = feed->sinks; !err && sink < sinks_end(feed); sink++)
			if (sink->add_row)
				err = sink->add_row(sink->context, row);
	}
	if (!err && feed->entities)
		entity_table_add(feed->entities, row);
	return err;
}

int feed_next(struct feed *feed)
{
	struct source *source = feed->source;
	/* A chain needs every parent, also those that have ended long ago. */
	bool may_skip = !(feed->wants_chains && (source->sample.measured & WITH_COMMAND));
	int err;

	if (range_cursor_is_over(&feed->cursor))
		return 0;
	feed->coverage.source_problems |= source->sample.problems;
	err = source->ops->next(source, may_skip);
	if (err <= 0)
		return err;
	if (source->sample.new_run) {
		if (feed->entities)
			entity_table_clear(feed->entities);
		chains_clear(&feed->chains);
		feed->run_begun = false;
	}
	if (feed->downtime)
		downtime_begin_sample(feed->downtime, &source->sample);
	range_cursor_begin_sample(&feed->cursor, &source->sample);
	feed->sample_begun = false;
	if (!range_is_set(&source->range))
		begin_sample(feed);
	err = source->ops->read_rows(source, feed_add_row, feed);
	chains_end_sample(&feed->chains);
	if (feed->entities)
		entity_table_end_sample(feed->entities, !source->sample.left_out);
	if (feed->sample_begun)
		err = end_sample(feed, err);
	else if (!feed->coverage.runs && !range_cursor_is_past(&feed->cursor))
		feed->coverage.source_problems = 0; /* damage before the time range is harmless */
	/* A sink's own EAGAIN must not be taken for the source's. */
	return err == -EAGAIN ? -EIO : err ? err : 1;
}

int feed_run(struct feed *feed)
{
	int got, err = 0;

	while (!err && (got = feed_next(feed)))
		err = got == -EAGAIN ? source_wait(feed->source) : MIN(got, 0);
	feed_finish(feed);
	return err;
}

void feed_finish(struct feed *feed)
{
	entity_table_free(feed->entities);
	feed->entities = NULL;
	services_clear(&feed->services);
	chains_clear(&feed->chains);
}

void feed_free(struct feed *feed)
{
	feed_finish(feed);
	namesakes_clear(&feed->namesakes);
}
