// SPDX-License-Identifier: MIT
#include "findings/loops/loops.h"

#include "base/hash.h"
#include "findings/loops/parents.h"

#define MAX_GOOD_SERIES 4096
#define LOOPS_SPARED 16

/* A series that has had only good lives. Most series are such, so the struct is small. */
struct good_series {
	UT_hash_handle hh;
	struct tally tally;
	char key[];
};

/* A series that has had a life that was not good. */
struct tracked_series {
	UT_hash_handle hh;
	struct series series;
	char *parent_comm; /* of its first life that may be bad; empty if unknown */
	int64_t boot;
	bool wanted;
	int64_t lives_counted; /* the sum of what loops_add() has returned */

	/* Parents that outlived a bad life of it, and then failed in their own right */
	int64_t failed_parents;
	bool parents_loop;
	bool parents_say_why; /* they have a stack or last words */
	char key[];
};

struct loops {
	/* Good series have their own table, so that they cannot evict a bad one. */
	struct good_series *good;
	struct tracked_series *tracked; /* the least recently used first */
	struct parents parents;

	int64_t boot;
	struct buffer key; /* of the row at hand */
	int64_t dropped;
	int64_t forgotten;
};

struct loops *loops_new(void)
{
	return xcalloc(1, sizeof(struct loops));
}

static void tracked_free(struct tracked_series *tracked)
{
	series_release(&tracked->series);
	free(tracked->parent_comm);
	free(tracked);
}

void loops_free(struct loops *loops)
{
	if (!loops)
		return;
	HASH_RELEASE(loops->good, free);
	parents_clear(&loops->parents);
	HASH_RELEASE(loops->tracked, tracked_free);
	buffer_free(&loops->key);
	free(loops);
}

static int64_t loop_lives(const struct tracked_series *tracked)
{
	struct series_loop found[MAX_INSTANCES];
	int64_t lives = 0;

	for (size_t count = series_loops(&tracked->series, found); count--;)
		lives += history_loop_lives(found[count].history);
	return lives;
}

static void move_to_end(struct loops *loops, struct tracked_series *tracked)
{
	unsigned int length = tracked->hh.keylen;

	if (!tracked->hh.next)
		return;
	HASH_REMOVE(loops->tracked, tracked);
	HASH_ADD_KEYPTR(hh, loops->tracked, tracked->key, length, tracked);
}

/* Drops the least recently used series, but passes over up to LOOPS_SPARED that are loops. */
static void evict_series(struct loops *loops)
{
	struct tracked_series *victim;

	for (int spared = 0; spared < LOOPS_SPARED && loop_lives(loops->tracked); spared++)
		move_to_end(loops, loops->tracked);
	victim = loops->tracked;
	if (loop_lives(victim))
		loops->dropped++;
	else if (victim->series.all.current.lives || victim->series.all.held)
		loops->forgotten++;
	parents_forget_series(&loops->parents, &victim->series);
	HASH_REMOVE(loops->tracked, victim);
	tracked_free(victim);
}

static void make_key(struct loops *loops, const struct row *row)
{
	const struct identity identity = identity_of(row);

	identity_begin_family_key(&loops->key, &identity);
	/* A daemon may die before or after the process that forked it has left. */
	if (row->execs == 0) {
		key_add(&loops->key, row->forked_by ?: row->parent_program ?: row->parent_comm);
	} else {
		key_add(&loops->key, row->parent_program);
		key_add(&loops->key, row->parent_comm);
	}
	if (loops->boot)
		buffer_append(&loops->key, &loops->boot, sizeof(loops->boot));
}

static struct good_series *find_good(const struct loops *loops)
{
	struct good_series *good;

	HASH_FIND(hh, loops->good, loops->key.data, loops->key.length, good);
	return good;
}

static void count_good_life(struct loops *loops, const struct row *row)
{
	struct good_series *good = find_good(loops);

	if (!good) {
		/* Forgetting good lives hides no loop; a failing loop is only found sooner. */
		if (HASH_COUNT(loops->good) == MAX_GOOD_SERIES)
			HASH_RELEASE(loops->good, free);
		HASH_ADD_NEW(loops->good, good, &loops->key);
	}
	tally_add(&good->tally, row);
}

/* The new series replaces the row's good_series, and takes over its tally. */
static struct tracked_series *start_tracking(struct loops *loops, const struct row *row)
{
	struct tracked_series *tracked;
	struct good_series *good = find_good(loops);

	if (HASH_COUNT(loops->tracked) == MAX_SERIES)
		evict_series(loops);
	HASH_ADD_NEW(loops->tracked, tracked, &loops->key);
	tracked->parent_comm = xstrdup(row->parent_comm ?: "");
	tracked->boot = loops->boot;
	series_init(&tracked->series, row, good ? &good->tally : &(struct tally){ 0 });
	if (good) {
		HASH_REMOVE(loops->good, good);
		free(good);
	}
	return tracked;
}

void loops_note_boot(struct loops *loops, int64_t boot)
{
	if (boot != loops->boot)
		parents_clear(&loops->parents);
	loops->boot = boot;
}

/* Returns the life's series if the life may be bad; else NULL. */
static struct tracked_series *add_life(struct loops *loops, const struct row *row,
				       struct life *life)
{
	struct tracked_series *tracked;

