// SPDX-License-Identifier: MIT
/* What the keys of `top` do. One table row gives a key its action and its line under `?`. */
#include "commands/top/keys.h"
#include "commands/top/session.h"
#include "text/moments.h"

#define MINUTE_US (60 * US_PER_S)
#define TO_THE_END 1000 /* in place of a number of steps: to the very end */

/* `by` is the direction, and for some keys how far. Returns 0 or a negative errno. */
typedef int key_fn(struct top_session *session, int by);

static int say(struct top_session *session, const char *message)
{
	phrase_add(&session->message, "%s", message);
	return 0;
}

/* `got` is the result of a player_...() move; `if_none` is shown if it is 0. */
static int after_move(struct top_session *session, int got, const char *if_none)
{
	session->paused = true;
	top_session_rank(session);
	return got ? MIN(got, 0) : say(session, if_none);
}

static int step(struct top_session *session, int by)
{
	bool live = !session->config->paths;

	return after_move(session, top_session_step(session, by > 0),
			  by > 0 ? live ? "This is the latest interval; Space goes on."
					: "The recording ends here."
			  : live ? "No earlier interval is kept."
				 : "The recording begins here.");
}

static int go_to(struct top_session *session, int64_t time_us)
{
	const struct time_range *range = &session->config->range;
	int err;

	time_us = MIN(MAX(time_us, range->since_us + 1), range->until_us ?: INT64_MAX);
	err = after_move(session, player_go_to(&session->player, time_us), "");
	top_session_point_at(session, time_us);
	return err;
}

static int jump_minutes(struct top_session *session, int by)
{
	if (abs(by) == TO_THE_END)
		return go_to(session, by > 0 ? INT64_MAX : 0);
	/* Samples are never exactly a minute apart, so this aims at the middle of an interval. */
	return go_to(session,
		     session->player.current->time_us + by * MINUTE_US -
			     MIN(MAX(session->player.current->elapsed_us, 0), MINUTE_US) / 2);
}

static int find_crash(struct top_session *session, int by)
{
	const struct time_range *range = &session->config->range;
	int64_t from_us = session->player.current->reach_us, time_us = UNKNOWN;
	int got, err;

	if (!(session->player.current->measured & HAS_CAUSES))
		return say(
			session,
			"Crashes are not known: that takes the full recording, and exits being watched.");
	got = player_go_to_crash(&session->player, &session->view, by > 0, &time_us);
	if (got > 0 && (time_us < range->since_us || time_us >= (range->until_us ?: INT64_MAX)))
		got = MIN(player_go_to(&session->player, from_us), 0);
	err = after_move(session, got, by > 0 ? "No later crash." : "No earlier crash.");
	top_session_point_at(session, time_us);
	return err;
}

static int take_time(struct top_session *session)
{
	const struct outline *outline;
	struct moment moment;
	int err;

	if (!*session->answer)
		return 0;
	if (!moment_parse(&moment, session->answer))
		return say(session, "A time is like " MOMENT_EXAMPLES ".");
	err = player_outline(&session->player, &outline);
	if (err)
		return err;
	session->message = fmt_bad_moment(outline, &moment, true);
	return *session->message.text ? 0 : go_to(session, outline_find(outline, &moment).at_us[0]);
}

static int take_search(struct top_session *session)
{
	memcpy(session->view.search, session->answer, sizeof(session->answer));
	top_session_rank(session);
	return 0;
}

static int ask(struct top_session *session, int which)
{
	static const struct question questions[] = {
		{ "Go to (03:12:07, +90s, -10m): ", take_time },
		{ "Show only (name, service, user or PID; nothing for all): ", take_search },
	};

	session->question = &questions[which];
	*session->answer = '\0';
	return 0;
}

static int pause_or_play(struct top_session *session, int by)
{
	session->paused = !session->paused;
	if (session->paused || session->config->paths)
		return 0;
	player_go_to(&session->player, INT64_MAX);
	top_session_rank(session);
	return 0;
}

static int change_order(struct top_session *session, int by)
{
	enum measure_id *order = &session->view.order;

	do
		*order =
			(enum measure_id)(((int)*order + PROCESS_MEASURES + by) % PROCESS_MEASURES);
	while (!measures[*order].top_title ||
	       (measures[*order].optional &&
		(measures[*order].needs & ~session->player.current->measured)));
	top_session_rank(session);
	return 0;
}

/* Cycles through the groupings, and then no grouping. */
static int change_grouping(struct top_session *session, int by)
{
	const struct grouping **grouping = &session->view.grouping;
	int at = *grouping ? (int)(*grouping - groupings) : GROUPINGS;

	do
		at = (at + GROUPINGS + 1 + by) % (GROUPINGS + 1);
	while (at == BY_HOST || (at < GROUPINGS && groupings[at].extended &&
				 !(session->player.current->measured & HAS_TIMES)));
	*grouping = at < GROUPINGS ? &groupings[at] : NULL;
	session->page = PAGE_LISTS;
	top_session_rank(session);
	return 0;
}

/* The cursor's line, counted through the three lists as if they were one. */
static size_t cursor_index(const struct top_session *session)
{
	size_t index = MIN(session->cursor.line,
			   MAX(session->top.lists[session->cursor.list].count, 1) - 1);

	for (enum top_list_id id = 0; id < session->cursor.list; id++)
		index += session->top.lists[id].count;
	return index;
}

static void put_cursor(struct top_session *session, size_t index)
{
	session->cursor.shown = false;
	for (enum top_list_id id = 0; id < TOP_LISTS; id++) {
		size_t count = session->top.lists[id].count;

		if (count)
			session->cursor = (struct top_cursor){ id, MIN(index, count - 1), true };
		if (index < count)
			return;
		index -= count;
	}
}

