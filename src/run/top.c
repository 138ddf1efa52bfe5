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
	top_print(&session->top, session->config->filter, stdout);
	session->loop.over = ++session->screens == session->config->screens;
	if (fflush(stdout)) {
		clearerr(stdout);
		session->loop.over = true;
		return errno == EPIPE ? 0 : log_errno(errno, "cannot write to standard output");
	}
	return 0;
}

static int take_signal(void *context, const struct signalfd_siginfo *info)
{
	struct top_session *session = context;

	screen_leave(&session->screen);
	session->loop.input_fd = -1;
	session->loop.over = info->ssi_signo != SIGTSTP;
	if (!session->loop.over)
		raise(SIGSTOP);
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
	static char screen_buffer[65536]; /* one write for each screen, or it flickers */
	struct top_session session = { .config = config };
	struct feed feed;
	int err;

	setvbuf(stdout, screen_buffer, _IOFBF, sizeof(screen_buffer));
	feed_init(&feed, source);
	top_attach(&session.top, &feed, config->order);
	session.loop = (struct loop){
		.feed = &feed,
		.signal_fd = signal_fd,
		.input_fd = -1,
		.context = &session,
		.on_signal = take_signal,
		.on_input = take_key,
		.on_sample = show,
		.over = config->screens == 0,
	};
	err = loop_run(&session.loop);
	screen_leave(&session.screen);
	feed_finish(&feed);
	top_free(&session.top);
	return err;
}
