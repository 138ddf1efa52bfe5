// SPDX-License-Identifier: MIT
#include "findings/limits/limits.h"

#include <inttypes.h>

#include "model/service.h"

#define MAX_PAUSE_US (5 * US_PER_S)
#define MIN_LOST_US US_PER_S
#define MIN_SLOWED_US (18 * US_PER_S / 10) /* two samples, less their jitter */
#define DYING_US (2 * US_PER_S)		   /* from being refused to the exit */

const char *const limit_kind_names[LIMIT_KINDS] = { "memory",	"disk_full",	"inodes",
						    "pids",	"files",	"cpu_quota",
						    "io_bytes", "io_operations" };

static void free_texts(struct limit_hit *hit)
{
	free((char *)hit->name);
	free((char *)hit->device);
	free((char *)hit->writer);
}

static void limit_free(struct limit *limit)
{
	free_texts(&limit->last);
	identity_free(&limit->last.who);
	free(limit);
}

static void forget(struct limits *limits, struct limit *limit)
{
	HASH_REMOVE(limits->all, limit);
	limit_free(limit);
}

/* A container that is killed at each run has a new cgroup each time, but is one finding. */
static bool goes_by_program(const struct limit_hit *hit)
{
	char family[SERVICE_BYTES];

	return !hit->name || (hit->cost.kills > 0 && hit->who.comm &&
			      service_family(family, hit->who.service) == family);
}

static void make_room(struct limits *limits)
{
	struct limit *oldest = limits->all;

	if (HASH_COUNT(limits->all) < MAX_LIMITS)
		return;
	for (struct limit *limit = oldest; limit; limit = limit->hh.next)
		if (limit->is_finding == oldest->is_finding
			    ? limit->last.time_us < oldest->last.time_us
			    : oldest->is_finding)
			oldest = limit;
	limits->dropped++;
	forget(limits, oldest);
}

static struct limit *find_or_add(struct limits *limits, const struct limit_hit *hit)
{
	/* The size of some file systems moves with their use. */
	const int64_t numbers[] = { hit->kind, limit_is_of_file_system(hit->kind) ? 0 : hit->size,
				    hit->is_of_writes };
	struct buffer *key = &limits->key;
	struct limit *limit;

	key->length = 0;
	if (goes_by_program(hit))
		identity_begin_family_key(key, &hit->who);
	else
		key_add(key, hit->name);
	buffer_append(key, numbers, sizeof(numbers));
	HASH_FIND(hh, limits->all, key->data, key->length, limit);
	if (limit)
		return limit;
	make_room(limits);
	HASH_ADD_NEW(limits->all, limit, key);
	limit->first_us = hit->since_us;
	limit->cost = NO_COST;
	return limit;
}

