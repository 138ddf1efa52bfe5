// SPDX-License-Identifier: MIT
#include "commands/record/leak_tracing.h"

#include <unistd.h>

/* The recorder's own memory rises with a trace, and so does its helper's. */
static int add_row(void *context, const struct row *row)
{
	struct leak_tracing *tracing = context;

	if (row_is_process(row))
		leak_watch_add(&tracing->watch, row,
			       row->pid != tracing->own_pid && strcmp(row->comm, HELPER_COMM) != 0);
	return 0;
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
	leak_watch_init(&tracing->watch);
	feed_add_sink(
		feed,
		(struct sink){ .context = tracing, .add_row = add_row, .end_sample = end_sample });
}

void leak_tracing_free(struct leak_tracing *tracing)
{
	leak_watch_free(&tracing->watch);
}
