// SPDX-License-Identifier: MIT
#include "findings/loops/loops.h"

#include "base/hash.h"
#include "findings/loops/series.h"
#include "model/names.h"

#define MAX_GOOD_SERIES 4096
#define MAX_PARENTS 4096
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
	const char *parent_comm; /* in `key` */
	int64_t boot;
	bool wanted;
	int64_t lives_counted; /* the sum of what loops_add() has returned */
	size_t parents;	       /* how many struct parent point here */
	char key[];
};

/* A live process whose child has ended badly. If it ends in the same way, it was only a wrapper. */
struct parent {
	UT_hash_handle hh;
	int64_t pid;
	int64_t status; /* as a shell would pass it on */
	int64_t time_us;
	struct tracked_series *tracked; /* the child's, or NULL */
	size_t depth;			/* the wrappers in between */
};

struct loops {
	/* Good series have their own table, so that they cannot evict a bad one. */
	struct good_series *good;
	/* `tracked` and `parents` have the least recently used first. */
	struct tracked_series *tracked;
	struct parent *parents;

	int64_t boot;
	struct buffer key; /* of the row at hand */
	size_t parent_comm_at;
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
	free(tracked);
}

void loops_free(struct loops *loops)
{
	if (!loops)
		return;
	HASH_RELEASE(loops->good, free);
	HASH_RELEASE(loops->tracked, tracked_free);
	HASH_RELEASE(loops->parents, free);
	buffer_free(&loops->key);
	free(loops);
}

static int64_t loop_lives(const struct tracked_series *tracked)
{
	const struct history *histories[MAX_INSTANCES];
	int64_t lives = 0;

	for (size_t count = series_loops(&tracked->series, histories); count--;)
		lives += history_loop_lives(histories[count]);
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
	for (struct parent *parent = loops->parents; victim->parents; parent = parent->hh.next)
		if (parent->tracked == victim) {
			parent->tracked = NULL;
			victim->parents--;
		}
	HASH_REMOVE(loops->tracked, victim);
	tracked_free(victim);
}

static void make_key(struct loops *loops, const struct row *row)
{
	const struct identity identity = identity_of(row);

	identity_begin_key(&loops->key, &identity);
	key_add(&loops->key, row->parent_program);
	loops->parent_comm_at = loops->key.length;
	key_add(&loops->key, row->parent_comm);
	if (loops->boot)
		buffer_append(&loops->key, &loops->boot, sizeof(loops->boot));
}

static struct good_series *find_good(const struct loops *loops)
{
	struct good_series *good;

	HASH_FIND(hh, loops->good, loops->key.data, loops->key.length, good);
	return good;
}

static void count_good_life(struct loops *loops, const struct life *life)
{
	struct good_series *good = find_good(loops);

	if (!good) {
		/* Forgetting good lives hides no loop; a failing loop is only found sooner. */
		if (HASH_COUNT(loops->good) == MAX_GOOD_SERIES)
			HASH_RELEASE(loops->good, free);
		HASH_ADD_NEW(loops->good, good, &loops->key);
	}
	tally_add(&good->tally, life->starter);
}

/* The new series replaces the row's good_series, and takes over its tally. */
static struct tracked_series *start_tracking(struct loops *loops, const struct row *row)
{
	struct tracked_series *tracked;
	struct good_series *good = find_good(loops);

	if (HASH_COUNT(loops->tracked) == MAX_SERIES)
		evict_series(loops);
	HASH_ADD_NEW(loops->tracked, tracked, &loops->key);
	tracked->parent_comm = tracked->key + loops->parent_comm_at;
	tracked->boot = loops->boot;
	series_init(&tracked->series, row, good ? &good->tally : &(struct tally){ 0 });
	if (good) {
		HASH_REMOVE(loops->good, good);
		free(good);
	}
	return tracked;
}

static int64_t shell_status(const struct row *row)
{
	return known(row->signal) ? 128 + row->signal : row->exit_code;
}

static struct parent *find_parent(const struct loops *loops, int64_t pid)
{
	struct parent *parent;

	HASH_FIND(hh, loops->parents, &pid, sizeof(pid), parent);
	return parent;
}

static void remove_parent(struct loops *loops, struct parent *parent)
{
	if (parent->tracked)
		parent->tracked->parents--;
	HASH_REMOVE(loops->parents, parent);
	free(parent);
}

