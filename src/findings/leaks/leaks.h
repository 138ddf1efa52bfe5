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
	LEAK_SHARED,
	LEAK_FILES,
	LEAK_PROCESSES,
	LEAK_ZOMBIES,
	LEAK_TMPFS, /* from here on, the machine has the leak and no process */
	LEAK_SLAB,
	LEAK_VMALLOC,
	LEAK_PAGE_TABLES,
	LEAK_KINDS,
};

struct leak_type {
	const char *name;   /* in JSON, and for --no-leaks-of */
	const char *memory; /* in JSON, what grows; NULL if the levels are counts, and not kB */
	int64_t min_rise;
	uint64_t spoiled_by; /* the problems with which such a leak may be missed */

	/* The most that one unit of such a leak is taken to hold, of slab and of page tables */
	double kernel_kb;
	double page_tables_kb;
};

extern const struct leak_type leak_types[LEAK_KINDS];

/* A process's memory: for --no-leaks, and for `gossip-bpf leak`. */
static inline bool leak_is_of_process_memory(enum leak_kind kind)
{
	return kind <= LEAK_SHARED;
}

static inline bool leak_is_of_machine(enum leak_kind kind)
{
	return kind >= LEAK_TMPFS;
}

/* How much more memory could be taken. */
struct room {
	int64_t kb; /* or UNKNOWN */
	bool is_cgroups;
};

/* How much of something one owner has. */
struct leak_reading {
	int64_t key;	  /* the owner's PID. If no process owns it, any number below 1. */
	int64_t start_us; /* a change in this or in `program_hash` begins a new history */
	uint32_t program_hash;
	struct identity identity;
	const char *exe;   /* or NULL */
	const char *child; /* for LEAK_PROCESSES, the youngest one's program; or NULL */
	int64_t time_us;
	int64_t level;		/* UNKNOWN if it could not be read */
	const int64_t *ceiling; /* or NULL. Another level, which must rise by half as much. */
	const int64_t *cgroup_room_kb; /* or NULL */
	bool holds; /* it counts in every later sample too, until the next or leaks_pause() */
};

struct leak {
	enum leak_kind kind;
	struct identity identity;
	int64_t pid; /* UNKNOWN if there is no one process to blame */
	char child[64];
	struct growth growth;
	struct room room;		     /* at the end of `growth` */
	const struct leak_trace_rows *trace; /* or NULL; set by leak_watch_finish() */
	bool may_be_warm_up;

	/* A restarted program may leak in each life. `pid` and `growth` are the fastest's. */
	int64_t lives;
	int64_t first_us;
	int64_t last_us;
};

/* To initialise, zero it and set `kind` and `available_kb`. */
struct leaks {
	enum leak_kind kind;
	struct sorted followed; /* by key */
	int64_t available_kb;	/* the machine's, in the sample under way; or UNKNOWN */
	struct {
		int64_t samples;
		int64_t time_us;
		int64_t available_kb;
	} ended; /* the samples so far, and the latest of them */

	/* Complete after leaks_finish() */
	struct leak *at; /* the fastest first */
	size_t count;
	int64_t dropped;     /* beyond MAX_LEAKS */
	bool any_judged;     /* some owner was followed for long enough */
	bool any_unreadable; /* some such owner had too many UNKNOWN readings */
};

void leaks_add(struct leaks *leaks, const struct leak_reading *reading);
/* The owner has no reading in the sample under way. Its history goes on if it gets one soon. */
void leaks_pause(struct leaks *leaks, int64_t key);
bool leaks_follows(struct leaks *leaks, int64_t key);

/* Picks the fastest owner that has been leaking for a while, and each only once. False if none. */
bool leaks_pick_growing(struct leaks *leaks, struct process_key *key);

/* Until the room is used up, at the leak's rate; or UNKNOWN. */
int64_t leak_time_to_limit_us(const struct leak *leak);

/* Judges an owner's history now. A history begun without a `start_us` matches any. */
void leaks_end_history(struct leaks *leaks, int64_t key, int64_t start_us);
void leaks_end_sample(struct leaks *leaks, int64_t now_us);

/* Judges every history that is left: the run is over. */
void leaks_finish(struct leaks *leaks);
void leaks_free(struct leaks *leaks);
