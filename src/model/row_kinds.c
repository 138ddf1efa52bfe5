// SPDX-License-Identifier: MIT
#include "model/row_kinds.h"

#include <strings.h>

#define MEASURES(list) .measures = (list), .measure_count = ARRAY_SIZE(list)
#define NAMED_BY(member) .name_column = offsetof(struct row, member)

const struct row_kind_info row_kinds[ROW_KINDS] = {
#define ROW_KIND(kind, word, ...) [kind] = { .role = __VA_ARGS__ },
#include "model/row_kinds.def"
};

const char *const row_kind_names[ROW_KINDS + 1] = {
#define ROW_KIND(kind, word, ...) [kind] = (word),
#include "model/row_kinds.def"
};

static const char **name_cell(const struct row *row, int64_t kind)
{
	size_t offset = row_kinds[kind].name_column;

	return offset ? (const char **)((const char *)row + offset) : NULL;
}

const char *row_resource_name(const struct row *row)
{
	return name_cell(row, row->kind) ? *name_cell(row, row->kind) ?: "" : NULL;
}

static int64_t kind_of_entity(const struct row *row)
{
	if (row_is_resource(row))
		return row->kind;
	for (int64_t kind = 0; row->kind == ROW_GONE && row->message && kind < ROW_KINDS; kind++)
		if (strcasecmp(row->message, row_kind_names[kind]) == 0)
			return kind;
	return ROW_LIVE;
}

struct entity_key row_entity_key(const struct row *row)
{
	int64_t kind = row->kind == ROW_LIVE ? ROW_LIVE : kind_of_entity(row);
	const char **name = name_cell(row, kind);
	uint64_t hash = hash_mix(0, (uint64_t)kind);

	if (kind == ROW_LIVE)
		return (struct entity_key){ row->pid, row->start_us };
	for (const char *at = name ? *name : NULL; at && *at; at++)
		hash = hash_mix(hash, (unsigned char)*at);
	return (struct entity_key){ -1 - (int64_t)(hash >> 1), row->start_us };
}

void row_set_gone(struct row *gone, enum row_kind kind, struct entity_key key, const char *name)
{
	gone->kind = ROW_GONE;
	gone->start_us = key.start_us;
	if (kind == ROW_LIVE)
		gone->pid = key.id;
	else
		gone->message = row_kind_names[kind];
	if (name_cell(gone, kind))
		*name_cell(gone, kind) = name;
}
