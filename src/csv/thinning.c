// SPDX-License-Identifier: MIT
#include "csv/thinning.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/columns.h"

#define AT(member) offsetof(struct row, member)

/* A share may move by this much, or by 1% of Pss if that is more, before it is news. */
#define LEAST_NEWS_KB 4

/* These move when other processes map or drop the same pages. */
static const size_t shares[] = {
	AT(memory.pss),		 AT(memory.pss_dirty),	   AT(memory.pss_anon),
	AT(memory.pss_file),	 AT(memory.pss_shmem),	   AT(memory.shared_clean),
	AT(memory.shared_dirty), AT(memory.private_clean), AT(memory.private_dirty),
	AT(memory.referenced),	 AT(memory.swap_pss),
};

/* A live process, as its latest row in the file has it. */
struct written {
	struct process_key key;
	UT_hash_handle hh;
	int64_t sample; /* the latest that had it, with a row or not */
	uint64_t hash;	/* of the cells in which any change is news */
	int64_t shares[ARRAY_SIZE(shares)];
};

uint64_t thinning_begin_part(struct thinning *thinning, uint64_t measured)
{
	enum rows rows = thinning->rows;

	thinning->whole_us = 0;
	thinning->readings_age = measured & (WITH_MAX_AGE | WITH_READ_BUDGET);
	if (rows == ROWS_ALL || rows == ROWS_CHANGED)
		return rows == ROWS_ALL ? measured : measured | WITH_CHANGED_ROWS;
	measured &=
		~(HAS_LIVE | HAS_PSS | HAS_ZOMBIES | HAS_HANGS | WITH_MAX_AGE | WITH_READ_BUDGET);
	return rows == ROWS_EXITS ? measured : measured | ONLY_FAILURES;
}

int64_t thinning_begin_sample(struct thinning *thinning, const struct row *machine)
{
	struct row *gone = &thinning->gone;

	if (thinning->rows != ROWS_CHANGED)
		return UNKNOWN;
	thinning->seen = 0;
	thinning->expected = thinning->all;
	thinning->whole =
		!thinning->whole_us || machine->time_us - thinning->whole_us >= WHOLE_SAMPLE_US;
	if (thinning->whole)
		thinning->whole_us = machine->time_us;
	row_clear(gone);
	row_copy_sample_cells(gone, machine);
	snprintf(thinning->timestamp, sizeof(thinning->timestamp), "%s", machine->timestamp);
	gone->timestamp = thinning->timestamp;
	gone->event = EVENT_GONE;
	return thinning->whole;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static int64_t *number_at(const struct row *row, size_t offset)
{
	return (int64_t *)((const char *)row + offset);
}

static uint64_t hash_of(const struct thinning *thinning, struct row row)
{
	uint64_t hash = 0;

	row_copy_sample_cells(&row, &(struct row){ 0 });
	/* Unless all readings age, it is news when a fresh one follows an old one, or the reverse.
	 */
	row.age_us = known(row.age_us) + (row.age_us > 0 && !thinning->readings_age);
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		*number_at(&row, shares[i]) = known(*number_at(&row, shares[i]));
	for (const struct column *column = columns; column < columns + column_count; column++) {
		const char *text = column->type == COLUMN_TEXT ? *column_text(column, &row) : "";

		if (column->type != COLUMN_TEXT)
			hash = mix(hash, (uint64_t)*column_number(column, &row));
		for (; text && *text; text++)
			hash = mix(hash, (unsigned char)*text);
		hash++;
	}
	return hash;
}

static bool has_share_moved(const struct written *written, const struct row *row)
{
	int64_t tolerance_kb = MAX(row->memory.pss / 100, LEAST_NEWS_KB);

	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		if (imaxabs(MAX(*number_at(row, shares[i]), 0) - written->shares[i]) > tolerance_kb)
			return true;
	return false;
}

static struct written *find(struct thinning *thinning, const struct row *row)
{
	const struct process_key key = row_key(row);
	struct written *written = thinning->expected;

	if (!written || written->key.pid != key.pid || written->key.start_us != key.start_us)
		HASH_FIND(hh, thinning->all, &key, sizeof(key), written);
	if (written)
		thinning->expected = written->hh.next;
	return written;
}

static void forget(struct thinning *thinning, struct written *written)
{
	thinning->expected = written->hh.next;
	HASH_REMOVE(thinning->all, written);
	free(written);
}

static bool has_news(struct thinning *thinning, const struct row *row)
{
	struct written *written = find(thinning, row);
	bool is_due = !written || thinning->whole;
	uint64_t hash;

	if (!written) {
		written = xcalloc(1, sizeof(*written));
		written->key = row_key(row);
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

	if (row->event == EVENT_LIVE)
		return thinning->rows == ROWS_CHANGED ? has_news(thinning, row)
						      : thinning->rows == ROWS_ALL;
	written = thinning->all ? find(thinning, row) : NULL;
	if (written)
		forget(thinning, written);
	return thinning->rows != ROWS_FAILURES || row_ended_badly(row) || !known(row->cause);
}

int thinning_end_sample(struct thinning *thinning, row_fn *write, void *context)
{
	struct written *written, *next;
	int err = 0;

	if (thinning->seen == HASH_COUNT(thinning->all))
		return 0;
	HASH_ITER (hh, thinning->all, written, next) {
		if (written->sample == thinning->gone.sample)
			continue;
		thinning->gone.pid = written->key.pid;
		thinning->gone.start_us = written->key.start_us;
		forget(thinning, written);
		if (!err)
			err = write(context, &thinning->gone);
	}
	return err;
}

void thinning_free(struct thinning *thinning)
{
	HASH_RELEASE(thinning->all, free);
}
