/* SPDX-License-Identifier: MIT */
/* What every file needs: units, "not measured", and allocation that does not return failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(number) (UINT64_C(1) << (number))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* `make MINIMAL=1` leaves out libdw and libiberty. */
#ifdef MINIMAL
#define WITH_STACKS false
#define BUILD_NOTE " (built with MINIMAL=1, so it takes no stacks)"
#else
#define WITH_STACKS true
#define BUILD_NOTE ""
#endif

#define HELPER_COMM "gossip-stacks" /* the Comm of the process that symbolizes stacks */

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define US_PER_S INT64_C(1000000)
#define US_PER_TICK INT64_C(10000) /* USER_HZ is part of the kernel's ABI */
#define NS_PER_TICK (US_PER_TICK * NS_PER_US)

/* A value that was not measured. It is below every real value, so MAX() ignores it. */
#define UNKNOWN INT64_MIN

static inline bool known(int64_t value)
{
	return value != UNKNOWN;
}

/* Adds the known values, saturating at INT64_MAX. UNKNOWN only if both are. */
static inline int64_t add_known(int64_t a, int64_t b)
{
	int64_t sum;

	if (!known(a) || !known(b))
		return MAX(a, b);
	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* How far a counter has risen: 0 if it fell, UNKNOWN if either is. Neither may be negative. */
static inline int64_t growth_of(int64_t before, int64_t now)
{
	return known(before) && known(now) ? MAX(now - before, 0) : UNKNOWN;
}

/* Rounds down, also below zero. */
static inline int64_t floor_to(int64_t value, int64_t unit)
{
	return value - (value % unit + unit) % unit;
}

/* Adds one word to a hash. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* For qsort(). */
static inline int descending(int64_t a, int64_t b)
{
	return (a < b) - (a > b);
}

/* Logs ENOMEM and exits with out_of_memory_status, the command's exit code for an error. */
_Noreturn void out_of_memory(void);
extern int out_of_memory_status;
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* Replaces *kept with a copy of `text`, unless `text` is NULL or equal to *kept. */
void keep_text(char **kept, const char *text);

/* Makes room for one more element. The capacity follows from the count, so none is stored. */
void *grow_array(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
