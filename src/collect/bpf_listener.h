/* SPDX-License-Identifier: MIT */
/* Attaches the hook that hears last words, and detaches it, as listening.h decides. */
#pragma once

#include "collect/bpf_hooks.h"

struct listener;

/* NULL, with errno set, if it cannot have a timer. */
struct listener *listener_new(struct bpf_hooks *hooks);
void listener_free(struct listener *listener);

/* Takes the event of each exit whose status is not 0. Returns whether to keep its words. */
bool listener_add_exit(struct listener *listener, const char *program,
		       const struct process_record *exit);

/* Call it after new exits, and whenever the timer's descriptor is readable. */
void listener_update(struct listener *listener);
int listener_timer_fd(const struct listener *listener);