static size_t moved(size_t index, int by)
{
	return (size_t)MAX((ssize_t)index + by, 0);
}

static int move(struct top_session *session, int by)
{
	if (session->page != PAGE_LISTS)
		session->scroll = moved(session->scroll, by);
	else
		put_cursor(session, session->cursor.shown ? moved(cursor_index(session), by) : 0);
	return 0;
}

static int move_page(struct top_session *session, int by)
{
	return move(session, by * MAX(screen_lines() / 2, 1));
}

static int next_list(struct top_session *session, int by)
{
	enum top_list_id id = session->cursor.list;

	for (int tries = 0; tries < TOP_LISTS; tries++) {
		id = (id + 1) % TOP_LISTS;
		if (session->top.lists[id].count) {
			session->cursor = (struct top_cursor){ id, 0, true };
			break;
		}
	}
	return 0;
}

static int open_details(struct top_session *session, int by)
{
	struct group_key *key = &session->detailed.key;

	if (session->page != PAGE_LISTS) {
		session->page = PAGE_LISTS;
		return 0;
	}
	move(session, 0);
	if (!session->cursor.shown)
		return 0;
	free((char *)key->name);
	free((char *)key->qualifier);
	*key = session->top.lists[session->cursor.list].at[session->cursor.line]->group.key;
	key->name = xstrdup(key->name);
	key->qualifier = key->qualifier ? xstrdup(key->qualifier) : NULL;
	session->detailed.list = session->cursor.list;
	session->page = PAGE_DETAILS;
	session->scroll = 0;
	return 0;
}

static int go_back(struct top_session *session, int by)
{
	if (session->page != PAGE_LISTS) {
		session->page = PAGE_LISTS;
		return 0;
	}
	session->cursor = (struct top_cursor){ 0 };
	*session->view.search = '\0';
	top_session_rank(session);
	return 0;
}

static int toggle_page(struct top_session *session, int page)
{
	session->page = session->page == (enum top_page)page ? PAGE_LISTS : (enum top_page)page;
	session->scroll = 0;
	return 0;
}

static int quit(struct top_session *session, int by)
{
	session->loop.over = true;
	return 0;
}

static const struct binding {
	const char *names;
	const char *help;
	key_fn *act;
	int by;
	int key, other_key;	      /* call `act` with `by` */
	int back_key, other_back_key; /* call `act` with -`by` */
} bindings[] = {
	{ "Right Left, l h", "step forward, step back", step, 1, KEY_RIGHT, 'l', KEY_LEFT, 'h' },
	{ "] [", "a minute forward, a minute back", jump_minutes, 1, ']', .back_key = '[' },
	{ "End Home, $ 0", "to the end, to the start", jump_minutes, TO_THE_END, KEY_END, '$',
	  KEY_HOME, '0' },
	{ "t", "jump to a time", ask, 0, .key = 't' },
	{ "n p", "jump to the next crash, the previous crash", find_crash, 1, 'n', 0, 'p', 'N' },
	{ "Space", "pause, or play", pause_or_play, .key = ' ' },
	{ "s S", "sort by the next column, the one before", change_order, 1, 's', .back_key = 'S' },
	{ "g G", "group by program, comm, service, user, cgroup, thread or nothing",
	  change_grouping, 1, 'g', .back_key = 'G' },
	{ "/", "filter by name, service, user or PID", ask, 1, .key = '/' },
	{ "Down Up, j k", "choose a line, or scroll", move, 1, KEY_DOWN, 'j', KEY_UP, 'k' },
	{ "PgDn PgUp", "move or scroll by half a screen", move_page, 1, KEY_PAGE_DOWN,
	  .back_key = KEY_PAGE_UP },
	{ "Tab", "go to the next list", next_list, .key = '\t' },
	{ "Enter", "open the details of that line's processes", open_details, .key = '\n', '\r' },
	{ "Esc", "go back to the lists, and there clear the filter", go_back, .key = KEY_ESCAPE },
	{ "r", "show or hide all limits, disks, file systems and interfaces", toggle_page,
	  PAGE_RESOURCES, .key = 'r' },
	{ "?", "show or hide these keys", toggle_page, PAGE_HELP, .key = '?' },
	{ "q", "quit", quit, .key = 'q' },
};

void top_help(struct buffer *out)
{
	buffer_puts(out, "Keys\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		buffer_printf(out, "  %-17s%s\n", bindings[i].names, bindings[i].help);
}

static int edit_answer(struct top_session *session, int key)
{
	const struct question *question = session->question;
	char *answer = session->answer;
	size_t length = strlen(answer);

	if (key == '\n' || key == '\r' || key == KEY_ESCAPE) {
		session->question = NULL;
		return key == KEY_ESCAPE ? 0 : question->take_answer(session);
	}
	if (key == KEY_DELETE || key == '\b') {
		while (length && (answer[--length] & 0xc0) == 0x80) /* within a UTF-8 character */
			;
	} else if (key == KEY_CONTROL('u')) {
		length = 0;
	} else if (key >= ' ' && key < KEY_UP && length + 1 < sizeof(session->answer)) {
		answer[length++] = (char)key;
	}
	answer[length] = '\0';
	return 0;
}

int top_take_key(struct top_session *session, int key)
{
	*session->message.text = '\0';
	if (session->question)
		return edit_answer(session, key);
	for (const struct binding *at = bindings; at < bindings + ARRAY_SIZE(bindings); at++) {
		if (key == at->key || key == at->other_key)
			return at->act(session, at->by);
		if (key == at->back_key || key == at->other_back_key)
			return at->act(session, -at->by);
	}
	return 0;
}
