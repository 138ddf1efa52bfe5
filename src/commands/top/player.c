// SPDX-License-Identifier: MIT
#include "commands/top/player.h"

#include <sys/stat.h>

#include "csv/read/replay.h"

#define HISTORY_BYTES (32 << 20)

/* The search for an earlier crash goes back this far at first, and further with each try. */
#define FIRST_LOOK_BACK_US (60 * US_PER_S)
#define LOOK_BACK_FACTOR 8

/* `time_us` is a time in the interval that shows the row. */
static void note_crash(struct crash_search *search, const struct row *row, int64_t time_us)
{
	if (!search->view || row->kind != ROW_EXIT || !row_is_crash(row) ||
	    time_us <= search->after_us || time_us > search->until_us ||
	    !top_view_accepts(search->view, row))
		return;
	if (!known(search->found_us) || (time_us > search->found_us) == search->latest) {
		search->found_us = time_us;
		search->death_us = row->time_us;
	}
}

/* Live, a row that had to wait for its stack is in a later interval than its time. */
static void note_kept_crashes(struct player *player)
{
	for (size_t i = 0; i < player->intervals.count; i++) {
		const struct interval *interval = player->intervals.at[i];
		int64_t least_us = player->paths ? 0 : interval->after_us + 1;

		for_each_entry (entry, interval)
			note_crash(&player->search, &entry.row, MAX(entry.row.time_us, least_us));
	}
}

static int add_row(void *context, const struct row *row)
{
	note_crash(context, row, row->time_us);
	return 0;
}

static void attach(struct player *player, size_t max_bytes)
{
	feed_init(&player->feed, player->source);
	intervals_attach(&player->intervals, &player->feed, max_bytes);
	feed_add_sink(&player->feed,
		      (struct sink){ .context = &player->search, .add_row = add_row });
}

void player_init_live(struct player *player, struct source *source, bool history)
{
	*player = (struct player){ .source = source, .at_end = true };
	attach(player, history ? HISTORY_BYTES : 0);
}

void player_init_recording(struct player *player, char *const *paths, size_t count, bool may_skip,
			   struct progress progress)
{
	*player = (struct player){
		.paths = paths, .path_count = count, .may_skip = may_skip, .progress = progress
	};
}

static void close_source(struct player *player)
{
	feed_finish(&player->feed);
	intervals_clear(&player->intervals);
	if (player->paths)
		source_close(player->source);
	player->source = NULL;
}

void player_free(struct player *player)
{
	close_source(player);
	interval_hold(&player->current, NULL);
	outline_free(&player->outline);
}

static off_t size_of_files(const struct player *player)
{
	struct stat status;
	off_t size = 0;

	for (size_t i = 0; i < player->path_count; i++)
		size += stat(player->paths[i], &status) ? 0 : status.st_size;
	return size;
}

static int reopen(struct player *player)
{
	int err;

	close_source(player);
	player->size = size_of_files(player);
	player->at_end = player->has_skipped = false;
	err = replay_open(&player->source, player->paths, player->path_count);
	if (err)
		return err;
	player->source->progress = player->progress;
	attach(player, HISTORY_BYTES);
	return 0;
}

/* Whether reading on can reach `time_us`. The file may have grown since its end was read. */
static bool can_read_on_to(const struct player *player, int64_t time_us)
{
	const struct intervals *kept = &player->intervals;

	if (!player->source || time_us <= (kept->count ? kept->at[0]->after_us : kept->reach_us))
		return false;
	return !player->at_end || intervals_find(kept, time_us) ||
	       size_of_files(player) == player->size;
}

static int begin_reading(struct player *player, int64_t from_us, struct skip skip)
{
	int err = can_read_on_to(player, from_us) ? 0 : reopen(player);

	if (!err && player->may_skip)
		player->source->skip = skip;
	return err;
}

static int read_sample(struct player *player)
{
	int got = feed_next(&player->feed);

	player->at_end = !got;
	if (!player->first_us)
		player->first_us = player->feed.coverage.first_us;
	player->has_skipped |= player->source->sample.after_skip;
	/* A source that failed in the middle of a sample cannot go on. */
	if (got < 0)
		close_source(player);
	return MIN(got, 0);
}

/* An exit row can come some seconds after its death. */
static bool has_all_exits_until(const struct player *player, int64_t time_us)
{
	const struct interval *latest = intervals_latest(&player->intervals);

	return player->at_end || (latest && latest->after_us >= MAX(time_us, 0) &&
				  latest->after_us - MAX(time_us, 0) >= MAX_EXIT_DELAY_US);
}

static bool is_loaded(const struct player *player, int64_t time_us)
{
	const struct interval *found = intervals_find(&player->intervals, time_us);

	return player->at_end || (found && has_all_exits_until(player, found->reach_us));
}

