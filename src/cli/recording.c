// SPDX-License-Identifier: MIT
#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "collect/schedule.h"
#include "procfs/stat.h"
#include "view/summary.h"

struct recording {
	const struct recording_config *config;
	struct collector *collector;
	struct output *output;
	struct schedule schedule;
	struct summary summary;
	int signal_fd;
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

static int take_row(void *context, const struct row *row)
{
	struct recording *recording = context;

	summary_add(&recording->summary, row);
	if (row->event == EVENT_END)
		recording->summary.lost = row->lost;
	return output_row(recording->output, row);
}

static int take_sample(struct recording *recording, enum sample_kind kind)
{
	const struct sample *sample = &recording->schedule.sample;
	struct collector *collector = recording->collector;
	struct summary *summary = &recording->summary;
	int err = schedule_begin_sample(&recording->schedule, kind);

	summary->live = 0;
	summary->extra_samples += kind == SAMPLE_EXTRA;
	summary->samples += kind != SAMPLE_EXTRA;
	recording->over = kind == SAMPLE_CLOSING || summary->samples == recording->config->samples;
	if (!err && sample->number == 1)
		err = collector_mark(collector, sample, EVENT_START, take_row, recording);
	if (!err)
		err = collector_sample(collector, sample, recording->over, take_row, recording);
	if (!err && recording->over)
		err = collector_mark(collector, sample, EVENT_END, take_row, recording);
	if (!err)
		err = output_end_sample(recording->output);
	if (err)
		return err;
	if (sample->number == 1)
		say_ready(recording->config);
	if (kind == SAMPLE_SCHEDULED)
		schedule_advance(&recording->schedule);
	if (recording->show_progress)
		summary_show_progress(summary, recording->config->samples);
	return 0;
}

static int take_signal(struct recording *recording)
{
	struct signalfd_siginfo info;

	if (read(recording->signal_fd, &info, sizeof(info)) < 0)
		return log_errno(errno, "cannot read a signal");
	if (info.ssi_signo == SIGUSR1)
		return output_reopen(recording->output);
	return take_sample(recording, SAMPLE_CLOSING);
}

static int wait_and_act(struct recording *recording)
{
	struct pollfd waits[] = {
		{ .fd = recording->signal_fd, .events = POLLIN },
		{ .fd = recording->schedule.timer_fd, .events = POLLIN },
		{ .fd = collector_backlog_fd(recording->collector), .events = POLLIN },
	};

	if (poll(waits, ARRAY_SIZE(waits), -1) < 0)
		return errno == EINTR ? 0 : log_errno(errno, "cannot wait for the next sample");
	if (waits[0].revents)
		return take_signal(recording);
	if (!waits[1].revents)
		return take_sample(recording, SAMPLE_EXTRA);
	return schedule_is_due(&recording->schedule) ? take_sample(recording, SAMPLE_SCHEDULED) : 0;
}

static int64_t own_memory_kb(void)
{
	struct process_status status = { .anonymous = UNKNOWN };
	struct buffer file = { 0 };

	if (!buffer_read_file(&file, "/proc/self/status"))
		stat_parse_status(file.data, &status);
	buffer_free(&file);
	return status.anonymous;
}

static int sample_until_over(struct recording *recording)
{
	const struct recording_config *config = recording->config;
	struct summary *summary = &recording->summary;
	int err = schedule_start(&recording->schedule, config->interval_ns);
	int64_t started_ns = boot_ns();

	summary->startup_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	summary->lost = collector_lost(recording->collector);
	recording->over = config->samples == 0;
	if (recording->over)
		say_ready(config);
	while (!err && !recording->over)
		err = wait_and_act(recording);
	log_progress_end();

	summary->elapsed_ns = boot_ns() - started_ns;
	summary->skipped_slots = recording->schedule.skipped;
	summary->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - summary->startup_cpu_ns;
	summary->own_kb = own_memory_kb();
	summary->kernel_kb = collector_kernel_bytes(recording->collector) / 1024;
	schedule_stop(&recording->schedule);
	return err;
}

static bool can_show_progress(const struct recording_config *config)
{
	bool rows_on_terminal = strcmp(config->output.path, "-") == 0 && isatty(STDOUT_FILENO);

	return !config->quiet && isatty(STDERR_FILENO) && !rows_on_terminal;
}

struct recording_result recording_run(const struct recording_config *config)
{
	struct recording recording = {
		.config = config,
		.summary.loops = loops_new(),
		.show_progress = can_show_progress(config),
	};
	struct recording_result result = { 0 };
	int err, close_err;

	avoid_oom_killer();
	recording.signal_fd = signals_catch((const int[]){ SIGUSR1, 0 });
	err = MIN(recording.signal_fd, 0);
	if (!err)
		err = collector_open(&recording.collector, &config->collector);
	if (!err)
		err = output_open(&recording.output, &config->output);
	if (!err)
		err = sample_until_over(&recording);
	close_err = output_close(recording.output);
	if (!err)
		err = close_err;

	if (!err && !config->quiet)
		summary_print(&recording.summary, config->output.path, stderr);
	result.lost_exits = recording.summary.lost > 0;
	if (result.lost_exits)
		collector_explain_losses(recording.collector);
	result.err = err == -EPIPE ? 0 : err;
	collector_close(recording.collector);
	loops_free(recording.summary.loops);
	return result;
}
