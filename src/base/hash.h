/* SPDX-License-Identifier: MIT */
/* uthash, set up to call out_of_memory() when an allocation fails. */
#pragma once

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

/* A word at a time, since most rows look up several keys. */
static inline uint32_t bytes_hash(const void *key, size_t bytes)
{
	const unsigned char *at = key;
	uint64_t hash = bytes, word;

	for (; bytes >= sizeof(word); at += sizeof(word), bytes -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; bytes--;)
		word = word << 8 | at[bytes];
	/* A table takes the low bits, which a word's high bytes reach only in a further round. */
	return (uint32_t)hash_mix(hash_mix(hash, word), 0);
}

#define HASH_FUNCTION(key, bytes, hash) ((hash) = bytes_hash(key, bytes))
#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

/* A table doubles when a chain gets this long. In a large one, each link is a cache miss. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

/* For telling whether a text has changed, without keeping it. NULL gives 0. */
static inline uint32_t text_hash(const char *text)
{
	return text ? bytes_hash(text, strlen(text)) + 1 : 0;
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