static int load(struct player *player, int64_t time_us)
{
	int err;

	if (!player->paths)
		return 0;
	err = begin_reading(player, time_us,
			    (struct skip){ .until_us = MAX(time_us - LEAD_IN_US, 0) });
	player->intervals.keep_from_us = time_us;
	while (!err && !is_loaded(player, time_us))
		err = read_sample(player);
	return err;
}

int player_go_to(struct player *player, int64_t time_us)
{
	const struct intervals *kept = &player->intervals;
	struct interval *found;
	int err = load(player, time_us);

	if (err || !kept->count)
		return err;
	found = intervals_find(kept, time_us);
	if (!found)
		found = time_us <= kept->at[0]->after_us ? kept->at[0] : intervals_latest(kept);
	interval_hold(&player->current, found);
	return 1;
}

int player_step(struct player *player, bool forward)
{
	int64_t reach_us = player->current->reach_us, after_us = player->current->after_us;
	int got;

	if (!forward &&
	    (!known(after_us) || (!player->paths && !intervals_find(&player->intervals, after_us))))
		return 0;
	got = player_go_to(player, forward ? reach_us + 1 : after_us);
	return got > 0 ? player->current->reach_us != reach_us : got;
}

static int read_on_to_crash(struct player *player, int64_t from_us)
{
	const struct crash_search *search = &player->search;
	int err = begin_reading(player, from_us,
				(struct skip){ search->until_us, MAX(from_us - LEAD_IN_US, 1) });

	player->intervals.keep_from_us = INT64_MAX;
	if (!err)
		note_kept_crashes(player);
	while (!err && !has_all_exits_until(player, known(search->found_us) && !search->latest
							    ? search->found_us
							    : search->until_us))
		err = read_sample(player);
	return err;
}

static int find_crash(struct player *player)
{
	struct crash_search *search = &player->search;
	int64_t back_us = FIRST_LOOK_BACK_US;

	note_kept_crashes(player);
	if (known(search->found_us) || !player->paths)
		return 0;
	if (!search->latest) {
		bool has_grown = player->at_end && size_of_files(player) != player->size;
		int err = has_grown ? reopen(player) : 0;

		return err ? err : read_on_to_crash(player, search->after_us + 1);
	}
	for (;; back_us *= LOOK_BACK_FACTOR) {
		int64_t from_us = MAX(search->until_us - back_us, 1);
		int err = reopen(player);

		/* A crash found before from_us may hide a later one that was skipped. */
		if (!err)
			err = read_on_to_crash(player, from_us);
		if (err || search->found_us >= from_us || !player->has_skipped ||
		    from_us <= MAX(player->first_us, 1))
			return err;
	}
}

int player_go_to_crash(struct player *player, const struct top_view *view, bool forward,
		       int64_t *time_us)
{
	const struct interval *current = player->current;
	int err;

	if (!forward && !known(current->after_us))
		return 0;
	player->search = (struct crash_search){ .view = view,
						.after_us = forward ? current->reach_us : 0,
						.until_us = forward ? INT64_MAX : current->after_us,
						.latest = !forward,
						.found_us = UNKNOWN,
						.death_us = UNKNOWN };
	/* What is kept must lead up to where the search begins. */
	err = load(player, current->reach_us);
	if (!err)
		err = find_crash(player);
	player->search.view = NULL;
	*time_us = player->search.death_us;
	return err || !known(*time_us) ? err : player_go_to(player, player->search.found_us);
}

static void outline_history(struct outline *outline, const struct intervals *kept)
{
	outline->runs = xcalloc(1, sizeof(*outline->runs));
	outline->runs[outline->run_count++] =
		(struct outline_run){ .first_us = kept->at[0]->time_us,
				      .last_us = intervals_latest(kept)->reach_us };
	for (size_t i = 0; i < kept->count; i++) {
		struct clock_setting setting = kept->at[i]->clock;

		setting.since_us = kept->at[i]->time_us;
		wall_clock_set(&outline->clock, setting);
	}
}

int player_outline(struct player *player, const struct outline **outline)
{
	off_t size = size_of_files(player);
	struct source *source = NULL;
	int err;

	*outline = &player->outline;
	if (player->paths && player->outline.run_count && size == player->outline_size)
		return 0;
	outline_free(&player->outline);
	if (!player->paths) {
		outline_history(&player->outline, &player->intervals);
		return 0;
	}
	player->outline_size = size;
	err = replay_open(&source, player->paths, player->path_count);
	if (err)
		return err;
	source->progress = player->progress;
	err = outline_read(&player->outline, source);
	source_close(source);
	if (err)
		outline_free(&player->outline);
	else
		player->may_skip = player->outline.may_skip;
	return err;
}
