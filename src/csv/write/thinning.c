// SPDX-License-Identifier: MIT
#include "csv/write/thinning.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/columns.h"

#define AT(member) offsetof(struct row, member)

/* A cell in shares[] has changed once it moves by more than this, and more than 1% of Pss. */
#define MIN_CHANGE_KB 4

/* The cells that move when other processes map or drop the same pages. */
static const size_t shares[] = {
	AT(memory.pss),		 AT(memory.pss_dirty),	   AT(memory.pss_anon),
	AT(memory.pss_file),	 AT(memory.pss_shmem),	   AT(memory.shared_clean),
	AT(memory.shared_dirty), AT(memory.private_clean), AT(memory.private_dirty),
	AT(memory.referenced),	 AT(memory.swap_pss),
};

/* A live process or a resource, as its latest row in the file has it. */
struct written {
	struct entity_key key;
	UT_hash_handle hh;
	enum row_kind kind;
	char *name;	/* of a resource */
	int64_t sample; /* the latest that had the entity, written or not */
	uint64_t hash;	/* of the cells in which any change counts */
	int64_t shares[ARRAY_SIZE(shares)];
};

uint64_t thinning_begin_part(struct thinning *thinning, uint64_t measured)
{
	enum rows rows = thinning->rows;

	thinning->whole_us = 0;
	thinning->readings_age = measured & (WITH_MAX_AGE | WITH_READ_BUDGET);
	if (rows == ROWS_ALL || rows == ROWS_CHANGED)
		return rows == ROWS_ALL ? measured : measured | WITH_CHANGED_ROWS;
	measured &= ~(HAS_LIVE | HAS_PSS | HAS_ZOMBIES | HAS_HANGS | HAS_THREADS | HAS_RESOURCES |
		      HAS_CGROUPS | WITH_MAX_AGE | WITH_READ_BUDGET);
	return rows == ROWS_EXITS ? measured : measured | ONLY_FAILURES;
}

int64_t thinning_begin_sample(struct thinning *thinning, const struct row *machine)
{
	struct row *blank = &thinning->blank;

	thinning->seen = thinning->left_out = 0;
	thinning->expected = thinning->all;
	thinning->whole =
		!thinning->whole_us || machine->time_us - thinning->whole_us >= WHOLE_SAMPLE_US;
	if (thinning->whole)
		thinning->whole_us = machine->time_us;
	row_clear(blank);
	row_copy_sample_cells(blank, machine);
	snprintf(thinning->timestamp, sizeof(thinning->timestamp), "%s", machine->timestamp);
	blank->timestamp = thinning->timestamp;
	return thinning->rows == ROWS_CHANGED ? thinning->whole : UNKNOWN;
}

static int64_t *number_at(const struct row *row, size_t offset)
{
	return (int64_t *)((const char *)row + offset);
}

static uint64_t hash_of(const struct thinning *thinning, struct row row)
{
	uint64_t hash = 0;

	row_copy_sample_cells(&row, &(struct row){ 0 });
	/* Unless all readings age, a switch between a fresh and an old reading is a change. */
	row.age_us = known(row.age_us) + (row.age_us > 0 && !thinning->readings_age);
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		*number_at(&row, shares[i]) = known(*number_at(&row, shares[i]));
	for (const struct column *column = columns; column < columns + column_count; column++) {
		const char *text = column->type == COLUMN_TEXT ? *column_text(column, &row) : "";

		if (column->type != COLUMN_TEXT)
			hash = hash_mix(hash, (uint64_t)*column_number(column, &row));
		for (; text && *text; text++)
			hash = hash_mix(hash, (unsigned char)*text);
		hash++;
	}
	return hash;
}

static bool has_share_moved(const struct written *written, const struct row *row)
{
	int64_t tolerance_kb = MAX(row->memory.pss / 100, MIN_CHANGE_KB);

	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		if (imaxabs(MAX(*number_at(row, shares[i]), 0) - written->shares[i]) > tolerance_kb)
			return true;
	return false;
}

static struct written *find(struct thinning *thinning, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct written *written = thinning->expected;

	if (!written || written->key.id != key.id || written->key.start_us != key.start_us)
		HASH_FIND(hh, thinning->all, &key, sizeof(key), written);
	if (written)
		thinning->expected = written->hh.next;
	return written;
}

static void written_free(struct written *written)
{
	free(written->name);
	free(written);
}

static void forget(struct thinning *thinning, struct written *written)
{
	thinning->expected = written->hh.next;
	HASH_REMOVE(thinning->all, written);
	written_free(written);
}

static bool has_changed(struct thinning *thinning, const struct row *row)
{
	struct written *written = find(thinning, row);
	bool is_due = !written || thinning->whole;
	uint64_t hash;

	if (!written) {
		written = xcalloc(1, sizeof(*written));
		written->key = row_entity_key(row);
		written->kind = (enum row_kind)row->kind;
		keep_text(&written->name, row_resource_name(row));
		HASH_ADD(hh, thinning->all, key, sizeof(written->key), written);
	}
	written->sample = row->sample;
	thinning->seen++;
	if (!is_due && row->derived.unchanged)
		return false;
	hash = hash_of(thinning, *row);
	if (!is_due && hash == written->hash && !has_share_moved(written, row))
		return false;
	written->hash = hash;
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		written->shares[i] = MAX(*number_at(row, shares[i]), 0);
	return true;
}

bool thinning_keeps(struct thinning *thinning, const struct row *row)
{
	struct written *written;

	if (row->kind == ROW_LIVE && thinning->rows == ROWS_ALL)
		return true;
	if (row_kind_of(row)->role == ROLE_ENTITY)
		return (thinning->rows == ROWS_ALL || thinning->rows == ROWS_CHANGED) &&
		       has_changed(thinning, row);
	written = thinning->rows == ROWS_CHANGED ? find(thinning, row) : NULL;
	if (written)
		forget(thinning, written);
	return thinning->rows != ROWS_FAILURES || row_ended_badly(row) || !known(row->cause);
}

bool thinning_keeps_detail(const struct thinning *thinning, const struct row *row)
{
	return thinning->rows == ROWS_ALL || thinning->rows == ROWS_CHANGED ||
	       (row->kind == ROW_STACK && row->why_taken != TAKEN_HOT);
}

int thinning_end_sample(struct thinning *thinning, int64_t left_out, row_fn *write, void *context)
{
	struct written *written, *next;
	int err = 0;

	thinning->left_out += (size_t)left_out;
	if (thinning->seen + thinning->left_out == HASH_COUNT(thinning->all))
		return 0;
	HASH_ITER (hh, thinning->all, written, next) {
		struct row gone;

		if (written->sample == thinning->blank.sample ||
		    (thinning->left_out && written->kind == ROW_LIVE))
			continue;
		gone = thinning->blank;
		row_set_gone(&gone, written->kind, written->key, written->name);
		if (!err)
			err = write(context, &gone);
		forget(thinning, written);
	}
	return err;
}

void thinning_free(struct thinning *thinning)
{
	HASH_RELEASE(thinning->all, written_free);
}
