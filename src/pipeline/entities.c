// SPDX-License-Identifier: MIT
#include "pipeline/entities.h"

#include "base/hash.h"

/* A process with no live row may still be giving back its memory, with its exit row to come. */
#define IDLE_AFTER_SAMPLES 16
#define IDLE_AFTER_US (30 * US_PER_S)

struct entity {
	struct entity_key key;
	UT_hash_handle hh;
	uint32_t labels[LABELS];       /* a hash of each label */
	int64_t reached[MAX_MEASURES]; /* a counter's value, or a gauge's high-water mark */
	int64_t sample;		       /* of its latest row */
	int64_t time_us;
	int64_t predecessor_cpu_ns; /* of the PID's previous owner, if replaced in this sample */
	bool before_range;	    /* its latest row was before the time range */
	bool is_present;	    /* a process whose latest row still holds */
	uint32_t round;		    /* the table's, at its latest row */
	void *data[ENTITY_DATA_SLOTS];
};

struct entity_table {
	struct entity_visitor visitor;
	struct entity *active;
	struct entity *idle;	 /* longest without a row first */
	struct entity *expected; /* rows mostly come in the same order as in the sample before */
	uint32_t round;		 /* counts the samples, whatever their numbers are */

	/* The run */
	int64_t machine_us; /* the time of the latest machine row */
	int64_t ended_us;   /* the same, when the previous sample ended */
	int64_t began_us;
	bool only_exits;
	int64_t first_sample;
	int64_t sample;
	int64_t swept_in;
	int64_t forgotten_us; /* the latest row of any process that was evicted from `idle` */
	bool overflowed;
};

struct entity_table *entity_table_new(struct entity_visitor visitor)
{
	struct entity_table *table = xcalloc(1, sizeof(*table));

	table->visitor = visitor;
	entity_table_clear(table);
	return table;
}

/* A row that was left out counts as if it had come with the machine's. */
static void catch_up(const struct entity_table *table, struct entity *entity)
{
	if (entity->is_present)
		entity->time_us = MAX(entity->time_us, table->ended_us);
}

static void make_absent(struct entity_table *table, struct entity *entity)
{
	if (!entity || !entity->is_present)
		return;
	catch_up(table, entity);
	entity->sample = MAX(entity->sample, table->sample - 1);
	entity->is_present = false;
	table->visitor.absent(table->visitor.context, entity->time_us, entity->data);
}

static void deactivate(struct entity_table *table, struct entity *entity)
{
	make_absent(table, entity);
	if (table->expected == entity)
		table->expected = entity->hh.next;
	table->visitor.release(table->visitor.context, entity->data);
	memset(entity->data, 0, sizeof(entity->data));
	HASH_REMOVE(table->active, entity);
}

static void remove_active(struct entity_table *table, struct entity *entity)
{
	deactivate(table, entity);
	free(entity);
}

