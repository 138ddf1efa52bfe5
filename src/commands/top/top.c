// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/private.h"
#include "base/signals.h"
#include "commands/top/keys.h"
#include "commands/top/session.h"

#define PROGRESS_NS (300 * NS_PER_MS)
#define MIN_PLAYING_NS (10 * NS_PER_MS)

static bool is_replay(const struct top_session *session)
{
	return session->config->paths;
}

void top_session_rank(struct top_session *session)
{
	struct player *player = &session->player;
	bool is_now =
		!is_replay(session) && player->current == intervals_latest(&player->intervals);

	top_rank(&session->top, &session->view, player->current,
		 is_now ? player->feed.source : NULL);
}

void top_session_point_at(struct top_session *session, int64_t time_us)
{
	const struct top_list *failed = &session->top.lists[TOP_FAILED];

	for (size_t i = 0; i < failed->count; i++)
		if (failed->at[i]->time_us == time_us)
			session->cursor = (struct top_cursor){ TOP_FAILED, i, true };
}

int top_session_step(struct top_session *session, bool forward)
{
	const struct time_range *range = &session->config->range;
	const struct interval *current = session->player.current;

	if (forward ? range->until_us && current->reach_us >= range->until_us
		    : current->after_us < range->since_us)
		return 0;
	return player_step(&session->player, forward);
}

static struct phrase status_of(const struct top_session *session)
{
	const struct top_view *view = &session->view;
	struct phrase status = { "" };

	if (session->question) {
		phrase_add(&status, "%s%s_", session->question->prompt, session->answer);
		return status;
	}
	if (*session->message.text)
		return session->message;
	phrase_add(&status, "%s | sorted by %s",
		   session->paused	? "paused"
		   : is_replay(session) ? "playing"
					: "live",
		   measures[view->order].name);
	if (view->grouping)
		phrase_add(&status, " | %s", view->grouping->plural);
	phrase_add(&status, " | %s? keys | q quit",
		   session->page == PAGE_LISTS ? "" : "Esc back | ");
	return status;
}

static void print_page(struct top_session *session, int height)
{
	struct buffer text = { 0 };

	if (session->page == PAGE_HELP) {
		top_help(&text);
	} else {
		printf("%s\n\n", top_heading(&session->top, is_replay(session)).text);
		if (session->page == PAGE_DETAILS)
			top_details(&text, &session->top, session->detailed.list,
				    &session->detailed.key);
		else if (session->top.interval->resources.length)
			buffer_puts(&text, buffer_string(&session->top.interval->resources));
		else
			buffer_puts(&text, "This recording has no limits, disks or interfaces.\n");
		height -= 2;
	}
	screen_print_part(buffer_string(&text), &session->scroll, height);
	buffer_free(&text);
}

static int flush(struct top_session *session)
{
	int err = screen_flush();

	session->loop.over |= err != 0;
	if (!err || err == -EPIPE || err == -ETIME)
		return 0;
	return log_errno(-err, "cannot write to standard output");
}

static int draw(struct top_session *session)
{
	struct screen *screen = &session->screen;
	struct top_room room = { .width = screen_columns(),
				 .height = isatty(STDOUT_FILENO) ? MAX(screen_lines() - 1, 1) : 0,
				 .lines = session->config->lines,
				 .dated = is_replay(session) };

	if (top_has_last_words(&session->top) && file_make_private(STDOUT_FILENO))
		return log_error(EPERM,
				 "cannot make the output private, though it can hold secrets");
	if (!screen->active && top_takes_terminal(session->config))
		screen_enter(screen);
	room.redrawn = screen->active;
	room.failed = screen->active || is_replay(session);
	session->loop.input_fd = screen->keys ? STDIN_FILENO : -1;
	session->stale = false;
	if (screen->active)
		screen_clear();
	else if (session->screens)
		putchar('\n');
	if (session->page == PAGE_LISTS)
		top_print(&session->top, &room, &session->cursor, stdout);
	else
		print_page(session, room.height);
	if (screen->keys)
		screen_status(fmt_sentence(status_of(session).text).text);
	return flush(session);
}

static int show_next_screen(struct top_session *session)
{
	int err = draw(session);

	session->loop.over |= ++session->screens == session->config->screens;
	return err;
}

/* A run's first sample is only the starting point. */
static int take_live_sample(void *context)
{
	struct top_session *session = context;
	struct interval *latest = intervals_latest(&session->player.intervals);

	session->top.source = NULL;
	if (session->paused || !latest || latest == session->player.current ||
	    !known(latest->elapsed_us))
		return 0;
	interval_hold(&session->player.current, latest);
	top_session_rank(session);
	return show_next_screen(session);
}

static void take_signal(void *context, const struct signalfd_siginfo *info)
{
	struct top_session *session = context;

	if (info->ssi_signo == SIGTSTP)
		session->suspend = true;
	else if (info->ssi_signo == SIGWINCH || info->ssi_signo == SIGCONT)
		session->stale = true;
	else
		session->loop.must_end = true;
}

static int follow_signals(void *context)
{
	struct top_session *session = context;

	if (session->suspend) {
		screen_leave(&session->screen);
		session->loop.input_fd = -1;
		session->suspend = false;
		raise(SIGSTOP);
	}
	session->loop.over = session->loop.must_end;
	if (!session->stale || session->loop.over || !session->player.current ||
	    !top_takes_terminal(session->config))
		return 0;
	return draw(session);
}

