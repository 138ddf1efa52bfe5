/* SPDX-License-Identifier: MIT */
/* uthash, set up to call out_of_memory() when an allocation fails. */
#pragma once

#include <assert.h>
#include <stdlib.h>

#include "base/base.h"

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

/* A table doubles when a chain gets this long. In a large one, each link is a cache miss. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

/* For telling whether a text has changed, without keeping it. NULL gives 0. */
static inline uint32_t text_hash(const char *text)
{
	uint32_t hash = 0;

	if (text)
		HASH_FNV(text, strlen(text), hash);
	return hash;
}

/* HASH_DEL for use while iterating. The assertion is a hint for the static analyser. */
#define HASH_REMOVE(table, item)                                            \
	do {                                                                \
		assert((table) && ((item) == (table)) == !(item)->hh.prev); \
		HASH_DEL(table, item);                                      \
	} while (0)

/* Empties a table whose handle is `hh`, passing each item to `release`. */
#define HASH_RELEASE(table, release)                      \
	do {                                              \
		__typeof__(table) item_ = (table), next_; \
                                                          \
		HASH_CLEAR(hh, table);                    \
		for (; item_; item_ = next_) {            \
			next_ = item_->hh.next;           \
			release(item_);                   \
		}                                         \
	} while (0)
