/* SPDX-License-Identifier: MIT */
/* The kinds of row. Code that handles many kinds asks this table what a row is, not which kind. */
#pragma once

#include "model/measures.h"

enum row_role {
	ROLE_ENTITY,  /* something that has a row at each sample: a process, or a resource */
	ROLE_EVENT,   /* something that happened between two samples; Time says when */
	ROLE_DETAIL,  /* tells more of a process, and has the cells that name it */
	ROLE_MARK,    /* a point in the course of a run. It has no Sample. */
	ROLE_ABSENCE, /* only in a file: the reader stops repeating the entity's row */
};

struct row_kind_info {
	enum row_role role;
	bool opens_sample; /* each sample begins with one such row, which is never left out */
	bool is_urgent;	   /* it is synced to disk at once */

	/* Of an entity */
	const struct measure *measures;
	size_t measure_count;

	/* Of a resource of which a machine can have several */
	size_t name_column;   /* the offset in struct row of the text that tells them apart */
	const char *json_key; /* of their list in a report */
	const char *title;    /* of their table in the page; NULL for none */
};

extern const struct row_kind_info row_kinds[ROW_KINDS];

/* Identifies one entity of any kind, within one run. */
struct entity_key {
	int64_t id; /* a PID; for a resource, a negative hash of its kind and name */
	int64_t start_us;
};

/* The key for an entity's row, or for the exit row or `gone` row that ends the entity. */
struct entity_key row_entity_key(const struct row *row);

/* Makes `gone` name an entity. A resource is named by its kind, in Message, and by its name. */
void row_set_gone(struct row *gone, enum row_kind kind, struct entity_key key, const char *name);

/* The name in a resource's row. NULL for the machine, which needs no name. */
const char *row_resource_name(const struct row *row);

static inline const struct row_kind_info *row_kind_of(const struct row *row)
{
	return &row_kinds[row->kind];
}

/* An entity that is not a process, such as the machine. */
static inline bool row_is_resource(const struct row *row)
{
	return row->kind != ROW_LIVE && row_kind_of(row)->role == ROLE_ENTITY;
}

/* A resource of which a machine can have several. A file has its row only when that has changed. */
static inline bool row_is_named_resource(const struct row *row)
{
	return row_kind_of(row)->name_column;
}

static inline bool row_opens_sample(const struct row *row)
{
	return row_kind_of(row)->opens_sample;
}

static inline bool row_is_event(const struct row *row)
{
	return row_kind_of(row)->role == ROLE_EVENT;
}

static inline bool row_is_detail(const struct row *row)
{
	return row_kind_of(row)->role == ROLE_DETAIL;
}

/* An event that is not an exit. Its Message says what happened. */
static inline bool row_is_notice(const struct row *row)
{
	return row->kind != ROW_EXIT && row_is_event(row);
}

/* Whether the row has a Sample, which marks lack. */
static inline bool row_is_of_sample(const struct row *row)
{
	return row_kind_of(row)->role != ROLE_MARK;
}