/* A read that the user stopped pauses the replay. Any other `err` is returned. */
static int after_reading(struct top_session *session, int err)
{
	if (err != -ECANCELED)
		return err;
	session->paused = true;
	session->message = (struct phrase){ "Stopped reading." };
	session->loop.over |= session->loop.must_end || !session->player.current;
	return 0;
}

static int take_keys(void *context)
{
	struct top_session *session = context;
	char typed[256] = "";
	int err = 0;

	session->loop.over = read(STDIN_FILENO, typed, sizeof(typed) - 1) <= 0;
	for (const char *rest = typed; *rest && !err && !session->loop.over;) {
		session->progress_ns = boot_ns() + PROGRESS_NS;
		err = after_reading(session, top_take_key(session, key_take(&rest)));
	}
	return err || session->loop.over ? err : draw(session);
}

static bool is_told_to_stop_reading(void)
{
	char typed[256] = "";

	if (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) > 0 &&
	    read(STDIN_FILENO, typed, sizeof(typed) - 1) <= 0)
		return true;
	return strchr(typed, 'q') || strcmp(typed, "\033") == 0;
}

static int show_progress(void *context, double share)
{
	struct top_session *session = context;
	const struct progress *plain = &session->config->progress;
	struct phrase status = { "" };

	if (blocking_is_told_to_end())
		return -ECANCELED;
	if (!session->screen.keys)
		return plain->show(plain->context, share);
	if (boot_ns() < session->progress_ns)
		return 0;
	session->progress_ns = boot_ns() + PROGRESS_NS;
	phrase_add(&status, "reading: %.0f%% | Esc stops", share * 100);
	screen_status(status.text);
	return screen_flush() || is_told_to_stop_reading() ? -ECANCELED : 0;
}

/* On a terminal, playing waits at the end of the recording, since the file may grow. */
static int play_on(void *context)
{
	struct top_session *session = context;
	uint64_t ticks;
	int got;

	if (session->loop.timer_fd >= 0 && read(session->loop.timer_fd, &ticks, sizeof(ticks)) < 0)
		return 0;
	if (session->paused)
		return 0;
	session->progress_ns = boot_ns() + PROGRESS_NS;
	got = top_session_step(session, true);
	log_progress_end();
	if (got < 0)
		return after_reading(session, got);
	top_session_rank(session);
	if (got)
		return show_next_screen(session);
	session->loop.over = !session->screen.keys || known(session->config->screens);
	session->message = (struct phrase){ "The recording ends here." };
	return session->loop.over ? 0 : draw(session);
}

/* Skips a run's first sample, as live mode does, unless --at asks for it or it has exits. */
static int show_first_screen(struct top_session *session)
{
	const struct top_config *config = session->config;
	struct player *player = &session->player;
	int got = player_go_to(player, MAX(config->at_us, config->range.since_us + 1));

	if (got > 0 && !config->at_us && !known(player->current->elapsed_us) &&
	    !player->current->exits)
		got = top_session_step(session, true);
	log_progress_end();
	if (got < 0)
		return after_reading(session, got);
	if (!player->current)
		return log_error(ENODATA, "the recording has no sample");
	top_session_rank(session);
	top_session_point_at(session, config->at_us);
	session->paused = top_takes_terminal(config) && !known(config->screens);
	return show_next_screen(session);
}

bool top_takes_terminal(const struct top_config *config)
{
	return isatty(STDOUT_FILENO) && config->screens != 1 &&
	       (!config->paths || isatty(STDIN_FILENO));
}

int top_catch_signals(void)
{
	return signals_catch(
		(const int[]){ SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH, 0 });
}

static int run(struct top_session *session, int signal_fd)
{
	struct loop *loop = &session->loop;
	int err = 0;

	session->view = session->config->view;
	loop->signal_fd = signal_fd;
	loop->input_fd = -1;
	loop->context = session;
	loop->on_signal = take_signal;
	loop->on_wake_up = follow_signals;
	loop->on_input = take_keys;
	loop->over = session->config->screens == 0;
	screen_buffer_output();
	loop_begin(loop);
	if (is_replay(session) && !loop->over)
		err = show_first_screen(session);
	if (!err)
		err = loop_run(loop);
	screen_leave(&session->screen);
	loop_end(loop);
	free((char *)session->detailed.key.name);
	free((char *)session->detailed.key.qualifier);
	top_free(&session->top);
	player_free(&session->player);
	return err;
}

int top_run_live(struct source *source, int signal_fd, const struct top_config *config)
{
	struct top_session session = { .config = config };

	player_init_live(&session.player, source, top_takes_terminal(config));
	session.loop = (struct loop){ .feed = &session.player.feed, .on_sample = take_live_sample };
	return run(&session, signal_fd);
}

static int start_timer(int64_t interval_ns)
{
	const struct timespec period = to_timespec(interval_ns);
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd < 0 || timerfd_settime(fd, 0, &(struct itimerspec){ period, period }, NULL))
		return log_errno(errno, "cannot start a timer");
	return fd;
}

int top_run_recording(const struct top_config *config)
{
	struct top_session session = { .config = config,
				       .loop = { .timer_fd = -1, .on_sample = play_on } };
	int signal_fd = top_catch_signals();

	if (signal_fd < 0)
		return signal_fd;
	if (top_takes_terminal(config)) {
		session.loop.timer_fd = start_timer(MAX(config->interval_ns, MIN_PLAYING_NS));
		if (session.loop.timer_fd < 0)
			return session.loop.timer_fd;
	}
	player_init_recording(&session.player, config->paths, config->path_count, config->may_skip,
			      (struct progress){ show_progress, &session });
	return run(&session, signal_fd);
}
