// SPDX-License-Identifier: MIT
#include "csv/read/filling.h"

#include <stdio.h>

#include "base/hash.h"
#include "model/measured.h"
#include "model/packed_row.h"

struct filled {
	struct entity_key key; /* it is found by the ID alone */
	UT_hash_handle hh;
	struct buffer packed; /* its latest row */
	int64_t sample;	      /* of that row */
	bool is_due;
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

static void forget(struct filled **table, struct filled *filled)
{
	HASH_REMOVE(*table, filled);
	free_filled(filled);
}

static struct filled *find(struct filled *table, int64_t id)
{
	struct filled *filled;

	HASH_FIND(hh, table, &id, sizeof(id), filled);
	return filled;
}

bool filling_takes(const struct filling *filling, const struct row *row)
{
	/* It stays ahead of the live rows, one of which may name its process. */
	if (row_is_notice(row))
		return false;
	return filling->active && (filling->has_processes || row_is_resource(row) ||
				   row->kind == ROW_GONE || row->kind == ROW_END);
}

static void make_due(struct filling *filling, struct filled *process)
{
	struct pids *due = &filling->due;

	if (!process || process->is_due)
		return;
	process->is_due = true;
	due->at = grow_array(due->at, due->count, sizeof(*due->at));
	due->at[due->count++] = process->key.id;
}

void filling_repeat(struct filling *filling, int64_t pid)
{
	make_due(filling, find(filling->processes, pid));
}

static struct filled **table_for(struct filling *filling, struct entity_key key)
{
	return key.id < 0 ? &filling->resources : &filling->processes;
}

static void keep_row(struct filling *filling, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct filled **table = table_for(filling, key), *filled = find(*table, key.id);

	/* A PID that is used again. The row that ends its earlier owner may have been lost. */
	if (filled && filled->key.start_us != key.start_us) {
		forget(table, filled);
		filled = NULL;
		filling->must_give_all = true;
	}
	if (!filled) {
		filled = xcalloc(1, sizeof(*filled));
		filled->key = key;
		HASH_ADD(hh, *table, key.id, sizeof(key.id), filled);
		filling->is_unsorted |= row->kind == ROW_LIVE && filled->hh.prev &&
					((struct filled *)filled->hh.prev)->key.id > key.id;
	}
	filled->sample = row->sample;
	filled->packed.length = 0;
	row_pack(&filled->packed, row);
	if (row->kind == ROW_LIVE)
		make_due(filling, filled);
}

static void end_entity(struct filling *filling, struct entity_key key)
{
	struct filled **table = table_for(filling, key), *filled = find(*table, key.id);

	if (filled && filled->key.start_us == key.start_us)
		forget(table, filled);
}

void filling_add(struct filling *filling, const struct row *row)
{
	if (row_kind_of(row)->role == ROLE_ENTITY) {
		keep_row(filling, row);
		return;
	}
	if (row->kind == ROW_EXIT || row->kind == ROW_GONE)
		end_entity(filling, row_entity_key(row));
	row_pack(&filling->held, row);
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

static void forget_missing(struct filled **table, int64_t sample)
{
	struct filled *filled, *next;

	HASH_ITER (hh, *table, filled, next)
		if (filled->sample != sample)
			forget(table, filled);
}

static int give_all(const struct filling *filling, const struct filled *table, row_fn *take,
		    void *context)
{
	int err = 0;

	for (const struct filled *filled = table; filled && !err; filled = filled->hh.next)
		err = give_entity_row(filling, filled, take, context);
	return err;
}

static int compare_pids(const void *a, const void *b)
{
	return descending(*(const int64_t *)b, *(const int64_t *)a);
}

static int compare_processes(const struct filled *a, const struct filled *b)
{
	return compare_pids(&a->key.id, &b->key.id);
}

/* By PID, as in a file with all rows, so that ties between processes fall the same way. */
static void sort_processes(struct filling *filling)
{
	if (filling->is_unsorted)
		HASH_SORT(filling->processes, compare_processes);
	filling->is_unsorted = false;
	if (filling->due.count)
		qsort(filling->due.at, filling->due.count, sizeof(int64_t), compare_pids);
}

/*
 * Empties the list of those that are due, since `take` may ask for a repeat. Returns them, with the
 * first process of all in front: a sample's time is that of its first live row.
 */
static struct filled **take_due(struct filling *filling, size_t *count)
{
	struct filled **due = xcalloc(filling->due.count + 1, sizeof(struct filled *));

	sort_processes(filling);
	*count = filling->processes != NULL;
	due[0] = filling->processes;
	for (size_t i = 0; i < filling->due.count; i++) {
		struct filled *process = find(filling->processes, filling->due.at[i]);

		if (!process || !process->is_due)
			continue;
		process->is_due = false;
		if (process != filling->processes)
			due[(*count)++] = process;
	}
	filling->due.count = 0;
	return due;
}

static int give_processes(struct filling *filling, bool may_leave_out, struct sample *sample,
			  row_fn *take, void *context)
{
	size_t count;
	struct filled **due = take_due(filling, &count);
	int err = 0;

	if (may_leave_out && !filling->whole && !filling->must_give_all)
		sample->left_out = (int64_t)(HASH_COUNT(filling->processes) - count);
	filling->must_give_all = false;
	if (!sample->left_out)
		err = give_all(filling, filling->processes, take, context);
	for (size_t i = 0; i < count && sample->left_out && !err; i++)
		err = give_entity_row(filling, due[i], take, context);
	free(due);
	return err;
}

int filling_end_sample(struct filling *filling, bool may_leave_out, struct sample *sample,
		       row_fn *take, void *context)
{
	const char *held = filling->held.data;
	struct row row;
	int err;

	/* Without a machine row, the sample's rows were passed on as if they were all. */
	if (!filling->active) {
		filling->must_give_all = true;
		return 0;
	}
	if (filling->whole) {
		forget_missing(&filling->resources, filling->machine.sample);
		forget_missing(&filling->processes, filling->machine.sample);
	}
	err = give_all(filling, filling->resources, take, context)
		      ?: give_processes(filling, may_leave_out, sample, take, context);
	while (!err && held && held < filling->held.data + filling->held.length) {
		held = row_unpack(&row, held);
		if (row.kind != ROW_GONE || sample->left_out)
			err = take(context, &row);
	}
	filling->held.length = 0;
	filling->active = false;
	return err;
}

void filling_clear(struct filling *filling)
{
	HASH_RELEASE(filling->resources, free_filled);
	HASH_RELEASE(filling->processes, free_filled);
	free(filling->due.at);
	filling->due = (struct pids){ 0 };
	buffer_free(&filling->held);
}
