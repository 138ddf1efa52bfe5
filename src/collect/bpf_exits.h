/* SPDX-License-Identifier: MIT */
/*
 * Exits between the ring buffer and the next sample. A thread empties the ring when it fills, so
 * that nothing is lost while the main thread waits on a slow process or a slow disk.
 */
#pragma once

#include "collect/bpf_load.h"
#include "symbols/stack_queue.h"

struct exit_queue;

struct queued_exit {
	const struct process_record *exit_event; /* followed by its texts */
	const struct final_stats *stats;	 /* RECORD_NO_FINAL_STATS if they never came */
	struct stack_cells stack;
	const char *last_words;
	enum audience audience;
};

/* Returns as a visit_fn does. */
typedef int exit_fn(void *context, struct queued_exit exit);

/*
 * It passes on what else the kernel sends: execs to the images, and stacks. `stacks` may be NULL.
 */
int exit_queue_open(struct exit_queue **queue, struct bpf_hooks *hooks,
		    const struct backend_config *config, struct stack_queue *stacks);
void exit_queue_close(struct exit_queue *queue);

/* Takes what is in the ring now. */
void exit_queue_drain(struct exit_queue *queue);

/*
 * Makes ready those whose figures are final, and that wait for no stack. With `end_ns`, by the
 * kernel's clock, it waits a little for all up to then, and takes none that are later.
 */
void exit_queue_gather(struct exit_queue *queue, int64_t end_ns);

/* Visits those that are ready, in order of death. */
int exit_queue_visit(struct exit_queue *queue, exit_fn *visit, void *context);

/* Readable while the exits that wait take more than 8 MiB. */
int exit_queue_backlog_fd(const struct exit_queue *queue);

/* Exits that still waited for their final stats when the recording ended. */
int64_t exit_queue_lost(const struct exit_queue *queue);

/* Exits that were visited without their final stats. */
int64_t exit_queue_partial(const struct exit_queue *queue);
