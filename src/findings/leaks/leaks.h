/* SPDX-License-Identifier: MIT */
/* The detector of leaks: it follows readings of one kind, and lists those that keep growing. */
#pragma once

#include "base/sorted.h"
#include "findings/identity.h"
#include "findings/leaks/trend.h"
#include "model/problems.h"

#define MAX_LEAKS 256

/* Growth for less than this may be a program's warm-up, or a compiler's work. */
#define WARM_UP_US (600 * US_PER_S)

enum leak_kind {
	LEAK_MEMORY,
	LEAK_FILES,
	LEAK_PROCESSES,
	LEAK_ZOMBIES,
	LEAK_KERNEL,
	LEAK_KINDS,
};

struct leak_type {
	const char *name;    /* in JSON, and for --no-leaks-of */
	int64_t min_rise;    /* in kB, or else a count */
	uint64_t spoiled_by; /* the problems with which such a leak may be missed */
	int64_t kernel_kb;   /* the most slab that one file or process is taken to hold */
};

extern const struct leak_type leak_types[LEAK_KINDS];

/* How much of something one owner has. */
struct leak_reading {
	int64_t key;	  /* the owner's PID. If no process owns it, any number below 1. */
	int64_t start_us; /* a change in this or in `program_hash` begins a new history */
	uint32_t program_hash;
	struct identity identity;
	const char *exe;   /* or NULL */
	const char *child; /* for LEAK_PROCESSES, the youngest one's program; or NULL */
	int64_t time_us;
	int64_t level; /* UNKNOWN if it could not be read */
};

struct leak {
	enum leak_kind kind;
	struct identity identity;
	int64_t pid; /* UNKNOWN if there is no one process to blame */
	char child[64];
	struct growth growth;
	bool may_be_warm_up;

	/* A restarted program may leak in each life. `pid` and `growth` are the fastest's. */
	int64_t lives;
	int64_t first_us;
	int64_t last_us;
};

/* To initialise, zero it and set `kind`. */
struct leaks {
	enum leak_kind kind;
	struct sorted followed; /* by key */

	/* Complete after leaks_finish() */
	struct leak *at; /* the fastest first */
	size_t count;
	int64_t dropped;     /* beyond MAX_LEAKS */
	bool any_judged;     /* some owner was followed for long enough */
	bool any_unreadable; /* some such owner had too many UNKNOWN readings */
};

void leaks_add(struct leaks *leaks, const struct leak_reading *reading);
bool leaks_follows(struct leaks *leaks, int64_t key);

/* Judges an owner's history now. A history begun without a `start_us` matches any. */
void leaks_end_history(struct leaks *leaks, int64_t key, int64_t start_us);
void leaks_end_sample(struct leaks *leaks, int64_t now_us);

/* Judges every history that is left: the run is over. */
void leaks_finish(struct leaks *leaks);
void leaks_free(struct leaks *leaks);
