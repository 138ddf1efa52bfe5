// SPDX-License-Identifier: MIT
#include "findings/loops/parents.h"

#include "base/hash.h"
#include "model/names.h"

#define MAX_PARENTS 4096
#define MAX_CHORES 2 /* commands that a restart loop may run between lives, besides sleep */

/* A parent dies with its child if it follows within this time. A server first stops its workers. */
#define WRAPPER_DELAY_US (300 * US_PER_S / 1000)
#define SERVER_DELAY_US (2 * US_PER_S)

/* How a child ended. */
struct child_end {
	int64_t status; /* as a shell would pass it on; UNKNOWN if the parent has no cause to */
	int64_t time_us;
	bool is_answer;
	bool of_worker;
	struct series *series; /* or NULL */
	size_t depth;	       /* the wrappers in between */
};

struct parent {
	UT_hash_handle hh;
	int64_t pid;
	struct child_end child;
	int64_t chores; /* its other children that have ended since */
};

static int64_t shell_status(const struct row *row)
{
	return known(row->signal) ? SHELL_SIGNAL_BASE + row->signal : row->exit_code;
}

static struct parent *find_parent(const struct parents *parents, int64_t pid)
{
	struct parent *parent;

	HASH_FIND(hh, parents->all, &pid, sizeof(pid), parent);
	return parent;
}

static void remove_parent(struct parents *parents, struct parent *parent)
{
	if (parent->child.series)
		parent->child.series->parents--;
	HASH_REMOVE(parents->all, parent);
	free(parent);
}

/* `row` is the process that ended, or a wrapper `end.depth` levels above it. */
static void note_parent(struct parents *parents, const struct row *row, struct child_end end)
{
	struct parent *parent = find_parent(parents, row->ppid);

	/* Whoever adopts an orphan has not started it, unless it is the service's manager. */
	if (row->ppid <= 0 || (row_is_orphan(row) && !(row->derived.service &&
						       name_is_service_manager(row->parent_comm))))
		return;
	if (parent)
		remove_parent(parents, parent);
	else if (HASH_COUNT(parents->all) == MAX_PARENTS)
		remove_parent(parents, parents->all);
	parent = xcalloc(1, sizeof(*parent));
	*parent = (struct parent){ .pid = row->ppid, .child = end };
	HASH_ADD(hh, parents->all, pid, sizeof(parent->pid), parent);
	if (end.series) {
		end.series->parents++;
		series_note_ancestor(end.series, end.depth, row);
	}
}

void parents_add(struct parents *parents, const struct row *row, const struct life *life,
		 struct series *series)
{
	note_parent(parents, row,
		    (struct child_end){
			    .status = life->killer == row->ppid ? UNKNOWN : shell_status(row),
			    .time_us = row->time_us,
			    .is_answer = life->kind == LIFE_ANSWER || life->kind == LIFE_DOUBTFUL,
			    .of_worker = life->kind == LIFE_BAD && life->is_worker,
			    .series = series,
		    });
}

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
	    (child->status <= SHELL_SIGNAL_BASE && delay_us > WRAPPER_DELAY_US))
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	return !child->is_answer || name_is_wrapper(row_program(row)) ||
	       (row->parent_comm && strcmp(row->comm, row->parent_comm) == 0 && row->execs <= 0);
}

bool parents_end(struct parents *parents, const struct row *row, struct series **child)
{
	struct parent *parent = find_parent(parents, row->pid);
	struct child_end end = { .status = UNKNOWN };
	bool is_wrapper;

	/* Else the entry is of an earlier owner of the PID. */
	if (parent && parent->child.time_us >= row->start_us)
		end = parent->child;
	if (parent)
		remove_parent(parents, parent);
	*child = end.series;
	if (end.series)
		series_end_parent(end.series, row->pid);
	is_wrapper = dies_with_child(row, &end);
	if ((end.series || is_wrapper) && end.depth + 1 < MAX_WRAPPERS)
		note_parent(parents, row,
			    (struct child_end){ .status = is_wrapper ? shell_status(row) : UNKNOWN,
						.time_us = row->time_us,
						.is_answer = end.is_answer,
						.series = end.series,
						.depth = end.depth + 1 });
	return is_wrapper;
}

bool parents_count_child(struct parents *parents, const struct row *row,
			 const struct series *series)
{
	struct parent *parent = find_parent(parents, row->ppid);

	if (!parent)
		return false;
	if (series && parent->child.series == series)
		return parent->chores <= MAX_CHORES;
	parent->chores += strcmp(row->comm, "sleep") != 0;
	return false;
}

bool parents_stopped_for_sibling(const struct parents *parents, const struct row *row)
{
	const struct parent *parent =
		row->killer_pid == row->ppid ? find_parent(parents, row->ppid) : NULL;

	return parent && parent->child.of_worker && exit_is_of_worker(row) &&
	       exit_was_asked_for(row) && row->time_us - parent->child.time_us <= SERVER_DELAY_US;
}

bool parents_hold(const struct parents *parents, int64_t pid)
{
	return find_parent(parents, pid);
}

void parents_forget_series(struct parents *parents, struct series *series)
{
	for (struct parent *parent = parents->all; series->parents; parent = parent->hh.next)
		if (parent->child.series == series) {
			parent->child.series = NULL;
			series->parents--;
		}
}

void parents_clear(struct parents *parents)
{
	while (parents->all)
		remove_parent(parents, parents->all);
}
