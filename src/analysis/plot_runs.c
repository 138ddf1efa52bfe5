// SPDX-License-Identifier: MIT
#include "analysis/plot_runs.h"

#include "model/packed_row.h"

static const size_t max_runs[RUN_CLASSES] = { 20000, 10000, 15000, 5000 };

/* As the page has them. Last words go first, then stacks, and then the endings themselves. */
#define ROOM_WITH_LAST_WORDS (400 << 10)
#define ROOM_WITH_STACKS (700 << 10)
#define ROOM (800 << 10)
#define ENDING_BYTES 150

/* A stack is there twice, as a line and in full, and a '<' takes six bytes. */
static size_t page_bytes(const char *text)
{
	size_t bytes = 0;

	for (; text && *text; text++)
		bytes += *text == '<' || (unsigned char)*text < ' ' || (unsigned char)*text > '~'
				 ? 8
				 : 2;
	return bytes;
}

static struct row ending_cells(const struct row *exit)
{
	struct row row;

	row_clear(&row);
	row.cause = exit->cause;
	row.signal = exit->signal;
	row.exit_code = exit->exit_code;
	row.fault_site = exit->fault_site;
	row.killer_comm = exit->killer_pid == exit->pid ? NULL : exit->killer_comm;
	row.pid = 0;
	row.stack = exit->stack;
	row.last_words = exit->last_words;
	return row;
}

/* NULL if it is new, and more than `room` is taken. */
static struct kept_ending *find_ending(struct plot_runs *runs, const struct row *row, size_t room)
{
	struct kept_ending *ending;
	struct buffer packed = { 0 };

	row_pack(&packed, row);
	HASH_FIND(hh, runs->endings, packed.data, packed.length, ending);
	if (!ending && runs->ending_bytes < room) {
		ending = xcalloc(1, sizeof(*ending) + packed.length);
		ending->index = HASH_COUNT(runs->endings);
		memcpy(ending->row, packed.data, packed.length);
		HASH_ADD_KEYPTR(hh, runs->endings, ending->row, packed.length, ending);
		runs->ending_bytes +=
			ENDING_BYTES + page_bytes(row->stack) + page_bytes(row->last_words);
		runs->has_last_words |= row->last_words != NULL;
	}
	buffer_free(&packed);
	return ending;
}

static const struct kept_ending *keep_ending(struct plot_runs *runs, const struct row *exit)
{
	struct row row = ending_cells(exit);
	struct kept_ending *ending = find_ending(runs, &row, ROOM_WITH_LAST_WORDS);

	row.last_words = NULL;
	if (!ending)
		ending = find_ending(runs, &row, ROOM_WITH_STACKS);
	else
		return ending;
	runs->without_clues += exit->last_words || (exit->stack && !ending);
	row.stack = NULL;
	return ending ?: find_ending(runs, &row, ROOM);
}

static bool is_on_grid(const struct run_list *list, const struct kept_run *run)
{
	return run->ordinal % (INT64_C(1) << list->thinnings) == 0;
}

/* Returns how many it took out. */
static size_t thin(struct run_list *list)
{
	size_t before = list->count;

	list->thinnings++;
	list->count = 0;
	for (size_t i = 0; i < before; i++)
		if (is_on_grid(list, &list->at[i]) || i + 1 == before)
			list->at[list->count++] = list->at[i];
	return before - list->count;
}

/* The longest lists go first. Each keeps its first run and its last. */
static void make_room(struct plot_runs *runs, enum run_class kind)
{
	size_t *total = &runs->of[kind].runs;

	for (size_t limit = max_runs[kind]; limit >= 2 && *total > max_runs[kind] / 4 * 3;
	     limit /= 2)
		for (size_t i = 0; i < runs->of[kind].list_count; i++)
			while (runs->of[kind].lists[i]->count > limit)
				*total -= thin(runs->of[kind].lists[i]);
}

static enum run_class class_of(const struct row *exit)
{
	if (!exit)
		return CLASS_RUNNING;
	return row_is_crash(exit)      ? CLASS_CRASHED
	       : row_ended_badly(exit) ? CLASS_FAILED
				       : CLASS_ENDED;
}

void plot_runs_add(struct plot_runs *runs, struct run_list lists[RUN_CLASSES], struct kept_run run,
		   const struct row *exit)
{
	enum run_class kind = class_of(exit);
	struct run_list *list = &lists[kind];

	if (!list->seen) {
		runs->of[kind].lists =
			grow_array(runs->of[kind].lists, runs->of[kind].list_count, sizeof(void *));
		runs->of[kind].lists[runs->of[kind].list_count++] = list;
	}
	run.ordinal = list->seen++;
	run.ending = exit ? keep_ending(runs, exit) : NULL;
	if (list->count && !is_on_grid(list, &list->at[list->count - 1])) {
		list->at[list->count - 1] = run;
		return;
	}
	list->at = grow_array(list->at, list->count, sizeof(run));
	list->at[list->count++] = run;
	if (++runs->of[kind].runs > max_runs[kind] + 2 * runs->of[kind].list_count)
		make_room(runs, kind);
}

void plot_runs_free(struct plot_runs *runs)
{
	for (enum run_class kind = 0; kind < RUN_CLASSES; kind++) {
		for (size_t i = 0; i < runs->of[kind].list_count; i++)
			free(runs->of[kind].lists[i]->at);
		free(runs->of[kind].lists);
	}
	HASH_RELEASE(runs->endings, free);
}
