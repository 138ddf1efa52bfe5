// SPDX-License-Identifier: MIT
#include "pipeline/entities.h"

#include "base/hash.h"

/* A process with no live row may still be giving back its memory, with its exit row to come. */
#define PATIENCE_SAMPLES 16
#define PATIENCE_US (30 * US_PER_S)

struct entity {
	struct entity_key key;
	UT_hash_handle hh;
	uint32_t labels[LABELS];       /* hashes */
	int64_t reached[MAX_MEASURES]; /* a counter's value, or a gauge's high-water mark */
	int64_t sample;		       /* of its latest row */
	int64_t time_us;
	int64_t predecessor_cpu_ns; /* of the PID's previous owner, if replaced in this sample */
	bool unseen;		    /* its latest row was before the stretch */
	void *data[ENTITY_DATA_SLOTS];
};

struct entity_table {
	entity_visit_fn *visit;
	entity_release_fn *release;
	void *context;
	struct entity *active;
	struct entity *idle;	 /* longest without a row first */
	struct entity *expected; /* rows mostly come in the same order as in the sample before */

	/* The run */
	int64_t began_us;
	bool only_exits;
	int64_t first_sample;
	int64_t sample;
	int64_t swept_in;
	int64_t forgotten_us; /* the latest row of any process that `idle` had no room for */
	bool overflowed;
};

struct entity_table *entity_table_new(entity_visit_fn *visit, entity_release_fn *release,
				      void *context)
{
	struct entity_table *table = xcalloc(1, sizeof(*table));

	*table = (struct entity_table){ .visit = visit, .release = release, .context = context };
	entity_table_clear(table);
	return table;
}

static void deactivate(struct entity_table *table, struct entity *entry)
{
	if (table->expected == entry)
		table->expected = entry->hh.next;
	table->release(table->context, entry->data);
	memset(entry->data, 0, sizeof(entry->data));
	HASH_REMOVE(table->active, entry);
}

static void remove_active(struct entity_table *table, struct entity *entry)
{
	deactivate(table, entry);
	free(entry);
}

void entity_table_clear(struct entity_table *table)
{
	while (table->active)
		remove_active(table, table->active);
	HASH_RELEASE(table->idle, free);
	table->began_us = table->forgotten_us = UNKNOWN;
	table->first_sample = table->sample = table->swept_in = 0;
}

void entity_table_free(struct entity_table *table)
{
	if (table)
		entity_table_clear(table);
	free(table);
}

/*
 * Where exits are not watched, the only sign that a process has ended is that its rows stop. But a
 * filter can stop them for a while too, so its totals are kept in case it comes back.
 */
static void sweep(struct entity_table *table, const struct row *row)
{
	struct entity *entry, *next;

	HASH_ITER (hh, table->active, entry, next) {
		if (entry->sample >= row->sample - PATIENCE_SAMPLES ||
		    entry->time_us >= row->time_us - PATIENCE_US)
			continue;
		deactivate(table, entry);
		HASH_ADD(hh, table->idle, key, sizeof(entry->key), entry);
	}
	while (HASH_COUNT(table->idle) > MAX_IDLE_ENTITIES) {
		entry = table->idle;
		table->forgotten_us = MAX(table->forgotten_us, entry->time_us);
		HASH_REMOVE(table->idle, entry);
		free(entry);
	}
}

static void begin_sample(struct entity_table *table, const struct row *row)
{
	if (!known(table->began_us)) {
		table->began_us = row->time_us;
		table->first_sample = row->sample;
	}
	table->sample = row->sample;
	if (row->sample >= table->swept_in + PATIENCE_SAMPLES) {
		table->swept_in = row->sample;
		sweep(table, row);
	}
	table->expected = table->active;
}

