/* SPDX-License-Identifier: MIT */
/*
 * Exits between the ring buffer and the next sample. A thread empties the ring when it fills, so
 * that nothing is lost while the main thread waits on a slow process or a slow disk.
 */
#pragma once

#include "base/hash.h"
#include "collect/bpf/load.h"
#include "record.h"
#include "stacks/queue.h"

struct exit_queue;

enum exit_state {
	EXIT_PENDING, /* has its exit event, and waits for the final stats */
	EXIT_ASKED,   /* the answer is in the ring */
	EXIT_COMPLETE,
	EXIT_REPLACED, /* by a second exit event that has the memory */
};

/* One exit, with all that has come for it so far. */
struct queued_exit {
	struct queued_exit *next;
	UT_hash_handle hh;
	enum exit_state state;
	uint32_t bytes;
	struct final_stats stats; /* RECORD_NO_FINAL_STATS if they never came */
	struct stack_cells stack;
	bool keeps_words;
	char *last_words;
	struct process_record exit_event[]; /* one, followed by its texts */
};

/* Returns as a visit_fn does. */
typedef int exit_fn(void *context, const struct queued_exit *exit);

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
