/* SPDX-License-Identifier: MIT */
/*
 * Exits between the ring buffer and the next sample. A thread empties the ring when it fills, so
 * that nothing is lost while the main thread waits on a slow process or a slow disk.
 */
#pragma once

#include "collect/bpf/decode.h"
#include "collect/bpf/hooks.h"
#include "stacks/queue.h"

struct exit_queue;

/* The queue also passes execs on to config->images, and stacks to `stacks`. That and `kept` may be
 * NULL. */
int exit_queue_open(struct exit_queue **queue, struct bpf_hooks *hooks,
		    const struct backend_config *config, struct stack_queue *stacks,
		    struct kept_files *kept);
void exit_queue_close(struct exit_queue *queue);

/* Consumes the records that are in the ring buffer now. */
void exit_queue_drain(struct exit_queue *queue);

/*
 * Readies for exit_queue_visit() the exits that have their final stats and wait for no stack. With
 * `end_ns`, on the kernel's clock, it waits briefly for all exits up to then, and leaves out later
 * ones.
 */
void exit_queue_gather(struct exit_queue *queue, int64_t end_ns);

/* Decodes and visits the exits that are ready, in order of death. */
int exit_queue_visit(struct exit_queue *queue, struct decoder *decoder, visit_fn *visit,
		     void *context);

/* Readable while the exits that wait take more than 8 MiB. */
int exit_queue_backlog_fd(const struct exit_queue *queue);

/* Exits that still waited for their final stats when the recording ended. */
int64_t exit_queue_lost(const struct exit_queue *queue);

/* Exits that were visited without their final stats; 0 if they are too few to move a total. */
int64_t exit_queue_partial(const struct exit_queue *queue);
