// SPDX-License-Identifier: MIT
#include "findings/loops/loops.h"

#include "base/hash.h"
#include "findings/loops/series.h"
#include "model/names.h"

#define MAX_GOOD_SERIES 4096
#define MAX_PARENTS 4096
#define LOOPS_SPARED 16
#define MAX_CHORES 2 /* commands that a restart loop may run between lives, besides sleep */

/* A parent dies with its child if it follows within this time. A server first stops its workers. */
#define WRAPPER_DELAY_US (300 * US_PER_S / 1000)
#define SERVER_DELAY_US (2 * US_PER_S)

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

	/* Parents that outlived a bad life of it, and then failed in their own right */
	int64_t failed_parents;
	bool parents_loop;
	bool parents_say_why; /* they have a stack or last words */
	char key[];
};

/* How a child ended. */
struct child_end {
	int64_t status; /* as a shell would pass it on; UNKNOWN if the parent ended it */
	int64_t time_us;
	bool is_answer;
	bool of_worker;
	struct tracked_series *tracked; /* or NULL */
	size_t depth;			/* the wrappers in between */
};

/* A live process whose child has ended badly. If it dies with the child, it was only a wrapper. */
struct parent {
	UT_hash_handle hh;
	int64_t pid;
	struct child_end child;
	int64_t chores; /* its other children that have ended since */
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
	for (struct parent *parent = loops->parents; victim->parents; parent = parent->hh.next)
		if (parent->child.tracked == victim) {
			parent->child.tracked = NULL;
			victim->parents--;
		}
	HASH_REMOVE(loops->tracked, victim);
	tracked_free(victim);
}

static void make_key(struct loops *loops, const struct row *row)
{
	const struct identity identity = identity_of(row);

	identity_begin_family_key(&loops->key, &identity);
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
	if (parent->child.tracked)
		parent->child.tracked->parents--;
	HASH_REMOVE(loops->parents, parent);
	free(parent);
}

/* `row` is the process that ended, or a wrapper `end.depth` levels above it. */
static void note_parent(struct loops *loops, const struct row *row, struct child_end end)
{
	struct parent *parent = find_parent(loops, row->ppid);

	/* Whoever adopts an orphan has not started it, unless it is the service's manager. */
	if (row->ppid <= 0 ||
	    (known(row->first_ppid) && row->first_ppid != row->ppid &&
	     !(row->derived.service && name_is_service_manager(row->parent_comm))))
		return;
	if (parent)
		remove_parent(loops, parent);
	else if (HASH_COUNT(loops->parents) == MAX_PARENTS)
		remove_parent(loops, loops->parents);
	parent = xcalloc(1, sizeof(*parent));
	*parent = (struct parent){ .pid = row->ppid, .child = end };
	HASH_ADD(hh, loops->parents, pid, sizeof(parent->pid), parent);
	if (end.tracked) {
		end.tracked->parents++;
		series_note_ancestor(&end.tracked->series, end.depth, row);
	}
}

/* Whether the row only passes on how its child ended, which is counted already. */
static bool dies_with_child(const struct row *row, const struct child_end *child)
{
	int64_t delay_us = row->time_us - child->time_us;
	bool stopped = known(row->killer_pid) && row->killer_pid != row->pid;

	if (!known(child->status))
		return false;
	if (child->of_worker)
		return row->exit_code > 0 && !stopped && !row_is_crash(row) &&
		       delay_us <= SERVER_DELAY_US;
	/* No program picks 128 plus its child's signal by chance, however long it takes. */
	if (shell_status(row) != child->status ||
	    (child->status <= 128 && delay_us > WRAPPER_DELAY_US))
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	return !child->is_answer || name_is_wrapper(row_program(row)) ||
	       (row->parent_comm && strcmp(row->comm, row->parent_comm) == 0 && row->execs <= 0);
}

/* A server that gives up because one worker has failed stops the others, which says nothing new. */
static bool is_stopped_for_sibling(const struct loops *loops, const struct row *row)
{
	const struct parent *parent =
		row->killer_pid == row->ppid ? find_parent(loops, row->ppid) : NULL;

	return parent && parent->child.of_worker && exit_is_of_worker(row) &&
	       exit_was_asked_for(row) && row->time_us - parent->child.time_us <= SERVER_DELAY_US;
}

/* Forgets the row's process as a parent. Returns how its latest child to fail had ended. */
static struct child_end end_parent(struct loops *loops, const struct row *row)
{
	struct parent *parent = find_parent(loops, row->pid);
	struct child_end child = { .status = UNKNOWN };

	/* Else the entry is of an earlier owner of the PID. */
	if (parent && parent->child.time_us >= row->start_us)
		child = parent->child;
	if (parent)
		remove_parent(loops, parent);
	if (child.tracked)
		series_end_parent(&child.tracked->series, row->pid);
	return child;
}

/* Whether the parent has done little but wait since `tracked` last failed. Counts this child. */
static bool is_sole_job(struct loops *loops, const struct row *row,
			const struct tracked_series *tracked)
{
	struct parent *parent = find_parent(loops, row->ppid);

	if (!parent)
		return false;
	if (tracked && parent->child.tracked == tracked)
		return parent->chores <= MAX_CHORES;
	parent->chores += strcmp(row->comm, "sleep") != 0;
	return false;
}

void loops_note_boot(struct loops *loops, int64_t boot)
{
	while (boot != loops->boot && loops->parents)
		remove_parent(loops, loops->parents);
	loops->boot = boot;
}

/* Returns the life's series if the life may be bad; else NULL. */
static struct tracked_series *add_life(struct loops *loops, const struct row *row,
				       struct life *life)
{
	struct tracked_series *tracked;

	make_key(loops, row);
	HASH_FIND(hh, loops->tracked, loops->key.data, loops->key.length, tracked);
	life->sole_job = is_sole_job(loops, row, tracked);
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

int64_t loops_add(struct loops *loops, const struct row *row, bool wanted)
{
	struct tracked_series *tracked;
	struct child_end child, above;
	int64_t new_lives;
	struct life life;

	if (!known(shell_status(row)) || !known(row->start_us))
		return 0;
	above = child = end_parent(loops, row);
	above.depth++;
	above.time_us = row->time_us;
	above.of_worker = false;
	above.status = dies_with_child(row, &child) ? shell_status(row) : UNKNOWN;
	if ((child.tracked || known(above.status)) && above.depth < MAX_WRAPPERS)
		note_parent(loops, row, above);
	if (known(above.status))
		return 0;

	life = life_from_row(row);
	if (life.kind == LIFE_REQUEST || is_stopped_for_sibling(loops, row))
		return 0;
	/* So that making room for this life's series cannot free the child's. */
	if (child.tracked)
		move_to_end(loops, child.tracked);
	tracked = add_life(loops, row, &life);
	if (tracked || life.kind == LIFE_ANSWER)
		note_parent(
			loops, row,
			(struct child_end){
				.status = life.killer == row->ppid ? UNKNOWN : shell_status(row),
				.time_us = row->time_us,
				.is_answer = life.kind == LIFE_ANSWER || life.kind == LIFE_DOUBTFUL,
				.of_worker = life.kind == LIFE_BAD && exit_is_of_worker(row),
				.tracked = tracked });
	if (!tracked)
		return 0;
	if (child.tracked && child.tracked != tracked)
		note_failed_parent(child.tracked, tracked, &life);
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
	bool restarter_exited = streak.restarter.pid && !find_parent(loops, streak.restarter.pid);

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