void entity_table_clear(struct entity_table *table)
{
	while (table->active)
		remove_active(table, table->active);
	HASH_RELEASE(table->idle, free);
	table->began_us = table->forgotten_us = table->machine_us = table->ended_us = UNKNOWN;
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
static void retire_idle(struct entity_table *table, const struct row *row)
{
	struct entity *entity, *next;

	HASH_ITER (hh, table->active, entity, next) {
		if (entity->is_present || entity->sample >= row->sample - IDLE_AFTER_SAMPLES ||
		    entity->time_us >= row->time_us - IDLE_AFTER_US)
			continue;
		deactivate(table, entity);
		if (entity->key.id < 0) /* a resource */
			free(entity);
		else
			HASH_ADD(hh, table->idle, key, sizeof(entity->key), entity);
	}
	while (HASH_COUNT(table->idle) > MAX_IDLE_ENTITIES) {
		entity = table->idle;
		table->forgotten_us = MAX(table->forgotten_us, entity->time_us);
		HASH_REMOVE(table->idle, entity);
		free(entity);
	}
}

static void begin_sample(struct entity_table *table, const struct row *row)
{
	if (!known(table->began_us)) {
		table->began_us = row->time_us;
		table->first_sample = row->sample;
	}
	table->sample = row->sample;
	if (row->sample >= table->swept_in + IDLE_AFTER_SAMPLES) {
		table->swept_in = row->sample;
		retire_idle(table, row);
	}
	table->expected = table->active;
}

/* Counters count from zero for a process born during the run, and otherwise from this row. */
static void process_init(struct entity_table *table, struct entity *entity, const struct row *row)
{
	/* Without Start_Time, whatever is not in the first sample must have come later. */
	bool born = known(row->start_us) ? row->start_us >= table->began_us
					 : row->sample != table->first_sample;
	bool forgotten = born && known(row->start_us) && row->start_us <= table->forgotten_us;

	*entity = (struct entity){
		.key = row_entity_key(row),
		.time_us = born && known(row->start_us) ? row->start_us : row->time_us,
	};
	table->overflowed |= forgotten;
	if (born && !forgotten)
		return;
	/* An exit row alone does not say how much was used before the run. */
	if (table->only_exits) {
		measures_clear(entity->reached);
		return;
	}
	for_each_measure (id)
		entity->reached[id] =
			measure_is_counter(id) ? measure_value(id, row) : measure_peak(id, row);
}

/* Without Start_Time, CPU time that runs backwards is the sign of a reused PID. */
static bool is_pid_reused(const struct entity *entity, const struct row *row)
{
	return !known(row->start_us) && known(row->runtime_ns) &&
	       row->runtime_ns + NS_PER_TICK < entity->reached[MEASURE_CPU];
}

static struct entity *reactivate(struct entity_table *table, struct entity_key key,
				 const struct row *row)
{
	struct entity *entity;

	HASH_FIND(hh, table->idle, &key, sizeof(key), entity);
	if (!entity)
		return NULL;
	HASH_REMOVE(table->idle, entity);
	/* Without Start_Time, a new Comm after an idle time also means a reused PID. */
	if (is_pid_reused(entity, row) ||
	    (!known(row->start_us) && entity->labels[LABEL_COMM] != text_hash(row->comm))) {
		free(entity);
		return NULL;
	}
	HASH_ADD(hh, table->active, key, sizeof(key), entity);
	return entity;
}

static struct entity *find_active(struct entity_table *table, struct entity_key key)
{
	struct entity *entity = table->expected;

	if (!entity || entity->key.id != key.id || entity->key.start_us != key.start_us)
		HASH_FIND(hh, table->active, &key, sizeof(key), entity);
	if (entity)
		table->expected = entity->hh.next;
	return entity;
}

static struct entity *find(struct entity_table *table, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);

	return find_active(table, key) ?: reactivate(table, key, row);
}

/*
 * The kernel divides CPU time by the ratio of its ticks, so one part can fall while the whole
 * rises. The growth of the two must still add up to that of the whole.
 */
static void split_cpu(struct entity *entity, int64_t system_before, int64_t *amount)
{
	if (!known(amount[MEASURE_SYSTEM]) || !known(amount[MEASURE_CPU])) {
		amount[MEASURE_USER] = amount[MEASURE_SYSTEM] = UNKNOWN;
		return;
	}
	amount[MEASURE_SYSTEM] = MIN(amount[MEASURE_SYSTEM], amount[MEASURE_CPU]);
	amount[MEASURE_USER] = amount[MEASURE_CPU] - amount[MEASURE_SYSTEM];
	entity->reached[MEASURE_SYSTEM] = system_before + amount[MEASURE_SYSTEM];
}

static void compute_delta(struct entity *entity, const struct row *row, struct delta *delta)
{
	int64_t system_before = entity->reached[MEASURE_SYSTEM];
	bool live = row->kind == ROW_LIVE, shared = known(row->memory_owner);

	UNROLLED
	for_each_measure (id) {
		int64_t value = measure_value(id, row), peak = measure_peak(id, row);
		int64_t before = entity->reached[id];

		if (measure_is_counter(id)) {
			delta->amount[id] = growth_of(before, value);
			delta->peak[id] = UNKNOWN;
			entity->reached[id] = MAX(before, value);
		} else {
			bool counted_elsewhere = shared && measures[id].unit == UNIT_KB;

			delta->amount[id] = !live		? UNKNOWN
					    : counted_elsewhere ? MIN(value, 0)
								: value;
			/* A high-water mark that has not moved may be from before the recording. */
			delta->peak[id] = peak == before ? value : MAX(value, peak);
			entity->reached[id] = peak;
		}
	}
	split_cpu(entity, system_before, delta->amount);
}

/* Returns LABEL_BIT() of each label that has changed. */
static unsigned int update_labels(struct entity *entity, const struct row *row)
{
	const uint32_t labels[LABELS] = {
		[LABEL_COMM] = text_hash(row->comm),
		[LABEL_PROGRAM] = text_hash(row_program(row)) + text_hash(row->program_folder),
		[LABEL_SERVICE] = text_hash(row->derived.service),
		[LABEL_USER] = (uint32_t)(row->uid + 1),
		[LABEL_CGROUP] = text_hash(row->cgroup) + text_hash(row->cgroup_v1),
	};
	unsigned int changed = 0;

	for (enum label label = 0; label < LABELS; label++)
		changed |= labels[label] != entity->labels[label] ? LABEL_BIT(label) : 0;
	memcpy(entity->labels, labels, sizeof(labels));
	return changed;
}