/* Its counters count from zero if it was born during the run, and otherwise from this row. */
static void entry_init(struct entity_table *table, struct entity *entry, const struct row *row)
{
	/* Without Start_Time, whatever is not in the first sample must have come later. */
	bool born = known(row->start_us) ? row->start_us >= table->began_us
					 : row->sample != table->first_sample;
	bool forgotten = born && known(row->start_us) && row->start_us <= table->forgotten_us;

	*entry = (struct entity){
		.key = row_entity_key(row),
		.time_us = born && known(row->start_us) ? row->start_us : row->time_us,
	};
	table->overflowed |= forgotten;
	if (born && !forgotten)
		return;
	/* Of an exit row alone, the part that is from before the run cannot be told. */
	if (table->only_exits) {
		measures_clear(entry->reached);
		return;
	}
	for_each_measure (id)
		entry->reached[id] =
			measure_is_counter(id) ? measure_value(id, row) : measure_peak(id, row);
}

/* Without Start_Time, CPU time that runs backwards is the sign of a reused PID. */
static bool is_new_owner(const struct entity *entry, const struct row *row)
{
	return !known(row->start_us) && known(row->runtime_ns) &&
	       row->runtime_ns + NS_PER_TICK < entry->reached[MEASURE_CPU];
}

static struct entity *wake(struct entity_table *table, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct entity *entry;

	HASH_FIND(hh, table->idle, &key, sizeof(key), entry);
	if (!entry)
		return NULL;
	HASH_REMOVE(table->idle, entry);
	/* After so long, without Start_Time, another name is a sign of a reused PID too. */
	if (is_new_owner(entry, row) ||
	    (!known(row->start_us) && entry->labels[LABEL_COMM] != text_hash(row->comm))) {
		free(entry);
		return NULL;
	}
	HASH_ADD(hh, table->active, key, sizeof(key), entry);
	return entry;
}

static struct entity *find(struct entity_table *table, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct entity *entry = table->expected;

	if (!entry || entry->key.id != key.id || entry->key.start_us != key.start_us)
		HASH_FIND(hh, table->active, &key, sizeof(key), entry);
	if (!entry)
		return wake(table, row);
	table->expected = entry->hh.next;
	return entry;
}

/*
 * The kernel divides CPU time by the ratio of its ticks, so one part can fall while the whole
 * rises. The growth of the two must still add up to that of the whole.
 */
static void split_cpu(struct entity *entry, int64_t system_before, int64_t *amount)
{
	if (!known(amount[MEASURE_SYSTEM]) || !known(amount[MEASURE_CPU])) {
		amount[MEASURE_USER] = amount[MEASURE_SYSTEM] = UNKNOWN;
		return;
	}
	amount[MEASURE_SYSTEM] = MIN(amount[MEASURE_SYSTEM], amount[MEASURE_CPU]);
	amount[MEASURE_USER] = amount[MEASURE_CPU] - amount[MEASURE_SYSTEM];
	entry->reached[MEASURE_SYSTEM] = system_before + amount[MEASURE_SYSTEM];
}

static void measure(struct entity *entry, const struct row *row, struct delta *delta)
{
	int64_t system_before = entry->reached[MEASURE_SYSTEM];
	bool live = row->kind == ROW_LIVE, shared = known(row->memory_owner);

	UNROLLED
	for_each_measure (id) {
		int64_t value = measure_value(id, row), peak = measure_peak(id, row);
		int64_t before = entry->reached[id];

		if (measure_is_counter(id)) {
			delta->amount[id] = growth_of(before, value);
			delta->peak[id] = UNKNOWN;
			entry->reached[id] = MAX(before, value);
		} else {
			bool counted_elsewhere = shared && measures[id].unit == UNIT_KB;

			delta->amount[id] = !live		? UNKNOWN
					    : counted_elsewhere ? MIN(value, 0)
								: value;
			/* A high-water mark that has not moved may be from before the recording. */
			delta->peak[id] = peak == before ? value : MAX(value, peak);
			entry->reached[id] = peak;
		}
	}
	split_cpu(entry, system_before, delta->amount);
}

/* Returns the bits of those that have changed. */
static unsigned int update_labels(struct entity *entry, const struct row *row)
{
	const uint32_t labels[LABELS] = {
		[LABEL_COMM] = text_hash(row->comm),
		[LABEL_PROGRAM] = text_hash(row_program(row)),
		[LABEL_SERVICE] = text_hash(row->derived.service),
		[LABEL_USER] = (uint32_t)(row->uid + 1),
		[LABEL_CGROUP] = text_hash(row->cgroup),
	};
	unsigned int changed = 0;

	for (enum label label = 0; label < LABELS; label++)
		changed |= labels[label] != entry->labels[label] ? LABEL_BIT(label) : 0;
	memcpy(entry->labels, labels, sizeof(labels));
	return changed;
}

