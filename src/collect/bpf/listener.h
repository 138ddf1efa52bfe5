/* SPDX-License-Identifier: MIT */
/* Attaches the hook that hears last words, and detaches it, as listening.h decides. */
#pragma once

#include "base/base.h"
#include "collect/bpf/hooks.h"

/*
 * When to listen for last words without --stderr. The hook slows every system call on the machine a
 * little, so it is attached only for a few runs of a program that has failed twice, and after the
 * first minute for under a tenth of the time. This only decides; all times are CLOCK_BOOTTIME.
 */
#define LIVES_TO_HEAR 3
#define MAX_FAILING 256

/* A program, with one way of failing. */
struct failing {
	uint32_t key;
	int lives_to_hear;
	int64_t last_death_ns; /* 0 if the place is free */
	int64_t heard_ns;      /* when its last run was; 0 if none has been */
	int64_t from_ns;       /* the time in which its next death is expected */
	int64_t to_ns;
};

struct listening {
	int64_t free_until_ns;
	int64_t credit_ns; /* how long the hook may stay attached after that */
	int64_t updated_ns;
	int64_t attached_ns; /* since when; 0 if it is not */
	struct failing failing[MAX_FAILING];
};

void listening_init(struct listening *listening, int64_t now_ns);

/* Takes each exit, with its status as wait() gives it. Returns whether to keep its words. */
bool listening_add_exit(struct listening *listening, const char *program, int wait_status,
			int64_t death_ns);

/*
 * Brings `attached_ns` up to date. Returns when to call this again at the latest, or INT64_MAX if
 * only another exit can change anything.
 */
int64_t listening_update(struct listening *listening, int64_t now_ns);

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
