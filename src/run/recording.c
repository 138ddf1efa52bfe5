// SPDX-License-Identifier: MIT
#include "run/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "run/command.h"
#include "run/loop.h"
#include "run/sinks.h"
#include "view/summary.h"

/* A sender that signals a process group or a cgroup reaches its members one after another. */
#define BROADCAST_WAIT_US 20000
#define BROADCAST_NS (100 * NS_PER_MS)

struct recording {
	const struct recording_config *config;
	struct live *live;
	struct sinks sinks;
	struct command command;
	struct loop loop;
	bool show_progress;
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

static int after_sample(void *context)
{
	struct recording *recording = context;
	const struct recording_config *config = recording->config;

	sinks_publish(&recording->sinks);
	if (live_source(recording->live)->sample.new_run)
		say_ready(config);
	if (recording->show_progress)
		log_progress(
			"%s",
			summary_progress(&recording->sinks.summary, config->live.samples).text);
	return 0;
}

/* The command gets each signal once: from its sender, or else from here. */
static void pass_on(struct recording *recording, const struct signalfd_siginfo *info)
{
	int64_t since_ns = boot_ns() - recording->loop.busy_ns - BROADCAST_NS;
	int signal = (int)info->ssi_signo;

	if (command_shares_signal(&recording->command, info))
		return;
	usleep(BROADCAST_WAIT_US);
	if (collector_command_signalled_ns(live_collector(recording->live), signal) < since_ns)
		kill(recording->command.pid, signal);
}

/* Once recording is over, this is still what waits for the command. */
static int take_signal(void *context, const struct signalfd_siginfo *info)
{
	struct recording *recording = context;
	struct command *command = &recording->command;

	if (info->ssi_signo == SIGUSR1)
		return live_is_over(recording->live) || recording->loop.over
			       ? 0
			       : sinks_reopen(&recording->sinks);
	if (info->ssi_signo == SIGCHLD)
		command_reap(command);
	else if (command->pid)
		pass_on(recording, info);
	if (!command->pid || command->ended_ns)
		live_finish(recording->live, command->pid ? END_COMMAND : END_INTERRUPT);
	return 0;
}

static int sample_until_over(struct recording *recording)
{
	struct summary *summary = &recording->sinks.summary;
	int64_t started_ns = boot_ns();
	int err;

	summary->cost.startup_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (!recording->config->live.samples)
		say_ready(recording->config);
	err = loop_run(&recording->loop);
	log_progress_end();

	summary->elapsed_ns = boot_ns() - started_ns;
	summary->skipped_slots = live_skipped_slots(recording->live);
	sinks_measure_cost(&recording->sinks);
	collector_explain_losses(live_collector(recording->live));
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
	struct live_config live = config->live;
	struct command *command = &recording->command;
	int err = config->command ? command_prepare(command, config->command, config->run_as) : 0;

	if (err)
		return err;
	live.collector.command =
		(struct command_tree){ command->proc_pid, command->forked_ns, !config->all };
	avoid_oom_killer();
	recording->loop = (struct loop){
		.feed = &recording->sinks.feed,
		.signal_fd = signals_catch(config->command ? wrapping : alone),
		.input_fd = -1,
		.context = recording,
		.on_signal = take_signal,
		.on_sample = after_sample,
	};
	err = MIN(recording->loop.signal_fd, 0);
	if (!err)
		err = live_open(&recording->live, &live);
	if (!err)
		err = sinks_open(&recording->sinks, recording->live, config);
	if (config->command && err)
		command_abandon(command);
	else if (config->command)
		command_release(command);
	return err;
}

static void summarize(const struct recording *recording)
{
	const struct recording_config *config = recording->config;
	const struct command *command = &recording->command;
	const struct sinks *sinks = &recording->sinks;

	summary_print(&sinks->summary, config->output.path, &config->live.collector.filter, stderr);
	if (command->pid)
		summary_print_command(
			&sinks->summary,
			&(struct command_result){ command->wait_status,
						  command->ended_ns - command->released_ns,
						  command->reaped_cpu_ns },
			stderr);
	if (sinks->snapshots)
		summary_print_snapshots(snapshots_store(sinks->snapshots), config->snapshots.path,
					stderr);
}

struct recording_result recording_run(const struct recording_config *config)
{
	struct recording recording = { .config = config,
				       .show_progress = can_show_progress(config) };
	struct recording_result result = { .err = start(&recording) };
	struct command *command = &recording.command;

	if (!result.err) {
		int err = sample_until_over(&recording), close_err = sinks_close(&recording.sinks);

		result.err = err ? err : close_err;
		while (command->pid && !command->ended_ns && !loop_take_signal(&recording.loop))
			;
		if (!result.err && !config->quiet)
			summarize(&recording);
		result.command_status = command_status(command);
		result.lost_exits = summary_lost(&recording.sinks.summary) > 0;
	}
	if (result.err == -EPIPE && !config->command)
		result.err = 0;
	sinks_free(&recording.sinks);
	source_close(live_source(recording.live));
	return result;
}