/* `child` is the process that ended with `status`, or a wrapper `depth` levels above it. */
static void note_parent(struct loops *loops, const struct row *child,
			struct tracked_series *tracked, int64_t status, size_t depth)
{
	struct parent *parent = find_parent(loops, child->ppid);

	/* Whoever adopts an orphan has not started it, unless it is the service's manager. */
	if (child->ppid <= 0 ||
	    (known(child->first_ppid) && child->first_ppid != child->ppid &&
	     !(child->derived.service && name_is_service_manager(child->parent_comm))))
		return;
	if (parent)
		remove_parent(loops, parent);
	else if (HASH_COUNT(loops->parents) == MAX_PARENTS)
		remove_parent(loops, loops->parents);
	parent = xcalloc(1, sizeof(*parent));
	*parent = (struct parent){ .pid = child->ppid, status, child->time_us, tracked, depth };
	HASH_ADD(hh, loops->parents, pid, sizeof(parent->pid), parent);
	if (tracked) {
		tracked->parents++;
		series_note_ancestor(&tracked->series, depth, child);
	}
}

/* Returns whether the row only passes on how its child ended, which is counted already. */
static bool unwrap(struct loops *loops, const struct row *row)
{
	struct parent *found = find_parent(loops, row->pid), parent;
	bool subshell;

	if (!found)
		return false;
	parent = *found;
	remove_parent(loops, found);
	if (parent.time_us < row->start_us) /* an earlier owner of the PID */
		return false;
	if (parent.tracked)
		series_end_instance(&parent.tracked->series, row->pid);
	if (parent.tracked && parent.depth + 1 < MAX_WRAPPERS)
		note_parent(loops, row, parent.tracked, parent.status, parent.depth + 1);
	if (shell_status(row) != parent.status)
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	subshell = row->parent_comm && strcmp(row->comm, row->parent_comm) == 0 && row->execs <= 0;
	return !parent.tracked || !parent.tracked->series.all.query || parent.status > 128 ||
	       subshell || name_is_wrapper(row_program(row));
}

void loops_note_boot(struct loops *loops, int64_t boot)
{
	while (boot != loops->boot && loops->parents)
		remove_parent(loops, loops->parents);
	loops->boot = boot;
}

int64_t loops_add(struct loops *loops, const struct row *row, bool wanted)
{
	struct tracked_series *tracked;
	int64_t new_lives;
	struct life life;

	if (!known(shell_status(row)) || !known(row->start_us) || unwrap(loops, row))
		return 0;
	life = life_from_row(row);
	make_key(loops, row);
	HASH_FIND(hh, loops->tracked, loops->key.data, loops->key.length, tracked);
	if (!tracked && life.kind == LIFE_GOOD) {
		count_good_life(loops, &life);
		return 0;
	}
	if (tracked)
		move_to_end(loops, tracked);
	else
		tracked = start_tracking(loops, row);
	series_add(&tracked->series, row, &life);
	if (life.kind == LIFE_GOOD)
		return 0;
	tracked->wanted |= wanted;
	note_parent(loops, row, tracked, shell_status(row), 0);
	new_lives = MAX(loop_lives(tracked) - tracked->lives_counted, 0);
	tracked->lives_counted += new_lives;
	return new_lives;
}

static int compare_loops(const void *a, const void *b)
{
	const struct crash_loop *first = a, *second = b;
	int order = descending(first->streak.lives, second->streak.lives);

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
				       const struct history *history, int64_t now_us)
{
	struct streak streak = history_loop(history);
	bool restarter_exited = streak.restarter.pid && !find_parent(loops, streak.restarter.pid);

	return (struct crash_loop){
		.identity = tracked->series.identity,
		.parent_comm = tracked->parent_comm,
		.kind = streak.crashed > streak.failed ? LOOP_CRASH : LOOP_FAILING,
		.still_going = tracked->boot == loops->boot && history_goes_on(history, now_us) &&
			       !restarter_exited,
		.streak = streak,
	};
}

struct loop_list loops_find(const struct loops *loops, int64_t now_us)
{
	struct loop_list list = { .dropped = loops->dropped, .forgotten = loops->forgotten };

	for (const struct tracked_series *tracked = loops->tracked; tracked;
	     tracked = tracked->hh.next) {
		const struct history *histories[MAX_INSTANCES];
		size_t count = tracked->wanted ? series_loops(&tracked->series, histories) : 0;

		for (size_t i = 0; i < count; i++) {
			list.at = grow_array(list.at, list.count, sizeof(*list.at));
			list.at[list.count++] = describe_loop(loops, tracked, histories[i], now_us);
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
