// SPDX-License-Identifier: MIT
#include "commands/record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/private.h"
#include "base/signals.h"
#include "base/streams.h"
#include "commands/loop.h"
#include "commands/record/command.h"
#include "commands/record/sinks.h"
#include "commands/record/summary_text.h"
#include "commands/record/timeout.h"
#include "csv/full_recording.h"

/* A sender that signals a process group or a cgroup reaches its members one after another. */
#define BROADCAST_WAIT_US 20000
#define BROADCAST_NS (100 * NS_PER_MS)

struct recorder {
	const struct recorder_config *config;
	struct live *live;
	struct sinks sinks;
	struct command command;
	struct timeout timeout;
	bool timeout_announced; /* live_time_out() has been called */
	struct loop loop;
	bool show_progress;
	bool rotated;	  /* SIGUSR1 has come */
	uint64_t signals; /* a bit for each terminating signal that has come */
};

/* Fails without CAP_SYS_RESOURCE, or under setcap. The recorder then runs unprotected. */
static void avoid_oom_killer(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0) {
		dprintf(fd, "-1000");
		close(fd);
	}
}

static void say_ready(const struct recorder_config *config)
{
	if (!known(config->ready_fd))
		return;
	if (write((int)config->ready_fd, "\n", 1) < 0)
		log_warning("cannot write to --ready-fd: %s", strerror(errno));
	close((int)config->ready_fd);
	streams_reserve();
}

static int after_sample(void *context)
{
	struct recorder *recorder = context;
	const struct recorder_config *config = recorder->config;

	if (recorder->timeout_announced)
		timeout_sampled(&recorder->timeout);
	sinks_publish(&recorder->sinks);
	if (live_source(recorder->live)->sample.new_run)
		say_ready(config);
	if (recorder->show_progress)
		log_progress(summary_progress(&recorder->sinks.summary, config->live.samples).text);
	return 0;
}

/* The command gets each signal once: from its sender, or else from here. */
static void pass_on(struct recorder *recorder, const struct signalfd_siginfo *info)
{
	int64_t since_ns = recorder->loop.looked_ns - BROADCAST_NS;
	int signal = (int)info->ssi_signo;

	if (command_shares_signal(&recorder->command, info))
		return;
	usleep(BROADCAST_WAIT_US);
	if (collector_command_signalled_ns(live_collector(recorder->live), signal) <=
	    MAX(since_ns, 0))
		kill(recorder->command.pid, signal);
}

/* After a timeout, the command is over only once its whole tree is gone or cannot be killed. */
static bool command_is_over(const struct recorder *recorder)
{
	return timeout_has_expired(&recorder->timeout) ? recorder->timeout.stage == TIMEOUT_OVER
						       : recorder->command.ended_ns != 0;
}

static void follow_timeout(struct recorder *recorder)
{
	command_reap(&recorder->command);
	if (!command_is_over(recorder))
		timeout_tick(&recorder->timeout);
	if (recorder->loop.over || live_is_over(recorder->live))
		timeout_sampled(&recorder->timeout);
	recorder->loop.must_end |= recorder->timeout.stage == TIMEOUT_OVER;
}

/* Also runs after recording has ended, while the recorder waits for the command. */
static void take_signal(void *context, const struct signalfd_siginfo *info)
{
	struct recorder *recorder = context;
	struct command *command = &recorder->command;

	if (info->ssi_signo == SIGUSR1) {
		recorder->rotated = true;
		return;
	}
	if ((int)info->ssi_signo == TIMEOUT_SIGNAL) {
		follow_timeout(recorder);
		return;
	}
	if (info->ssi_signo == SIGCHLD)
		command_reap(command);
	else
		recorder->signals |= BIT(info->ssi_signo);
	if (info->ssi_signo != SIGCHLD && command->pid && !command->ended_ns)
		pass_on(recorder, info);
	recorder->loop.must_end |= recorder->signals && (!command->pid || command->ended_ns);
}

static int follow_signals(void *context)
{
	struct recorder *recorder = context;
	bool rotated = recorder->rotated;

	if (live_is_over(recorder->live))
		return 0;
	if (recorder->timeout.stage == TIMEOUT_SAMPLING && !recorder->timeout_announced) {
		live_time_out(recorder->live);
		recorder->timeout_announced = true;
	}
	if (command_is_over(recorder))
		live_finish(recorder->live,
			    timeout_has_expired(&recorder->timeout) ? END_TIMEOUT : END_COMMAND);
	else if (recorder->loop.must_end && !recorder->command.pid)
		live_finish(recorder->live, END_INTERRUPT);
	recorder->rotated = false;
	return sinks_check_output(&recorder->sinks, rotated);
}

static void warn_of_missing_stacks(const struct recorder *recorder)
{
	const struct coverage *coverage = recorder->sinks.summary.coverage;

	if (!WITH_STACKS && recorder->config->live.collector.stacks && coverage->crashes)
		log_warning(
			"this binary was built with MINIMAL=1, without libdw, so it takes no stacks");
	/* Without -q, the summary reports the missing stacks. */
	if (coverage->missing_stacks && recorder->config->quiet)
		log_warning("crashes and kills without a stack: %" PRId64,
			    coverage->missing_stacks);
}

