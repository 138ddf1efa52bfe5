// SPDX-License-Identifier: MIT
#include "analysis/feed.h"

#include <assert.h>
#include <errno.h>

#include "model/service.h"

static const struct sink *sinks_end(const struct feed *feed)
{
	return feed->sinks + feed->sink_count;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta,
		      void *data[PROC_DATA_SLOTS])
{
	const struct feed *feed = context;

	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (sink->add_delta)
			sink->add_delta(sink->context, row, delta, &data[sink - feed->sinks]);
}

static void release(void *context, void *data[PROC_DATA_SLOTS])
{
	const struct feed *feed = context;

	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (data[sink - feed->sinks])
			sink->release(sink->context, data[sink - feed->sinks]);
}

void feed_init(struct feed *feed, struct source *source)
{
	*feed = (struct feed){ .source = source };
	coverage_init(&feed->coverage, source);
	stretch_cursor_init(&feed->cursor, source->stretch);
}

void feed_add_sink(struct feed *feed, struct sink sink)
{
	assert(feed->sink_count < MAX_SINKS);
	feed->sinks[feed->sink_count++] = sink;
	feed->wants_chains |= sink.wants_chains;
	if (sink.add_delta && !feed->procs)
		feed->procs = proc_table_new(add_delta, release, feed);
}

static bool is_for(const struct sink *sink, const struct row *row)
{
	return row->derived.audience != (sink->is_file ? FOR_OTHER_SINKS : FOR_FILE);
}

static int give_row(const struct feed *feed, const struct row *row)
{
	int err = 0;

	for (const struct sink *sink = feed->sinks; !err && sink < sinks_end(feed); sink++)
		if (sink->add_row && is_for(sink, row))
			err = sink->add_row(sink->context, row);
	return err;
}

static void begin_sample(struct feed *feed)
{
	struct sample *sample = &feed->source->sample;

	sample->new_run = !feed->run_begun;
	sample->lead_in = sample->new_run ? stretch_cursor_lead_in(&feed->cursor) : NULL;
	feed->sample_begun = feed->run_begun = true;
	coverage_begin_sample(&feed->coverage);
	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (sink->begin_sample)
			sink->begin_sample(sink->context);
}

static int end_sample(struct feed *feed, int err)
{
	coverage_end_sample(&feed->coverage);
	if (feed->procs && proc_table_overflowed(feed->procs))
		feed->coverage.lacks |= HAS_ALL_TOTALS;
	for (const struct sink *sink = feed->sinks; sink < sinks_end(feed); sink++)
		if (!err && sink->end_sample)
			err = sink->end_sample(sink->context, &feed->source->sample);
	return err;
}

static int add_row(void *context, const struct row *given)
{
	struct row completed = *given, *row = &completed;
	struct feed *feed = context;
	char service[SERVICE_BYTES];
	enum side side;
	int err = 0;

	if (row->derived.audience == FOR_FILE)
		return give_row(feed, row);
	if (feed->downtime) {
		downtime_add(feed->downtime, feed->source, row);
		row->derived.boot = feed->downtime->boots;
	}
	side = stretch_cursor_add(&feed->cursor, row);
	if (side == SIDE_AFTER) {
		if (feed->run_begun)
			coverage_add_later(&feed->coverage, row, &feed->cursor);
		return 0;
	}
	row->derived.before_stretch = side == SIDE_BEFORE;
	row->derived.service = service_of_cgroup(service, row->cgroup);
	row->derived.copied_signal =
		row->event == EVENT_EXIT && copied_signals_add(&feed->copied_signals, row);
	if (feed->wants_chains)
		row->derived.chain = chains_add(&feed->chains, row, feed->source->sample.measured);

	if (side == SIDE_WITHIN) {
		if (!feed->sample_begun)
			begin_sample(feed);
		coverage_add(&feed->coverage, row, stretch_cursor_is_past(&feed->cursor));
		err = give_row(feed, row);
	}
	if (!err && feed->procs)
		proc_table_add(feed->procs, row);
	return err;
}

static void begin_run(struct feed *feed)
{
	if (feed->procs)
		proc_table_clear(feed->procs);
	chains_clear(&feed->chains);
	feed->run_begun = false;
}

int feed_next(struct feed *feed)
{
	struct source *source = feed->source;
	uint64_t earlier_lacks = source->lacks;
	int err;

	if (stretch_cursor_is_over(&feed->cursor))
		return 0;
	/* A chain needs every parent, also those that have ended long ago. */
	if (feed->wants_chains && (source->sample.measured & WITH_COMMAND))
		source->skip.until_us = 0;
	err = source->ops->next(source);
	if (err <= 0)
		return err;
	if (source->sample.new_run)
		begin_run(feed);
	if (feed->downtime)
		downtime_begin_sample(feed->downtime, &source->sample);
	stretch_cursor_begin_sample(&feed->cursor, &source->sample);
	feed->sample_begun = false;
	if (!stretch_is_set(&source->stretch))
		begin_sample(feed);
	err = source->ops->read_rows(source, add_row, feed);
	chains_end_sample(&feed->chains);
	if (feed->sample_begun)
		err = end_sample(feed, err);
	else if (!feed->coverage.runs && !stretch_cursor_is_past(&feed->cursor))
		source->lacks &=
			~earlier_lacks; /* damage well before the stretch does it no harm */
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
	proc_table_free(feed->procs);
	feed->procs = NULL;
	chains_clear(&feed->chains);
}
