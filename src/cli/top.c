// SPDX-License-Identifier: MIT
/* gossip-bpf top */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "cli/commands.h"
#include "cli/selection.h"
#include "collect/schedule.h"
#include "view/frame.h"
#include "view/screen.h"

#define DEFAULT_LINES 20

struct top_options {
	struct collector_config collector;
	int64_t interval_ns;
	int64_t frames;
	int64_t lines;
	int order;
};

struct top {
	const struct top_options *options;
	struct collector *collector;
	struct schedule schedule;
	struct ranking ranking;
	struct screen screen;
	int signal_fd;
	int64_t frame_began_ns;
	int64_t frames;
	bool over;
};

#define AT(member) offsetof(struct top_options, member)

static const struct option_spec specs[] = {
	{ 'i', "interval", "S", option_seconds, AT(interval_ns), "seconds between screens (1)" },
	{ 'n', "num-samples", "N", option_limit, AT(frames), "screens to show (inf)" },
	{ 0, "top", "N", option_count, AT(lines), "lines in each list (what fits, or 20)" },
	{ 0, "sort", "cpu|user|system|rss|pss", option_choice, AT(order), "what to rank by (cpu)" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf top",
	.operands = "[OPTION...]",
	.about = "Rank processes by their CPU use in the last interval, those that ended included.\n"
		 "On a terminal, q leaves.",
	.groups = {
		{ "Options", specs, 0 },
		{ "Which processes", selection_options, AT(collector) },
		{ "From where", backend_options, AT(collector) },
	},
};

static void fit(const struct top *top, struct frame *frame)
{
	size_t room = (size_t)MAX(screen_lines() - FRAME_OVERHEAD_LINES, 2);

	frame->living = frame->dead = DEFAULT_LINES;
	if (known(top->options->lines)) {
		frame->living = frame->dead = (size_t)top->options->lines;
	} else if (isatty(STDOUT_FILENO)) {
		frame->dead = MIN(HASH_COUNT(top->ranking.dead), room / 2);
		frame->living = room - frame->dead;
	}
}

static int show(struct top *top, int64_t elapsed_ns)
{
	const struct sample *sample = &top->schedule.sample;
	struct frame frame = {
		.ranking = &top->ranking,
		.timestamp = sample->timestamp,
		.elapsed_ns = elapsed_ns,
		.cpus = sample->cpus,
		.lost = collector_lost(top->collector),
	};
	struct contender *one;

	ranking_sort(&top->ranking, (enum ranking_order)top->options->order, sample->number);
	fit(top, &frame);
	one = top->options->order == ORDER_PSS ? NULL : top->ranking.living;
	for (size_t i = 0; one && i < frame.living; i++, one = one->hh.next)
		one->pss_kb = collector_read_pss(top->collector, &one->key);

	/* A single screen is printed like any other output, so that it stays to be read. */
	if (!top->screen.active && isatty(STDOUT_FILENO) && top->options->frames != 1)
		screen_enter(&top->screen);
	if (top->screen.active)
		screen_clear();
	else if (top->frames)
		putchar('\n');
	frame_print(&frame, stdout);
	top->over = ++top->frames == top->options->frames;
	if (fflush(stdout)) {
		clearerr(stdout);
		top->over = true;
		return errno == EPIPE ? 0 : log_errno(errno, "cannot write to standard output");
	}
	return 0;
}

/* The first sample is only what the second is measured from. */
static int take_sample(struct top *top, enum sample_kind kind)
{
	const struct sample *sample = &top->schedule.sample;
	int err = schedule_begin_sample(&top->schedule, kind);
	int64_t now_ns = boot_ns();

	if (!err)
		err = collector_sample(top->collector, sample, false, ranking_add, &top->ranking);
	if (err || kind == SAMPLE_EXTRA)
		return err;
	if (sample->number > 1)
		err = show(top, now_ns - top->frame_began_ns);
	top->frame_began_ns = now_ns;
	ranking_clear(&top->ranking);
	schedule_advance(&top->schedule);
	return err;
}

static void take_signal(struct top *top)
{
	struct signalfd_siginfo info = { 0 };

	top->over = read(top->signal_fd, &info, sizeof(info)) < 0 || info.ssi_signo != SIGTSTP;
	screen_leave(&top->screen);
	if (!top->over)
		raise(SIGSTOP);
}

static int wait_and_act(struct top *top)
{
	struct pollfd waits[] = {
		{ .fd = top->signal_fd, .events = POLLIN },
		{ .fd = top->screen.keys ? STDIN_FILENO : -1, .events = POLLIN },
		{ .fd = top->schedule.timer_fd, .events = POLLIN },
		{ .fd = collector_backlog_fd(top->collector), .events = POLLIN },
	};
	char key;

	if (poll(waits, ARRAY_SIZE(waits), -1) < 0)
		return errno == EINTR ? 0 : log_errno(errno, "cannot wait for the next sample");
	if (waits[0].revents)
		take_signal(top);
	else if (waits[1].revents)
		top->over = read(STDIN_FILENO, &key, 1) != 1 || key == 'q';
	else if (!waits[2].revents)
		return take_sample(top, SAMPLE_EXTRA);
	else if (schedule_is_due(&top->schedule))
		return take_sample(top, SAMPLE_SCHEDULED);
	return 0;
}

static int run(struct top_options *options)
{
	static char frame_buffer[65536]; /* one write for each screen, or it flickers */
	struct top top = { .options = options, .over = options->frames == 0 };
	int err;

	setvbuf(stdout, frame_buffer, _IOFBF, sizeof(frame_buffer));
	options->collector.memory.no_smaps = options->order != ORDER_PSS;
	options->collector.keep_unreadable = true;
	ranking_init(&top.ranking);
	top.signal_fd = signals_catch((const int[]){ SIGQUIT, SIGTSTP, 0 });
	err = top.signal_fd < 0 ? top.signal_fd
				: collector_open(&top.collector, &options->collector);
	if (!err)
		err = schedule_start(&top.schedule, options->interval_ns);
	while (!err && !top.over)
		err = wait_and_act(&top);
	screen_leave(&top.screen);
	schedule_stop(&top.schedule);
	collector_close(top.collector);
	ranking_free(&top.ranking);
	return err;
}

int top_main(int argc, char **argv)
{
	struct top_options options = { .interval_ns = NS_PER_S,
				       .frames = UNKNOWN,
				       .lines = UNKNOWN };
	int err = selection_parse(&syntax, argc, argv, &options, &options.collector);

	if (!err)
		err = run(&options);
	selection_free(&options.collector);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