static void visit(struct entity_table *table, struct entity *entity, const struct row *row,
		  bool first, unsigned int changed)
{
	struct delta delta;

	catch_up(table, entity);
	delta.first = first || entity->before_range;
	delta.changed = delta.first ? 0 : changed;
	delta.since_us = MIN(entity->time_us, row->time_us);
	compute_delta(entity, row, &delta);

	entity->sample = row->sample;
	entity->time_us = row->time_us;
	entity->before_range = row->derived.before_range;
	entity->is_present = row->kind == ROW_LIVE;
	entity->round = table->round;
	if (!entity->before_range)
		table->visitor.visit(table->visitor.context, row, &delta, entity->data);
}

static void add_live(struct entity_table *table, const struct row *row)
{
	struct entity *entity = find(table, row);
	int64_t predecessor_cpu_ns = 0;
	bool first;

	if (entity && is_pid_reused(entity, row)) {
		predecessor_cpu_ns = entity->reached[MEASURE_CPU];
		remove_active(table, entity);
		entity = NULL;
	}
	first = !entity;
	if (first) {
		entity = xcalloc(1, sizeof(*entity));
		process_init(table, entity, row);
		HASH_ADD(hh, table->active, key, sizeof(entity->key), entity);
	}
	entity->predecessor_cpu_ns = predecessor_cpu_ns;
	visit(table, entity, row, first, update_labels(entity, row));
}

static void add_exit(struct entity_table *table, const struct row *row)
{
	struct entity *entity = find(table, row), short_lived;
	bool first = true;

	/* Without Start_Time, a live row in the exit's own sample is of the PID's next owner. */
	if (entity && (entity->sample != row->sample || known(row->start_us))) {
		visit(table, entity, row, false, update_labels(entity, row));
		remove_active(table, entity);
		return;
	}
	/* Most exits are of processes that never had a live row. They never enter the table. */
	process_init(table, &short_lived, row);
	if (entity) {
		first = !entity->predecessor_cpu_ns;
		short_lived.reached[MEASURE_CPU] =
			add_known(short_lived.reached[MEASURE_CPU], entity->predecessor_cpu_ns);
		entity->predecessor_cpu_ns = 0;
	}
	visit(table, &short_lived, row, first, 0);
	table->visitor.release(table->visitor.context, short_lived.data);
}

/*
 * Unlike a process's, a resource's counter can start again. Its first row counts nothing, unless it
 * has a Start_Time in the run.
 */
static void add_resource(struct entity_table *table, const struct row *row)
{
	const struct row_kind_info *kind = row_kind_of(row);
	struct entity *entity = find(table, row);
	struct delta delta = { .since_us = entity ? entity->time_us : UNKNOWN };

	if (!entity) {
		entity = xcalloc(1, sizeof(*entity));
		entity->key = row_entity_key(row);
		HASH_ADD(hh, table->active, key, sizeof(entity->key), entity);
		if (known(table->began_us) && row->start_us >= table->began_us)
			delta.since_us = MIN(row->start_us, row->time_us);
	}
	for (size_t i = 0; i < kind->measure_count; i++) {
		int64_t value = measure_read(&kind->measures[i], row);
		int64_t before = known(delta.since_us) ? entity->reached[i] : UNKNOWN;

		delta.amount[i] = kind->measures[i].kind == MEASURE_COUNTER
					  ? growth_of(before, value)
					  : value;
		entity->reached[i] = value;
	}
	entity->sample = row->sample;
	entity->time_us = row->time_us;
	if (!row->derived.before_range)
		table->visitor.visit(table->visitor.context, row, &delta, NULL);
}

void entity_table_add(struct entity_table *table, const struct row *row)
{
	if (row_is_resource(row))
		add_resource(table, row);
	if (row_opens_sample(row))
		table->machine_us = row->time_us;
	if (row->kind == ROW_GONE)
		make_absent(table, find_active(table, row_entity_key(row)));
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

void entity_table_end_sample(struct entity_table *table, bool all_rows)
{
	for (struct entity *entity = table->active; entity && all_rows; entity = entity->hh.next)
		if (entity->round != table->round)
			make_absent(table, entity);
	table->ended_us = table->machine_us;
	table->round++;
}

bool entity_table_overflowed(const struct entity_table *table)
{
	return table->overflowed;
}
