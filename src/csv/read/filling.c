// SPDX-License-Identifier: MIT
#include "csv/read/filling.h"

#include <stdio.h>

#include "base/hash.h"
#include "model/measured.h"
#include "model/packed_row.h"

struct filled {
	struct entity_key key;
	UT_hash_handle hh;
	struct buffer packed; /* its latest row */
	int64_t sample;
};

void filling_begin_sample(struct filling *filling, const struct row *machine, uint64_t measured)
{
	filling->active = true;
	filling->has_processes = known(machine->all_rows);
	filling->whole = machine->all_rows > 0;
	filling->ages = measured & (WITH_MAX_AGE | WITH_READ_BUDGET);
	row_copy_sample_cells(&filling->machine, machine);
	snprintf(filling->timestamp, sizeof(filling->timestamp), "%s", machine->timestamp);
	filling->machine.timestamp = filling->timestamp;
}

static void free_filled(struct filled *filled)
{
	buffer_free(&filled->packed);
	free(filled);
}

static void forget(struct filling *filling, struct filled *filled)
{
	HASH_REMOVE(filling->all, filled);
	free_filled(filled);
}

bool filling_takes(const struct filling *filling, const struct row *row)
{
	return filling->active && (filling->has_processes || row_is_resource(row) ||
				   row->kind == ROW_GONE || row->kind == ROW_END);
}

void filling_add(struct filling *filling, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct filled *filled = NULL;

	if (row_is_of_sample(row) && !row_is_notice(row) && !row_is_detail(row))
		HASH_FIND(hh, filling->all, &key, sizeof(key), filled);
	if (row_kind_of(row)->role != ROLE_ENTITY) {
		if (filled)
			forget(filling, filled);
		if (row->kind != ROW_GONE)
			row_pack(&filling->held, row);
		return;
	}
	if (!filled) {
		filled = xcalloc(1, sizeof(*filled));
		filled->key = key;
		HASH_ADD(hh, filling->all, key, sizeof(key), filled);
	}
	filled->sample = row->sample;
	filled->packed.length = 0;
	row_pack(&filled->packed, row);
}

static int give_entity_row(const struct filling *filling, const struct filled *filled, row_fn *take,
			   void *context)
{
	struct row row;

	row_unpack(&row, filled->packed.data);
	if (filled->sample != filling->machine.sample) {
		if (row.age_us > 0 || (filling->ages && known(row.age_us)))
			row.age_us = add_known(row.age_us,
					       growth_of(row.time_us, filling->machine.time_us));
		row_copy_sample_cells(&row, &filling->machine);
	}
	return take(context, &row);
}

int filling_end_sample(struct filling *filling, row_fn *take, void *context)
{
	const char *held = filling->held.data;
	struct filled *filled, *next;
	struct row row;
	int err = 0;

	HASH_ITER (hh, filling->all, filled, next) {
		if (filling->whole && filled->sample != filling->machine.sample)
			forget(filling, filled);
		else if (!err)
			err = give_entity_row(filling, filled, take, context);
	}
	while (!err && held && held < filling->held.data + filling->held.length) {
		held = row_unpack(&row, held);
		err = take(context, &row);
	}
	filling->held.length = 0;
	filling->active = false;
	return err;
}

void filling_clear(struct filling *filling)
{
	HASH_RELEASE(filling->all, free_filled);
	buffer_free(&filling->held);
}