	make_key(loops, row);
	HASH_FIND(hh, loops->tracked, loops->key.data, loops->key.length, tracked);
	life->sole_job =
		parents_count_child(&loops->parents, row, tracked ? &tracked->series : NULL);
	if (!tracked && !life_may_be_bad(life)) {
		count_good_life(loops, row);
		return NULL;
	}
	if (tracked)
		move_to_end(loops, tracked);
	else
		tracked = start_tracking(loops, row);
	series_add(&tracked->series, row, life);
	return life_may_be_bad(life) ? tracked : NULL;
}

static void note_failed_parent(struct tracked_series *child, const struct tracked_series *parent,
			       const struct life *life)
{
	child->failed_parents++;
	child->parents_loop |= loop_lives(parent) > 0;
	child->parents_say_why |= life->site.key != 0;
}

static struct tracked_series *tracked_of(struct series *series)
{
	return series ? (void *)((char *)series - offsetof(struct tracked_series, series)) : NULL;
}

int64_t loops_add(struct loops *loops, const struct row *row, bool wanted)
{
	struct tracked_series *tracked, *child;
	struct series *child_series;
	int64_t new_lives;
	struct life life;

	if ((!known(row->signal) && !known(row->exit_code)) || !known(row->start_us) ||
	    parents_end(&loops->parents, row, &child_series))
		return 0;
	life = life_from_row(row);
	if (life.kind == LIFE_REQUEST || parents_stopped_for_sibling(&loops->parents, row))
		return 0;
	/* So that making room for this life's series cannot free the child's. */
	child = tracked_of(child_series);
	if (child)
		move_to_end(loops, child);
	tracked = add_life(loops, row, &life);
	if (tracked || life.kind == LIFE_ANSWER)
		parents_add(&loops->parents, row, &life, tracked ? &tracked->series : NULL);
	if (!tracked)
		return 0;
	if (child && child != tracked)
		note_failed_parent(child, tracked, &life);
	tracked->wanted |= wanted;
	new_lives = MAX(loop_lives(tracked) - tracked->lives_counted, 0);
	tracked->lives_counted += new_lives;
	return new_lives;
}

static bool loop_has_crashes(const struct crash_loop *loop)
{
	for (size_t i = 0; i < loop->streak.ending_count; i++)
		if (loop->streak.endings[i].exit_reason.is_crash)
			return true;
	return false;
}

/* Crashes come before kills and exit codes, and what goes on before what has ended. */
static int urgency_of(const struct crash_loop *loop)
{
	return 2 * loop_has_crashes(loop) + loop->still_going;
}

static int compare_loops(const void *a, const void *b)
{
	const struct crash_loop *first = a, *second = b;
	int order = descending(urgency_of(first), urgency_of(second));

	if (!order)
		order = descending(first->streak.lives, second->streak.lives);
	if (!order)
		order = identity_compare(&first->identity, &second->identity);
	if (!order)
		order = strcmp(first->parent_comm, second->parent_comm);
	if (!order)
		order = descending(second->streak.restarter.pid, first->streak.restarter.pid);
	return order ? order
		     : descending(first->streak.last_death_us, second->streak.last_death_us);
}

static struct crash_loop describe_loop(const struct loops *loops,
				       const struct tracked_series *tracked,
				       struct series_loop found, int64_t now_us)
{
	const struct history *history = found.history;
	struct streak streak = history_loop(history);
	bool restarter_exited =
		streak.restarter.pid && !parents_hold(&loops->parents, streak.restarter.pid);

	return (struct crash_loop){
		.identity = *found.identity,
		.parent_comm = tracked->parent_comm,
		.kind = streak.crashed > streak.failed ? LOOP_CRASH : LOOP_FAILING,
		.still_going = tracked->boot == loops->boot && history_goes_on(history, now_us) &&
			       !restarter_exited,
		.streak = streak,
	};
}

/*
 * Whether the program fails once in each life of a parent that is in a loop itself, and which it
 * did not bring down at once. The parent's loop is then the finding, unless only this one says why.
 */
static bool belongs_to_parent_loop(const struct tracked_series *tracked,
				   const struct crash_loop *loop)
{
	bool says_why = loop->streak.site_count && loop->streak.sites->key;

	return tracked->parents_loop &&
	       tracked->series.all.restarts <= tracked->failed_parents + 1 &&
	       !loop_has_crashes(loop) && (tracked->parents_say_why || !says_why);
}

struct loop_list loops_find(const struct loops *loops, int64_t now_us)
{
	struct loop_list list = { .dropped = loops->dropped, .forgotten = loops->forgotten };

	for (const struct tracked_series *tracked = loops->tracked; tracked;
	     tracked = tracked->hh.next) {
		struct series_loop found[MAX_INSTANCES];
		size_t count = tracked->wanted ? series_loops(&tracked->series, found) : 0;

		for (size_t i = 0; i < count; i++) {
			struct crash_loop loop = describe_loop(loops, tracked, found[i], now_us);

			if (belongs_to_parent_loop(tracked, &loop)) {
				streak_clear(&loop.streak);
				continue;
			}
			list.at = grow_array(list.at, list.count, sizeof(*list.at));
			list.at[list.count++] = loop;
		}
	}
	if (list.count)
		qsort(list.at, list.count, sizeof(*list.at), compare_loops);
	return list;
}

void loop_list_free(struct loop_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		streak_clear(&list->at[i].streak);
	free(list->at);
	*list = (struct loop_list){ 0 };
}
