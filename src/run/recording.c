// SPDX-License-Identifier: MIT
#include "run/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "collect/schedule.h"
#include "run/command.h"
#include "run/sinks.h"

/* A sender that signals a process group or a cgroup reaches its members one after another. */
#define BROADCAST_WAIT_US 20000
#define BROADCAST_NS (100 * NS_PER_MS)

struct recording {
	const struct recording_config *config;
	struct collector *collector;
	struct schedule schedule;
	struct sinks sinks;
	struct child child;
	int signal_fd;
	int64_t busy_ns; /* how long the latest sample kept a signal waiting, at most */
	bool show_progress;
	bool over;
};

/* Fails without CAP_SYS_RESOURCE, and the recorder then takes its chances like any process. */
static void avoid_oom_killer(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0) {
		dprintf(fd, "-1000");
		close(fd);
	}
}

static void say_ready(const struct recording_config *config)
{
	if (!known(config->ready_fd))
		return;
	if (write((int)config->ready_fd, "\n", 1) < 0)
		log_warning("cannot write to --ready-fd: %s", strerror(errno));
	close((int)config->ready_fd);
}

static int take_sample(struct recording *recording, enum sample_kind kind)
{
	const struct sample *sample = &recording->schedule.sample;
	struct collector *collector = recording->collector;
	struct sinks *sinks = &recording->sinks;
	struct summary *summary = &sinks->summary;
	int64_t began_ns = boot_ns();
	int err = schedule_begin_sample(&recording->schedule, kind);

	sinks_begin_sample(sinks);
	summary->extra_samples += kind == SAMPLE_EXTRA;
	summary->samples += kind != SAMPLE_EXTRA;
	recording->over = kind == SAMPLE_CLOSING || summary->samples == recording->config->samples;
	if (!err && sample->number == 1)
		err = collector_mark(collector, sample, EVENT_START, sinks_add, sinks);
	if (!err)
		err = collector_sample(collector, sample, recording->over, sinks_add, sinks);
	if (!err && recording->over)
		err = collector_mark(collector, sample, EVENT_END, sinks_add, sinks);
	if (!err)
		err = sinks_end_sample(sinks, collector);
	if (err)
		return err;
	if (sample->number == 1)
		say_ready(recording->config);
	if (kind == SAMPLE_SCHEDULED && !recording->over)
		schedule_advance(&recording->schedule);
	if (recording->show_progress)
		summary_show_progress(summary, recording->config->samples);
	recording->busy_ns = boot_ns() - began_ns;
	return 0;
}

/* The command gets each signal once: from its sender, or else from here. */
static void pass_on(struct recording *recording, const struct signalfd_siginfo *info)
{
	int64_t since_ns = boot_ns() - recording->busy_ns - BROADCAST_NS;
	int signal = (int)info->ssi_signo;

	if (command_shares_signal(&recording->child, info))
		return;
	usleep(BROADCAST_WAIT_US);
	if (collector_command_signalled_ns(recording->collector, signal) < since_ns)
		kill(recording->child.pid, signal);
}

/* Once recording is over, this is still what waits for the command. */
static int take_signal(struct recording *recording)
{
	struct child *child = &recording->child;
	struct signalfd_siginfo info;

	if (read(recording->signal_fd, &info, sizeof(info)) < 0)
		return log_errno(errno, "cannot read a signal");
	if (info.ssi_signo == SIGUSR1)
		return recording->over ? 0 : output_reopen(recording->sinks.output);
	if (info.ssi_signo == SIGCHLD)
		command_reap(child);
	else if (child->pid)
		pass_on(recording, &info);
	if (recording->over || (child->pid && !child->ended_ns))
		return 0;
	return take_sample(recording, SAMPLE_CLOSING);
}

