// SPDX-License-Identifier: MIT
#include "commands/diff/changes.h"

#include <math.h>

#define MB ((int64_t)1 << 20)

/* Reads depend on the page cache, and waiting on whatever else runs. */
const struct noise usual_noise[ASPECTS] = {
	[ASPECT_CPU] = { 0.12, 100 * NS_PER_MS },
	[ASPECT_RSS] = { 0.10, 2048 },
	[ASPECT_WAIT] = { 2.00, NS_PER_S },
	[ASPECT_READ] = { 1.00, 32 * MB },
	[ASPECT_WRITE] = { 0.20, 8 * MB },
	[ASPECT_FILES] = { 0.20, 16 },
	[ASPECT_RUNS] = { 0.12, 5 },
};

/* What two programs must share to be paired. Those that are left go on to the next. */
enum likeness {
	SAME_FOLDER,
	SAME_END_OF_FOLDER, /* as in another checkout */
	SAME_SERVICE,
	SAME_NAME,
	SAME_COMM, /* instead of all others, if a recording names no programs */
};

static void make_key(struct buffer *key, const struct program_usage *usage, enum likeness likeness)
{
	const struct identity *identity = &usage->identity;

	key->length = 0;
	key_add(key, likeness == SAME_COMM ? identity->comm : identity_name(identity));
	key_add(key, likeness <= SAME_SERVICE ? identity->service : NULL);
	if (likeness == SAME_FOLDER)
		key_add(key, usage->program.group.key.qualifier);
	else if (likeness == SAME_END_OF_FOLDER)
		key_add(key, basename(identity->folder ?: ""));
}

static void pool_add(struct pool *pool, const struct program_usage *usage)
{
	size_t at = pool->count;

	pool->at = xreallocarray(pool->at, ++pool->count, sizeof(const struct program_usage *));
	pool->at[at] = usage;
	if (usage->sum[ASPECT_CPU] > pool->at[0]->sum[ASPECT_CPU]) {
		pool->at[at] = pool->at[0];
		pool->at[0] = usage;
	}
}

static void free_pair(struct pair *pair)
{
	free(pair->of[SIDE_OLD].at);
	free(pair->of[SIDE_NEW].at);
	free(pair);
}

static struct pair *sort_into_pairs(struct pool left[SIDES], enum likeness likeness)
{
	struct pair *pairs = NULL, *pair;
	struct buffer key = { 0 };

	for (enum side_id side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < left[side].count; i++) {
			make_key(&key, left[side].at[i], likeness);
			HASH_FIND(hh, pairs, key.data, key.length, pair);
			if (!pair)
				HASH_ADD_NEW(pairs, pair, &key);
			pool_add(&pair->of[side], left[side].at[i]);
		}
		left[side].count = 0;
	}
	buffer_free(&key);
	return pairs;
}

/* Takes from `left` what has its like on the other side; in the last round, all. */
static void pair_up(struct comparison *comparison, struct pool left[SIDES], enum likeness likeness)
{
	struct pair *pairs = sort_into_pairs(left, likeness), *pair = pairs, *next;

	comparison->pairs =
		xreallocarray(comparison->pairs, comparison->pair_count + HASH_COUNT(pairs) + 1,
			      sizeof(struct pair *));
	HASH_CLEAR(hh, pairs);
	for (; pair; pair = next) {
		bool in_both = pair->of[SIDE_OLD].count && pair->of[SIDE_NEW].count;

		next = pair->hh.next;
		comparison->in_both += in_both;
		if (in_both || likeness >= SAME_NAME) {
			comparison->pairs[comparison->pair_count++] = pair;
			continue;
		}
		for (enum side_id side = 0; side < SIDES; side++)
			for (size_t i = 0; i < pair->of[side].count; i++)
				pool_add(&left[side], pair->of[side].at[i]);
		free_pair(pair);
	}
}

/* What the recorder costs depends on what it found, and is no change in the machine. */
static bool is_recorder(const struct program_usage *usage)
{
	return (usage->outlives && strcmp(usage->identity.comm, "gossip-bpf") == 0) ||
	       strcmp(usage->identity.comm, "gossip-stacks") == 0;
}

static void find_pairs(struct comparison *comparison)
{
	struct pool left[SIDES] = { 0 };
	bool has_programs = true;

	for (enum side_id side = 0; side < SIDES; side++) {
		const struct usages *usages = &comparison->of[side]->usages;

		has_programs &= usages->has_programs;
		for (struct group *group = usages->groups.groups; group; group = group->hh.next)
			if (!is_recorder(usage_of(group)))
				pool_add(&left[side], usage_of(group));
	}
	for (enum likeness likeness = SAME_FOLDER; has_programs && likeness <= SAME_NAME;
	     likeness++)
		pair_up(comparison, left, likeness);
	pair_up(comparison, left, SAME_COMM);
	free(left[SIDE_OLD].at);
	free(left[SIDE_NEW].at);
}