static const char *copy_or_null(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

/* Each sample votes with its weight, and a program stays ahead until others have outweighed it. */
static void keep_hit(struct limit_hit *kept, const struct limit_hit *hit)
{
	struct limit_hit before = *kept;
	bool is_same = before.who.comm && hit->who.comm &&
		       strcmp(identity_name(&before.who), identity_name(&hit->who)) == 0;

	*kept = *hit;
	kept->name = copy_or_null(hit->name);
	kept->device = copy_or_null(hit->device);
	kept->writer = copy_or_null(before.writer ?: hit->writer);
	kept->wanted |= before.wanted;
	kept->who = before.who;
	kept->weight = is_same ? add_known(before.weight, hit->weight)
			       : imaxabs(before.weight - hit->weight);
	if (hit->who.comm && (is_same || hit->weight >= before.weight))
		identity_merge(&kept->who, hit->who);
	free_texts(&before);
}

static struct span *latest_span(const struct limit *limit)
{
	return (struct span *)&limit->spans[(limit->span_count - 1) % KEPT_SPANS];
}

static void add_time(struct limit *limit, const struct limit_hit *hit)
{
	struct span *span = limit->span_count ? latest_span(limit) : NULL;
	int64_t previous_us = hit->time_us - hit->gap_us;

	limit->first_us = MIN(limit->first_us, hit->since_us);
	if (!span || previous_us - span->to_us > MAX_PAUSE_US) {
		limit->span_count++;
		*latest_span(limit) = (struct span){ hit->since_us, hit->time_us };
		limit->held_us += hit->time_us - hit->since_us;
		return;
	}
	/* What was full at two samples in a row is taken to have been full between them. */
	limit->held_us +=
		growth_of(previous_us <= span->to_us ? span->to_us : hit->since_us, hit->time_us);
	span->to_us = MAX(span->to_us, hit->time_us);
}

static bool has_cost_enough(const struct limit *limit)
{
	switch (limit->last.kind) {
	case LIMIT_CPU_QUOTA:
		return limit->cost.lost_us >= MIN_LOST_US;
	case LIMIT_MEMORY:
	case LIMIT_IO_BYTES:
	case LIMIT_IO_OPERATIONS:
		return limit->cost.kills > 0 || limit->held_us >= MIN_SLOWED_US;
	default:
		return true;
	}
}

struct limit *limits_add(struct limits *limits, const struct limit_hit *hit)
{
	struct limit *limit = find_or_add(limits, hit);
	struct limit_cost *cost = &limit->cost;

	add_time(limit, hit);
	keep_hit(&limit->last, hit);
	limit->sample = limits->sample;
	cost->lost_us = add_known(cost->lost_us, hit->cost.lost_us);
	cost->refused_forks = add_known(cost->refused_forks, hit->cost.refused_forks);
	cost->kills = add_known(cost->kills, hit->cost.kills);
	cost->reread_kb = add_known(cost->reread_kb, hit->cost.reread_kb);
	limit->is_in_exit_rows |= hit->cost.kills > 0 && known(hit->pid);
	limit->is_finding = has_cost_enough(limit);
	return limit;
}

static bool has_victim(const struct limit *limit, const struct identity *victim)
{
	for (size_t i = 0; i < MIN(limit->victim_count, KEPT_VICTIMS); i++)
		if (limit->victims[i] == text_hash(identity_name(victim)))
			return true;
	return false;
}

void limit_add_victim(struct limit *limit, const struct identity *victim)
{
	if (!has_victim(limit, victim))
		limit->victims[limit->victim_count++ % KEPT_VICTIMS] =
			text_hash(identity_name(victim));
}

struct span limit_span(const struct limit *limit)
{
	return (struct span){ limit->first_us, latest_span(limit)->to_us };
}

bool limit_is_recent(const struct limit *limit, int64_t now_us, int64_t slack_us)
{
	return latest_span(limit)->to_us >= now_us - slack_us;
}

void limits_begin_sample(struct limits *limits, int64_t previous_us)
{
	struct limit *limit, *next;

	limits->sample++;
	HASH_ITER (hh, limits->all, limit, next)
		if (!limit->is_finding && !limit_is_recent(limit, previous_us, MAX_PAUSE_US))
			forget(limits, limit);
}

static int compare_limits(const struct limit *a, const struct limit *b)
{
	return descending(b->last.kind, a->last.kind)
		       ?: descending(a->cost.lost_us, b->cost.lost_us)
			       ?: descending(a->held_us, b->held_us);
}

void limits_finish(struct limits *limits)
{
	limits_begin_sample(limits, INT64_MAX);
	HASH_SORT(limits->all, compare_limits);
}

void limits_free(struct limits *limits)
{
	HASH_RELEASE(limits->all, limit_free);
	buffer_free(&limits->key);
}

/* A limit is seen only at samples, so it may have been reached a gap earlier, and left a gap later.
 */
static bool covers(const struct limit *limit, int64_t time_us)
{
	int64_t gap_us = limit->last.gap_us;

	for (int64_t i = 0; i < MIN(limit->span_count, KEPT_SPANS); i++)
		if (time_us >= limit->spans[i].from_us - gap_us &&
		    time_us <= limit->spans[i].to_us + gap_us + DYING_US)
			return true;
	return false;
}

static bool speaks_of_full_disk(const char *words)
{
	static const char *const phrases[] = { "no space left", "ENOSPC",   "disk full",
					       "disk is full",	"errno 28", "errno: 28",
					       "os error 28" };

	for (size_t i = 0; i < ARRAY_SIZE(phrases) && words; i++)
		if (strcasestr(words, phrases[i]))
			return true;
	return false;
}

static bool can_explain(const struct limit *limit, const struct death *death)
{
	const struct exit_reason *reason = death->reason;
	const struct limit_hit *hit = &limit->last;

	if (reason->oom_kill != (hit->kind == LIMIT_MEMORY && limit->cost.kills > 0))
		return false;
	if (limit_is_of_file_system(hit->kind))
		return speaks_of_full_disk(death->last_words) ||
		       (hit->writer && !*reason->killer &&
			strcmp(hit->writer, identity_name(death->identity)) == 0);
	if (!has_victim(limit, death->identity))
		return false;
	if (reason->oom_kill)
		return reason->memory_max_kb == (limit->is_in_exit_rows ? hit->size : 0);
	/* Being slow ends a process only through another one that gives up on it. */
	return hit->kind == LIMIT_PIDS || hit->kind == LIMIT_FILES || *reason->killer;
}

/* Of two limits of one kind, the one that was reached last is the likelier. A tie names neither. */
const struct limit *limits_behind(const struct limits *limits, const struct death *death)
{
	const struct limit *found = NULL;
	bool is_tie = false;

	for (const struct limit *limit = limits->all; limit; limit = limit->hh.next) {
		if (!covers(limit, death->time_us) || !can_explain(limit, death) ||
		    (found &&
		     (found->last.kind != limit->last.kind || limit->first_us < found->first_us)))
			continue;
		is_tie = found && limit->first_us == found->first_us;
		found = limit;
	}
	return is_tie ? NULL : found;
}