static int wait_and_act(struct recording *recording)
{
	struct pollfd waits[] = {
		{ .fd = recording->signal_fd, .events = POLLIN },
		{ .fd = recording->schedule.timer_fd, .events = POLLIN },
		{ .fd = collector_backlog_fd(recording->collector), .events = POLLIN },
	};
	int err = 0;

	if (poll(waits, ARRAY_SIZE(waits), -1) < 0)
		return errno == EINTR ? 0 : log_errno(errno, "cannot wait for the next sample");
	if (waits[0].revents)
		err = take_signal(recording);
	if (err || recording->over)
		return err;
	if (waits[1].revents)
		return schedule_is_due(&recording->schedule)
			       ? take_sample(recording, SAMPLE_SCHEDULED)
			       : 0;
	return waits[2].revents ? take_sample(recording, SAMPLE_EXTRA) : 0;
}

static int sample_until_over(struct recording *recording)
{
	const struct recording_config *config = recording->config;
	struct summary *summary = &recording->sinks.summary;
	int err = schedule_start(&recording->schedule, config->interval_ns);
	int64_t started_ns = boot_ns();

	summary->startup_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	summary->lost = collector_lost(recording->collector);
	recording->over = config->samples == 0;
	if (recording->over)
		say_ready(config);
	while (!err && !recording->over)
		err = wait_and_act(recording);
	recording->over = true;
	log_progress_end();

	summary->elapsed_ns = boot_ns() - started_ns;
	summary->skipped_slots = recording->schedule.skipped;
	sinks_measure_cost(&recording->sinks, recording->collector);
	collector_explain_losses(recording->collector);
	schedule_stop(&recording->schedule);
	return err;
}

static bool can_show_progress(const struct recording_config *config)
{
	bool rows_on_terminal = strcmp(config->output.path, "-") == 0 && isatty(STDOUT_FILENO);

	return !config->quiet && isatty(STDERR_FILENO) && !rows_on_terminal && !config->command;
}

static int start(struct recording *recording)
{
	static const int alone[] = { SIGUSR1, 0 };
	static const int wrapping[] = { SIGUSR1, SIGCHLD, SIGQUIT, SIGUSR2, SIGALRM, 0 };
	const struct recording_config *config = recording->config;
	struct collector_config collector = config->collector;
	struct child *child = &recording->child;
	int err = config->command ? command_prepare(child, config->command, config->run_as) : 0;

	if (err)
		return err;
	collector.command =
		(struct command_tree){ child->proc_pid, child->forked_ns, !config->all };
	avoid_oom_killer();
	recording->signal_fd = signals_catch(config->command ? wrapping : alone);
	err = MIN(recording->signal_fd, 0);
	if (!err)
		err = collector_open(&recording->collector, &collector);
	if (!err)
		err = sinks_open(&recording->sinks, config);
	if (config->command && err)
		command_abandon(child);
	else if (config->command)
		command_release(child);
	return err;
}

static void summarize(struct recording *recording, bool saw_the_end)
{
	const struct child *child = &recording->child;
	const struct sinks *sinks = &recording->sinks;

	summary_print(&sinks->summary, recording->config->output.path, stderr);
	if (child->pid)
		summary_print_command(child->wait_status, child->ended_ns - child->released_ns,
				      child->reaped_cpu_ns,
				      sinks->tree.ledger && saw_the_end ? &sinks->tree : NULL,
				      stderr);
	if (sinks->snapshots)
		summary_print_snapshots(snapshots_store(sinks->snapshots),
					recording->config->snapshots.path, stderr);
}

struct recording_result recording_run(const struct recording_config *config)
{
	struct recording recording = { .config = config,
				       .show_progress = can_show_progress(config) };
	struct recording_result result = { .err = start(&recording) };
	struct child *child = &recording.child;

	if (!result.err) {
		int err = sample_until_over(&recording), close_err = sinks_close(&recording.sinks);
		bool saw_the_end = child->ended_ns;

		result.err = err ? err : close_err;
		while (child->pid && !child->ended_ns && !take_signal(&recording))
			;
		if (!result.err && !config->quiet)
			summarize(&recording, saw_the_end);
		result.command_status = command_status(child);
		result.lost_exits = recording.sinks.summary.lost > 0;
	}
	if (result.err == -EPIPE && !config->command)
		result.err = 0;
	collector_close(recording.collector);
	sinks_free(&recording.sinks);
	return result;
}
