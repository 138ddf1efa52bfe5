// SPDX-License-Identifier: MIT
#include "commands/report/html/plot_lives.h"

#include "model/packed_row.h"

static const size_t max_lives[LIFE_CLASSES] = { 20000, 10000, 15000, 5000 };

/* Bytes in the page. As they fill, last words are dropped, then stacks, then whole endings. */
#define ROOM_WITH_LAST_WORDS (400 << 10)
#define ROOM_WITH_STACKS (700 << 10)
#define ROOM (800 << 10)
#define ENDING_BYTES 150

/* The page has a stack twice, as a line and in full, and an escaped '<' takes six bytes. */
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
	row.memory_max = exit->memory_max;
	row.fault_site = exit->fault_site;
	row.killer_comm = exit->killer_pid == exit->pid ? NULL : exit->killer_comm;
	row.pid = 0;
	row.stack = exit->stack;
	row.last_words = exit->last_words;
	return row;
}

/* Finds or adds the ending. NULL if it is new and the endings already take `room` bytes. */
static struct kept_ending *find_ending(struct plot_lives *lives, const struct row *row, size_t room)
{
	struct kept_ending *ending;
	struct buffer packed = { 0 };

	row_pack(&packed, row);
	HASH_FIND(hh, lives->endings, packed.data, packed.length, ending);
	if (!ending && lives->ending_bytes < room) {
		ending = xcalloc(1, sizeof(*ending) + packed.length);
		ending->index = HASH_COUNT(lives->endings);
		memcpy(ending->row, packed.data, packed.length);
		HASH_ADD_KEYPTR(hh, lives->endings, ending->row, packed.length, ending);
		lives->ending_bytes +=
			ENDING_BYTES + page_bytes(row->stack) + page_bytes(row->last_words);
		lives->has_last_words |= row->last_words != NULL;
	}
	buffer_free(&packed);
	return ending;
}

static const struct kept_ending *keep_ending(struct plot_lives *lives, const struct row *exit)
{
	struct row row = ending_cells(exit);
	struct kept_ending *ending = find_ending(lives, &row, ROOM_WITH_LAST_WORDS);

	if (ending)
		return ending;
	row.last_words = NULL;
	ending = find_ending(lives, &row, ROOM_WITH_STACKS);
	lives->without_details += exit->last_words || (exit->stack && !ending);
	row.stack = NULL;
	return ending ?: find_ending(lives, &row, ROOM);
}

static bool is_on_grid(const struct life_list *list, const struct kept_life *life)
{
	return life->ordinal % (INT64_C(1) << list->thinnings) == 0;
}

/* Drops every second life, and returns how many were dropped. */
static size_t thin(struct life_list *list)
{
	size_t before = list->count;

	list->thinnings++;
	list->count = 0;
	for (size_t i = 0; i < before; i++)
		if (is_on_grid(list, &list->at[i]) || i + 1 == before)
			list->at[list->count++] = list->at[i];
	return before - list->count;
}

/* Thins the longest lists first. Each keeps its first life and its last. */
static void make_room(struct plot_lives *lives, enum life_class kind)
{
	size_t *total = &lives->of[kind].lives;

	for (size_t limit = max_lives[kind]; limit >= 2 && *total > max_lives[kind] / 4 * 3;
	     limit /= 2)
		for (size_t i = 0; i < lives->of[kind].list_count; i++)
			while (lives->of[kind].lists[i]->count > limit)
				*total -= thin(lives->of[kind].lists[i]);
}

static enum life_class class_of(const struct row *exit)
{
	if (!exit)
		return CLASS_RUNNING;
	return row_is_crash(exit)      ? CLASS_CRASHED
	       : row_ended_badly(exit) ? CLASS_FAILED
				       : CLASS_ENDED;
}

void plot_lives_add(struct plot_lives *lives, struct life_list lists[LIFE_CLASSES],
		    struct kept_life life, const struct row *exit)
{
	enum life_class kind = class_of(exit);
	struct life_list *list = &lists[kind];

	if (!list->seen) {
		lives->of[kind].lists = grow_array(lives->of[kind].lists,
						   lives->of[kind].list_count, sizeof(void *));
		lives->of[kind].lists[lives->of[kind].list_count++] = list;
	}
	life.ordinal = list->seen++;
	life.ending = exit ? keep_ending(lives, exit) : NULL;
	if (list->count && !is_on_grid(list, &list->at[list->count - 1])) {
		list->at[list->count - 1] = life;
		return;
	}
	list->at = grow_array(list->at, list->count, sizeof(life));
	list->at[list->count++] = life;
	if (++lives->of[kind].lives > max_lives[kind] + 2 * lives->of[kind].list_count)
		make_room(lives, kind);
}

void plot_lives_free(struct plot_lives *lives)
{
	for (enum life_class kind = 0; kind < LIFE_CLASSES; kind++) {
		for (size_t i = 0; i < lives->of[kind].list_count; i++)
			free(lives->of[kind].lists[i]->at);
		free(lives->of[kind].lists);
	}
	HASH_RELEASE(lives->endings, free);
}