static int sample_until_over(struct recorder *recorder)
{
	struct summary *summary = &recorder->sinks.summary;
	int64_t started_ns = boot_ns();
	int err = output_begin(recorder->sinks.output);

	if (err) {
		recorder->loop.over = true;
		return err;
	}
	summary->cost.startup_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (!recorder->config->live.samples)
		say_ready(recorder->config);
	err = loop_run(&recorder->loop);
	log_progress_end();

	summary->elapsed_ns = boot_ns() - started_ns;
	summary->skipped_slots = live_skipped_slots(recorder->live);
	sinks_measure_cost(&recorder->sinks);
	collector_explain_losses(live_collector(recorder->live));
	warn_of_missing_stacks(recorder);
	return err;
}

static bool can_show_progress(const struct recorder_config *config)
{
	bool rows_on_terminal = strcmp(config->output.path, "-") == 0 && isatty(STDOUT_FILENO);

	return !config->quiet && isatty(STDERR_FILENO) && !rows_on_terminal && !config->command;
}

static int start(struct recorder *recorder)
{
	static const int alone[] = { SIGUSR1, 0 };
	const struct recorder_config *config = recorder->config;
	const int wrapping[] = { SIGUSR1, SIGCHLD, SIGQUIT,
				 SIGUSR2, SIGALRM, config->timeout_ns ? TIMEOUT_SIGNAL : 0,
				 0 };
	struct live_config live = config->live;
	struct command *command = &recorder->command;
	int err = config->command ? command_prepare(command, config->command, config->run_as) : 0;

	if (err)
		return err;
	live.collector.command = (struct command_tree){ command->proc_pid, command->forked_ns,
							command->pid && !config->all };
	avoid_oom_killer();
	recorder->loop = (struct loop){
		.feed = &recorder->sinks.feed,
		.signal_fd = signals_catch(config->command ? wrapping : alone),
		.input_fd = -1,
		.context = recorder,
		.on_signal = take_signal,
		.on_wake_up = follow_signals,
		.on_sample = after_sample,
	};
	err = MIN(recorder->loop.signal_fd, 0);
	if (!err)
		err = live_open(&recorder->live, &live);
	if (!err)
		loop_begin(&recorder->loop);
	if (!err)
		err = sinks_open(&recorder->sinks, recorder->live, config);
	if (!err && config->timeout_ns)
		err = timeout_start(&recorder->timeout, command->proc_pid, config->timeout_ns);
	if (config->command && err)
		command_abandon(command);
	else if (config->command && !command_release(command))
		err = -ENOEXEC;
	return err;
}

static void summarize(struct recorder *recorder)
{
	const struct recorder_config *config = recorder->config;
	const struct command *command = &recorder->command;
	struct sinks *sinks = &recorder->sinks;
	const struct part_name full = full_recording_name(config->output.path);
	const struct summary_file file = { config->output.path, config->output.extended,
					   sinks->has_full_recording ? full.text : NULL,
					   &config->live.collector.filter };
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		out_of_memory();

	findings_finish(&sinks->summary.findings);
	summary_print(&sinks->summary, &file, out);
	if (command->pid)
		summary_print_command(&sinks->summary,
				      &(struct command_result){
					      command->wait_status,
					      (command->ended_ns ? command->ended_ns : boot_ns()) -
						      command->released_ns,
					      command->reaped_cpu_ns,
					      timeout_has_expired(&recorder->timeout) },
				      out);
	if (sinks->snapshots)
		summary_print_snapshots(snapshots_store(sinks->snapshots), config->snapshots.path,
					out);
	fclose(out);
	/* A failure is ignored: the user chose to send the summary to a file that others share. */
	if (findings_hold_secrets(&sinks->summary.findings, false))
		file_make_private(STDERR_FILENO);
	log_text(text);
	free(text);
}

struct recorder_result recorder_run(const struct recorder_config *config)
{
	struct recorder recorder = { .config = config, .show_progress = can_show_progress(config) };
	struct recorder_result result = { .err = start(&recorder) };
	struct command *command = &recorder.command;

	if (!result.err) {
		int err = sample_until_over(&recorder), close_err = sinks_close(&recorder.sinks);

		result.err = err ? err : close_err;
		while (command->pid && !command_is_over(&recorder) &&
		       !loop_wait_for_signal(&recorder.loop))
			;
		if (!result.err && !config->quiet)
			summarize(&recorder);
		result.lost_exits = summary_lost(&recorder.sinks.summary) > 0;
	}
	if (result.err == -EPIPE && !config->command)
		result.err = 0;
	loop_end(&recorder.loop);
	sinks_free(&recorder.sinks);
	source_close(live_source(recorder.live));
	if (recorder.signals & BIT(SIGINT))
		command_repeat_interrupt(command);
	result.command_status =
		timeout_has_expired(&recorder.timeout) ? STATUS_TIMED_OUT : command_status(command);
	timeout_free(&recorder.timeout);
	return result;
}
