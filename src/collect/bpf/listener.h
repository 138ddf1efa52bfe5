/* SPDX-License-Identifier: MIT */
/*
 * Without --stderr, attaches the hook that captures standard error only while a crash loop needs
 * it. The hook slows every system call on the machine a little, so it is attached for a few lives
 * of a program that has failed twice, and after the first minute for under a tenth of the time.
 * A service that has been running well gets a few seconds from its first failure on, since it or
 * its next run may fail only once more.
 */
#pragma once

#include "collect/bpf/hooks.h"

#define LIVES_TO_HEAR 3
#define MAX_FAILING 256

/* A program, with one way of failing. */
struct failing {
	uint32_t key;
	int lives_to_hear;
	int64_t last_death_ns; /* 0 if the slot is free */
	int64_t heard_ns;      /* when its Stderr was last captured; or 0 */
	int64_t from_ns;       /* the time range in which its next death is expected */
	int64_t to_ns;
};

/* Decides when the hook is attached, and does no I/O. All times are CLOCK_BOOTTIME. */
struct listening {
	int64_t free_until_ns;
	int64_t credit_ns; /* how long the hook may stay attached after free_until_ns */
	int64_t updated_ns;
	int64_t attached_ns; /* since when the hook is attached; 0 if it is not */
	struct failing failing[MAX_FAILING];

	/* The latest service to be in trouble for the first time. All its failures are heard. */
	uint32_t troubled_program;
	int64_t troubled_until_ns;
};

void listening_init(struct listening *listening, int64_t now_ns);

struct death {
	const char *program;
	const char *folder; /* or NULL */
	int wait_status;
	int64_t start_ns;
	int64_t time_ns;
	bool forked;  /* it has not called exec */
	bool serving; /* it had a client */
};

/* Call for each exit. Returns whether to keep its Stderr. */
bool listening_add_exit(struct listening *listening, const struct death *death);

/*
 * Brings `attached_ns` up to date. Returns when to call this again at the latest, or INT64_MAX if
 * only another exit can change anything.
 */
int64_t listening_update(struct listening *listening, int64_t now_ns);

/* Attaches and detaches the hook as a struct listening decides. */
struct listener;

/* NULL, with errno set, if no timer can be created. */
struct listener *listener_new(struct bpf_hooks *hooks);
void listener_free(struct listener *listener);

/* Call for each exit whose status is not 0. Returns whether to keep its Stderr. */
bool listener_add_exit(struct listener *listener, const struct death *death);

/* Call after new exits, and whenever the timer's descriptor is readable. */
void listener_update(struct listener *listener);
int listener_timer_fd(const struct listener *listener);