int64_t pool_total(const struct pool *pool, enum aspect id)
{
	int64_t total = UNKNOWN;

	for (size_t i = 0; i < pool->count; i++) {
		const struct program *program = &pool->at[i]->program;

		if (id == ASPECT_RSS)
			total = MAX(total, program->rss.kb ?: UNKNOWN);
		else
			total = add_known(total,
					  id == ASPECT_RUNS
						  ? program->group.exits
						  : program->group.total[aspect_measures[id]]);
	}
	return total;
}

static bool any_outlives(const struct pool *pool)
{
	for (size_t i = 0; i < pool->count; i++)
		if (pool->at[i]->outlives)
			return true;
	return false;
}

static bool is_resident(const struct comparison *comparison, const struct pair *pair,
			enum side_id side)
{
	for (size_t i = 0; i < pair->of[side].count; i++)
		if (usage_is_resident(&comparison->of[side]->usages, pair->of[side].at[i]))
			return true;
	return false;
}

/* Totals tell only where both recordings hold the same work, from its beginning to its end. */
static bool is_by_total(const struct comparison *comparison, const struct pair *pair)
{
	const struct pool *old = &pair->of[SIDE_OLD], *new = &pair->of[SIDE_NEW];

	return comparison->of_jobs ||
	       (!any_outlives(old) && !any_outlives(new) &&
		pool_total(old, ASPECT_RUNS) == pool_total(new, ASPECT_RUNS));
}

/* What was measured, the most that it may have been, and the square of its standard error. */
struct figure {
	double low;
	double high;
	double variance;
};

static struct average pool_average(const struct usages *usages, const struct pool *pool,
				   enum aspect id)
{
	struct average sum = { 0 };

	for (size_t i = 0; i < pool->count; i++) {
		struct average own = usage_average(usages, pool->at[i], id);

		sum.value += own.value;
		sum.variance += own.variance;
	}
	return sum;
}

/* The largest process; or, of a service with several, what they hold together on average. */
static struct figure memory_figure(const struct report *report, const struct pool *pool,
				   bool is_service)
{
	struct average together = is_service ? pool_average(&report->usages, pool, ASPECT_RSS)
					     : (struct average){ 0 };
	struct figure figure = { .low = (double)MAX(pool_total(pool, ASPECT_RSS), 0) };

	if (together.value > figure.low)
		figure = (struct figure){ .low = together.value, .variance = together.variance };
	figure.high = figure.low;
	/* The 26 columns have no peaks, and then the samples' levels are all there is to compare.
	 */
	for (size_t i = 0; i < pool->count && !(report->problems & NO_PEAKS); i++)
		figure.high = MAX(figure.high, (double)pool->at[i]->program.rss.bound_kb);
	return figure;
}

static struct figure counter_figure(const struct usages *usages, const struct pool *pool,
				    enum aspect id, bool by_rate)
{
	struct average average =
		by_rate ? pool_average(usages, pool, id)
			: (struct average){ .value = (double)MAX(pool_total(pool, id), 0) };
	double seconds = by_rate ? (double)MAX(usages->elapsed_us, 1) / US_PER_S : 1, unseen = 0;

	for (size_t i = 0; i < pool->count && id == ASPECT_CPU; i++)
		unseen += (double)pool->at[i]->program.unseen_cpu_ns;
	return (struct figure){ average.value, average.value + unseen / seconds, average.variance };
}

static double floor_of(const struct comparison *comparison, enum aspect id, bool by_rate)
{
	int64_t shorter_us = MIN(comparison->of[SIDE_OLD]->usages.elapsed_us,
				 comparison->of[SIDE_NEW]->usages.elapsed_us);
	double floor = (double)comparison->noise[id].floor;

	if (!by_rate)
		return floor;
	/* Over a long time, the least trickle would add up to the floor. */
	return floor * US_PER_S / (double)MIN(MAX(shorter_us, 1), FLOOR_SPAN_US);
}

static bool exceeds(double from, double to, double share, double floor)
{
	return to - from > MAX(floor, from * share);
}

/* Returns false for a difference that is noise. */
static bool judge(struct change *change, struct figure old, struct figure new, double share,
		  double floor)
{
	double uneven = STANDARD_ERRORS * sqrt(old.variance + new.variance);
	double difference = fabs(new.low - old.low);

	change->value[SIDE_OLD] = old.low;
	change->value[SIDE_NEW] = new.low;
	change->noise = MAX(MAX(floor, uneven), MIN(old.low, new.low) * share);
	change->weight = difference / floor;
	change->grew = exceeds(old.low, new.high, share, floor);
	if (exceeds(old.high, new.low, share, floor) || exceeds(new.high, old.low, share, floor))
		change->certainty = difference > uneven ? CHANGE_CERTAIN : CHANGE_UNEVEN;
	else if (change->grew || exceeds(new.low, old.high, share, floor))
		change->certainty = CHANGE_UNMEASURED;
	else
		return false;
	return true;
}

