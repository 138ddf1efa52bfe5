// SPDX-License-Identifier: MIT
#include "run/top.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "run/loop.h"
#include "view/screen.h"
#include "view/top.h"

#define DEFAULT_LINES 20

struct top_session {
	const struct top_config *config;
	struct loop loop;
	struct top top;
	struct screen screen;
	int64_t screens;
	bool suspend; /* SIGTSTP has come */
};

static void choose_lines(struct top_session *session)
{
	size_t room = (size_t)MAX(screen_lines() - TOP_OVERHEAD_LINES, 2);
	size_t living = DEFAULT_LINES, ended = DEFAULT_LINES;

	if (known(session->config->lines)) {
		living = ended = (size_t)session->config->lines;
	} else if (isatty(STDOUT_FILENO)) {
		ended = MIN(session->top.ended_list.count, room / 2);
		living = room - ended;
	}
	top_choose_lines(&session->top, living, ended);
}

static int show(void *context)
{
	struct top_session *session = context;
	struct screen *screen = &session->screen;
	int err;

	if (!session->top.complete)
		return 0;
	choose_lines(session);
	/* A single screen is printed like any other output, so that it stays to be read. */
	if (!screen->active && isatty(STDOUT_FILENO) && session->config->screens != 1)
		screen_enter(screen);
	session->loop.input_fd = screen->keys ? STDIN_FILENO : -1;
	if (screen->active)
		screen_clear();
	else if (session->screens)
		putchar('\n');
	top_print(&session->top, session->config->filter, screen_columns(), stdout);
	err = screen_flush();
	session->loop.over = err || ++session->screens == session->config->screens;
	if (!err || err == -EPIPE || err == -ETIME)
		return 0;
	return log_errno(-err, "cannot write to standard output");
}

static void take_signal(void *context, const struct signalfd_siginfo *info)
{
	struct top_session *session = context;

	session->suspend |= info->ssi_signo == SIGTSTP;
	session->loop.must_end |= info->ssi_signo != SIGTSTP;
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
	return 0;
}

static int take_key(void *context)
{
	struct top_session *session = context;
	char key;

	session->loop.over = read(STDIN_FILENO, &key, 1) != 1 || key == 'q';
	return 0;
}

int top_catch_signals(void)
{
	return signals_catch((const int[]){ SIGQUIT, SIGTSTP, 0 });
}

int top_run(struct source *source, int signal_fd, const struct top_config *config)
{
	struct top_session session = { .config = config };
	struct feed feed;
	int err;

	screen_buffer_output();
	feed_init(&feed, source);
	top_attach(&session.top, &feed, config->order, config->grouping);
	session.loop = (struct loop){
		.feed = &feed,
		.signal_fd = signal_fd,
		.input_fd = -1,
		.context = &session,
		.on_signal = take_signal,
		.on_wake_up = follow_signals,
		.on_input = take_key,
		.on_sample = show,
		.over = config->screens == 0,
	};
	loop_begin(&session.loop);
	err = loop_run(&session.loop);
	screen_leave(&session.screen);
	loop_end(&session.loop);
	feed_finish(&feed);
	top_free(&session.top);
	return err;
}
