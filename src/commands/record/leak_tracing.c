// SPDX-License-Identifier: MIT
#include "commands/record/leak_tracing.h"

#include <unistd.h>

/* The recorder's own memory rises with a trace, and so does its helper's. */
static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct leak_tracing *tracing = context;

	leak_watch_add_process(&tracing->watch, row,
			       row->pid != tracing->own_pid && strcmp(row->comm, HELPER_COMM) != 0,
			       data);
}

static void absent(void *context, int64_t last_us, void *data)
{
	leak_watch_absent(&((struct leak_tracing *)context)->watch, data);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct leak_tracing *tracing = context;
	struct leaks *leaks = tracing->watch.of;
	struct process_key key;

	leak_watch_end_sample(&tracing->watch, sample->time_us);
	if (collector_can_trace_leak(tracing->collector) &&
	    (leaks_pick_growing(&leaks[LEAK_MEMORY], &key) ||
	     leaks_pick_growing(&leaks[LEAK_SHARED], &key)))
		collector_trace_leak(tracing->collector, key);
	return 0;
}

void leak_tracing_attach(struct leak_tracing *tracing, struct feed *feed,
			 struct collector *collector)
{
	tracing->collector = collector;
	tracing->own_pid = getpid();
	leak_watch_init(&tracing->watch, feed->source);
	feed_add_sink(feed, (struct sink){ .context = tracing,
					   .needs_only_changes = true,
					   .add_delta = add_delta,
					   .absent = absent,
					   .end_sample = end_sample });
}

void leak_tracing_free(struct leak_tracing *tracing)
{
	leak_watch_free(&tracing->watch);
}
