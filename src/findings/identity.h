/* SPDX-License-Identifier: MIT */
/* The program and service that a finding is about. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "model/row_kinds.h"

struct identity {
	const char *comm;
	const char *program;  /* NULL if the recording has none */
	const char *service;  /* NULL if it is in none */
	struct chain *chain;  /* of the one process that it was taken from; or NULL */
	bool changes_folders; /* its runs were in several folders, of which `folder` is the last */
	const char *folder;   /* the program's; or NULL */
	const char
		*shown_folder; /* in a finding, the end of `folder` that tells it apart; or NULL */
};

static inline struct identity identity_of(const struct row *row)
{
	return (struct identity){ row->comm, row->program, row->derived.service, row->derived.chain,
				  .folder = row->program_folder };
}

static inline const char *identity_name(const struct identity *identity)
{
	return identity->program ? identity->program : identity->comm;
}

/* As for qsort(): by name, then folder and service, then Comm. */
int identity_compare(const struct identity *a, const struct identity *b);

/* A copy with texts of its own, which holds the chain. */
struct identity identity_copy(const struct identity *identity);
void identity_free(struct identity *identity);

/* Both make *kept a copy. identity_update() does nothing if only the chain differs. */
void identity_replace(struct identity *kept, struct identity identity);
void identity_update(struct identity *kept, const struct identity *identity);

/* Appends `text`, which may be NULL, to the key of a hash table. A very long text is cut. */
void key_add(struct buffer *key, const char *text);

/* Begins a key with the name, the folder and the service. */
void identity_begin_key(struct buffer *key, const struct identity *identity);

/*
 * As identity_begin_key(), but the same for every run of a service: without a container's ID, a
 * unit's instance, or a folder's name that was made up for one run.
 */
void identity_begin_family_key(struct buffer *key, const struct identity *identity);

/* Makes *kept a copy of a later run's identity. If their services differ, it gets their family. */
void identity_merge(struct identity *kept, struct identity later);

/* Adds a zeroed `item` to a hash table, with a copy of the buffer as its last member, `key[]`. */
#define HASH_ADD_NEW(table, item, buffer)                                        \
	do {                                                                     \
		(item) = xcalloc(1, sizeof(*(item)) + (buffer)->length);         \
		memcpy((item)->key, (buffer)->data, (buffer)->length);           \
		HASH_ADD_KEYPTR(hh, table, (item)->key, (buffer)->length, item); \
	} while (0)
