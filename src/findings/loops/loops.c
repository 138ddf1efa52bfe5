// SPDX-License-Identifier: MIT
#include "findings/loops/loops.h"

#include "base/hash.h"
#include "findings/loops/series.h"
#include "model/names.h"

#define MAX_GOOD_SERIES 4096
#define MAX_PARENTS 4096
#define LOOPS_SPARED 16

/* A series that has had only good runs. Most are such, so it is kept small. */
struct good_entry {
	UT_hash_handle hh;
	struct tally tally;
	char key[];
};

/* A series that has had another run. */
struct tracked_series {
	UT_hash_handle hh;
	struct series series;
	const char *parent_comm; /* in `key` */
	int64_t boot;
	bool wanted;
	int64_t lives_counted; /* by what loops_add() has returned */
	size_t parents;	       /* that point here */
	char key[];
};

/* A live process whose child has ended badly. If it ends in the same way, it was only a wrapper. */
struct parent {
	UT_hash_handle hh;
	int64_t pid;
	int64_t status; /* as a shell would pass it on */
	int64_t time_us;
	struct tracked_series *entry; /* the child's, or NULL */
	size_t depth;		      /* the wrappers in between */
};

struct loops {
	/* Apart, so that no number of good programs can push out a bad one. */
	struct good_entry *good;
	/* In both, the one that was used longest ago is first. */
	struct tracked_series *entries;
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

static void entry_free(struct tracked_series *entry)
{
	series_release(&entry->series);
	free(entry);
}

void loops_free(struct loops *loops)
{
	if (!loops)
		return;
	HASH_RELEASE(loops->good, free);
	HASH_RELEASE(loops->entries, entry_free);
	HASH_RELEASE(loops->parents, free);
	buffer_free(&loops->key);
	free(loops);
}

static int64_t loop_lives(const struct tracked_series *entry)
{
	const struct history *histories[MAX_INSTANCES];
	int64_t lives = 0;

	for (size_t count = series_loops(&entry->series, histories); count--;)
		lives += history_loop_lives(histories[count]);
	return lives;
}

static void move_to_end(struct loops *loops, struct tracked_series *entry)
{
	unsigned int length = entry->hh.keylen;

	if (!entry->hh.next)
		return;
	HASH_REMOVE(loops->entries, entry);
	HASH_ADD_KEYPTR(hh, loops->entries, entry->key, length, entry);
}

/* Drops the series that ran longest ago, passing over a few loops to find one that is none. */
static void make_room(struct loops *loops)
{
	struct tracked_series *victim;

	for (int spared = 0; spared < LOOPS_SPARED && loop_lives(loops->entries); spared++)
		move_to_end(loops, loops->entries);
	victim = loops->entries;
	if (loop_lives(victim))
		loops->dropped++;
	else if (victim->series.all.current.lives || victim->series.all.held)
		loops->forgotten++;
	for (struct parent *parent = loops->parents; victim->parents; parent = parent->hh.next)
		if (parent->entry == victim) {
			parent->entry = NULL;
			victim->parents--;
		}
	HASH_REMOVE(loops->entries, victim);
	entry_free(victim);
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

static struct good_entry *find_good(const struct loops *loops)
{
	struct good_entry *good;

	HASH_FIND(hh, loops->good, loops->key.data, loops->key.length, good);
	return good;
}

static void count_good_life(struct loops *loops, const struct life *life)
{
	struct good_entry *good = find_good(loops);

	if (!good) {
		/* Forgetting good runs hides no loop. A failing one is then found sooner. */
		if (HASH_COUNT(loops->good) == MAX_GOOD_SERIES)
			HASH_RELEASE(loops->good, free);
		good = xcalloc(1, sizeof(*good) + loops->key.length);
		memcpy(good->key, loops->key.data, loops->key.length);
		HASH_ADD_KEYPTR(hh, loops->good, good->key, loops->key.length, good);
	}
	tally_add(&good->tally, life->starter);
}

/* It takes over the count of the good runs. */
static struct tracked_series *add_entry(struct loops *loops, const struct row *row)
{
	struct tracked_series *entry = xcalloc(1, sizeof(*entry) + loops->key.length);
	struct good_entry *good = find_good(loops);

	if (HASH_COUNT(loops->entries) == MAX_SERIES)
		make_room(loops);
	memcpy(entry->key, loops->key.data, loops->key.length);
	entry->parent_comm = entry->key + loops->parent_comm_at;
	entry->boot = loops->boot;
	series_init(&entry->series, row, good ? &good->tally : &(struct tally){ 0 });
	HASH_ADD_KEYPTR(hh, loops->entries, entry->key, loops->key.length, entry);
	if (good) {
		HASH_REMOVE(loops->good, good);
		free(good);
	}
	return entry;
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
	if (parent->entry)
		parent->entry->parents--;
	HASH_REMOVE(loops->parents, parent);
	free(parent);
}

/* `child` is the run that ended so, or a wrapper `depth` levels above it. */
static void note_parent(struct loops *loops, const struct row *child, struct tracked_series *entry,
			int64_t status, size_t depth)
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
	*parent = (struct parent){ .pid = child->ppid, status, child->time_us, entry, depth };
	HASH_ADD(hh, loops->parents, pid, sizeof(parent->pid), parent);
	if (entry) {
		entry->parents++;
		series_note_ancestor(&entry->series, depth, child);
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
	if (parent.entry)
		series_end_instance(&parent.entry->series, row->pid);
	if (parent.entry && parent.depth + 1 < MAX_WRAPPERS)
		note_parent(loops, row, parent.entry, parent.status, parent.depth + 1);
	if (shell_status(row) != parent.status)
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	subshell = row->parent_comm && strcmp(row->comm, row->parent_comm) == 0 && row->execs <= 0;
	return !parent.entry || !parent.entry->series.all.query || parent.status > 128 ||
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
	struct tracked_series *entry;
	int64_t new_lives;
	struct life life;

	if (!known(shell_status(row)) || !known(row->start_us) || unwrap(loops, row))
		return 0;
	life = life_from_row(row);
	make_key(loops, row);
	HASH_FIND(hh, loops->entries, loops->key.data, loops->key.length, entry);
	if (!entry && life.kind == LIFE_GOOD) {
		count_good_life(loops, &life);
		return 0;
	}
	if (entry)
		move_to_end(loops, entry);
	else
		entry = add_entry(loops, row);
	series_add(&entry->series, row, &life);
	if (life.kind == LIFE_GOOD)
		return 0;
	entry->wanted |= wanted;
	note_parent(loops, row, entry, shell_status(row), 0);
	new_lives = MAX(loop_lives(entry) - entry->lives_counted, 0);
	entry->lives_counted += new_lives;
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
				       const struct tracked_series *entry,
				       const struct history *history, int64_t now_us)
{
	struct streak streak = history_loop(history);
	bool restarter_exited = streak.restarter.pid && !find_parent(loops, streak.restarter.pid);

	return (struct crash_loop){
		.identity = entry->series.identity,
		.parent_comm = entry->parent_comm,
		.kind = streak.crashed > streak.failed ? LOOP_CRASH : LOOP_FAILING,
		.still_going = entry->boot == loops->boot && history_goes_on(history, now_us) &&
			       !restarter_exited,
		.streak = streak,
	};
}

struct loop_list loops_find(const struct loops *loops, int64_t now_us)
{
	struct loop_list list = { .dropped = loops->dropped, .forgotten = loops->forgotten };

	for (const struct tracked_series *entry = loops->entries; entry; entry = entry->hh.next) {
		const struct history *histories[MAX_INSTANCES];
		size_t count = entry->wanted ? series_loops(&entry->series, histories) : 0;

		for (size_t i = 0; i < count; i++) {
			list.at = grow_array(list.at, list.count, sizeof(*list.at));
			list.at[list.count++] = describe_loop(loops, entry, histories[i], now_us);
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