static void compare_aspect(struct comparison *comparison, const struct pair *pair, enum aspect id)
{
	bool by_total = is_by_total(comparison, pair);
	bool is_service = !by_total && is_resident(comparison, pair, SIDE_OLD) &&
			  is_resident(comparison, pair, SIDE_NEW);
	struct change change = { .pair = pair,
				 .aspect = id,
				 .by_rate = !by_total && !aspect_is_level(id) };
	double floor = floor_of(comparison, id, change.by_rate);
	struct figure figures[SIDES];

	/* Only samples count descriptors, and they meet a short process by chance. */
	if (id == ASPECT_FILES && !is_service)
		return;
	for (enum side_id side = 0; side < SIDES; side++) {
		const struct usages *usages = &comparison->of[side]->usages;
		const struct pool *pool = &pair->of[side];

		if (id > ASPECT_RSS && !known(pool_total(pool, id)))
			return;
		figures[side] = id == ASPECT_RSS
					? memory_figure(comparison->of[side], pool, is_service)
					: counter_figure(usages, pool, id, !by_total);
		/* Waiting that is small beside the work has slowed nothing. */
		if (id == ASPECT_WAIT)
			floor = MAX(floor,
				    counter_figure(usages, pool, ASPECT_CPU, !by_total).low / 2);
	}
	if (!judge(&change, figures[SIDE_OLD], figures[SIDE_NEW], comparison->noise[id].share,
		   floor))
		return;
	comparison->changes =
		xreallocarray(comparison->changes, comparison->change_count + 1, sizeof(change));
	comparison->changes[comparison->change_count++] = change;
}

static int compare_changes(const void *first, const void *second)
{
	const struct change *a = first, *b = second;

	return (a->weight < b->weight) - (a->weight > b->weight) ?: (int)a->aspect - (int)b->aspect
		?: identity_compare(&pair_usage(a->pair)->identity, &pair_usage(b->pair)->identity);
}

/* Those on one side alone are listed in this order. */
static int compare_pairs(const void *first, const void *second)
{
	const struct program_usage *a = pair_usage(*(struct pair *const *)first),
				   *b = pair_usage(*(struct pair *const *)second);

	return descending(a->program.group.total[MEASURE_CPU], b->program.group.total[MEASURE_CPU])
		       ?: identity_compare(&a->identity, &b->identity);
}

static bool is_whole_job(const struct report *report)
{
	return !(report->problems & (NOT_ONLY_COMMAND | COMMAND_UNFINISHED | COMMAND_TIMED_OUT |
				     NO_START_ROW | NO_END_ROW)) &&
	       !range_is_set(&report->feed.source->range);
}

static bool has_measured(const struct report *report, enum aspect id)
{
	if (id == ASPECT_RUNS)
		return !(report->problems & (NO_EXITS | NO_GOOD_EXITS));
	return known(report->usages.groups.all.total[aspect_measures[id]]) ||
	       (id == ASPECT_CPU && !(report->problems & NO_CPU)) ||
	       (id == ASPECT_RSS && !(report->problems & NO_PEAKS));
}

void comparison_make(struct comparison *comparison, const struct report *old,
		     const struct report *new, const struct noise noise[ASPECTS])
{
	*comparison = (struct comparison){ .of = { old, new },
					   .findings = { finding_index_make(&old->findings),
							 finding_index_make(&new->findings) },
					   .of_jobs = is_whole_job(old) && is_whole_job(new) };
	memcpy(comparison->noise, noise, sizeof(comparison->noise));
	find_pairs(comparison);
	qsort(comparison->pairs, comparison->pair_count, sizeof(struct pair *), compare_pairs);
	for_each_aspect (id) {
		comparison->is_compared[id] = has_measured(old, id) && has_measured(new, id);
		for (size_t i = 0; i < comparison->pair_count && comparison->is_compared[id]; i++)
			if (comparison->pairs[i]->of[SIDE_OLD].count &&
			    comparison->pairs[i]->of[SIDE_NEW].count)
				compare_aspect(comparison, comparison->pairs[i], id);
	}
	if (comparison->change_count)
		qsort(comparison->changes, comparison->change_count, sizeof(struct change),
		      compare_changes);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->pair_count; i++)
		free_pair(comparison->pairs[i]);
	for (enum side_id side = 0; side < SIDES; side++)
		finding_index_free(&comparison->findings[side]);
	free(comparison->pairs);
	free(comparison->changes);
}

const struct program_usage *pair_usage(const struct pair *pair)
{
	return pair->of[pair->of[SIDE_NEW].count ? SIDE_NEW : SIDE_OLD].at[0];
}

bool pair_is_only_in(const struct comparison *comparison, const struct pair *pair,
		     enum side_id side)
{
	const struct pool *pool = &pair->of[side];

	if (!pool->count || pair->of[side == SIDE_OLD ? SIDE_NEW : SIDE_OLD].count)
		return false;
	/* A name that a process had only until its exec is seen by chance. */
	return (comparison->of_jobs && pool_total(pool, ASPECT_RUNS) > 0) ||
	       is_resident(comparison, pair, side) ||
	       pool_total(pool, ASPECT_CPU) > comparison->noise[ASPECT_CPU].floor;
}