static void visit(struct entity_table *table, struct entity *entry, const struct row *row,
		  bool first, unsigned int changed)
{
	struct delta delta;

	delta.first = first || entry->unseen;
	delta.changed = delta.first ? 0 : changed;
	delta.since_us = MIN(entry->time_us, row->time_us);
	measure(entry, row, &delta);

	entry->sample = row->sample;
	entry->time_us = row->time_us;
	entry->unseen = row->derived.before_range;
	if (!entry->unseen)
		table->visit(table->context, row, &delta, entry->data);
}

static void add_live(struct entity_table *table, const struct row *row)
{
	struct entity *entry = find(table, row);
	int64_t predecessor_cpu_ns = 0;
	bool first;

	if (entry && is_new_owner(entry, row)) {
		predecessor_cpu_ns = entry->reached[MEASURE_CPU];
		remove_active(table, entry);
		entry = NULL;
	}
	first = !entry;
	if (first) {
		entry = xcalloc(1, sizeof(*entry));
		entry_init(table, entry, row);

		HASH_ADD(hh, table->active, key, sizeof(entry->key), entry);
	}
	entry->predecessor_cpu_ns = predecessor_cpu_ns;
	visit(table, entry, row, first, update_labels(entry, row));
}

static void add_exit(struct entity_table *table, const struct row *row)
{
	struct entity *entry = find(table, row), passing;
	bool first = true;

	/* No process has both kinds of row in one sample, so that live row was a new owner's. */
	if (entry && (entry->sample != row->sample || known(row->start_us))) {
		visit(table, entry, row, false, update_labels(entry, row));
		remove_active(table, entry);
		return;
	}
	/* Most exits are of processes that never had a live row. They never enter the table. */
	entry_init(table, &passing, row);
	if (entry) {
		first = !entry->predecessor_cpu_ns;
		passing.reached[MEASURE_CPU] =
			add_known(passing.reached[MEASURE_CPU], entry->predecessor_cpu_ns);
		entry->predecessor_cpu_ns = 0;
	}
	visit(table, &passing, row, first, 0);
	table->release(table->context, passing.data);
}

/* Unlike a process's, a resource's counter can start again, and its first row counts nothing. */
static void add_resource(struct entity_table *table, const struct row *row)
{
	const struct row_kind_info *kind = row_kind_of(row);
	struct entity *entry = find(table, row);
	struct delta delta = { .since_us = entry ? entry->time_us : UNKNOWN };

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->key = row_entity_key(row);
		HASH_ADD(hh, table->active, key, sizeof(entry->key), entry);
	}
	for (size_t i = 0; i < kind->measure_count; i++) {
		int64_t value = measure_read(&kind->measures[i], row);
		int64_t before = known(delta.since_us) ? entry->reached[i] : UNKNOWN;

		delta.amount[i] = kind->measures[i].kind == MEASURE_COUNTER
					  ? growth_of(before, value)
					  : value;
		entry->reached[i] = value;
	}
	entry->sample = row->sample;
	entry->time_us = row->time_us;
	if (!row->derived.before_range)
		table->visit(table->context, row, &delta, NULL);
}

void entity_table_add(struct entity_table *table, const struct row *row)
{
	if (row_is_resource(row))
		add_resource(table, row);
	if (row->kind == ROW_START)
		table->began_us = row->time_us;
	if (known(row->measured))
		table->only_exits = !((uint64_t)row->measured & HAS_LIVE);
	if (!row_is_process(row))
		return;
	if (row->sample != table->sample)
		begin_sample(table, row);
	if (row->kind == ROW_LIVE)
		add_live(table, row);
	else
		add_exit(table, row);
}

bool entity_table_overflowed(const struct entity_table *table)
{
	return table->overflowed;
}
