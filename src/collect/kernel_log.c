// SPDX-License-Identifier: MIT
#include "collect/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "model/kernel_report.h"
#include "procfs/kmsg.h"

#define RECORD_BYTES 8192 /* the kernel drops a record that does not fit */
#define MAX_RECORDS 16384 /* per call, so that a flood cannot stall the recorder */
#define MAX_WAITING 1024  /* reports between two samples */
#define VICTIMS 256

#define PRINTING_NS (2 * NS_PER_S) /* a serial console can slow a report down this much */
#define DYING_US (5 * US_PER_S)	   /* from an oops to the end of its process */

/* In a storm of reports, ten get a sample each, and then there are two samples a second. */
#define SAMPLE_BURST 10
#define SAMPLE_GAP_NS (500 * NS_PER_MS)

struct waiting_report {
	struct kernel_report report;
	int64_t time_us;
	int64_t tgid;
};

/* A thread that the kernel says it has killed. */
struct victim {
	int64_t tid;
	int64_t time_us;
	enum cause cause;
};

struct kernel_log {
	int fd;	      /* or -1 */
	int timer_fd; /* makes a sample due after a report; -1 without the log */
	int64_t boot_unix_ns;
	const struct collector *collector;
	bool same_pids; /* the log numbers threads as /proc does */

	struct kmsg_parser parser;
	int64_t headline_ns;   /* when the parser's open report was first seen */
	int64_t next_sequence; /* UNKNOWN before the first record */
	int64_t lost_records;
	int64_t reports;
	int64_t next_sample_ns;

	int64_t first_taint;
	int64_t first_oom_kills;
	int64_t expected_counts[REPORT_COUNTS]; /* by the reports so far */

	struct waiting_report *waiting;
	size_t waiting_count;
	struct victim *victims; /* a ring of VICTIMS; allocated on first use */
	size_t victim_count;
};

/* The number after `key` in the file, or UNKNOWN. Unlike the log, these files need no privilege. */
static int64_t read_number(const char *path, const char *key)
{
	struct buffer file = { 0 };
	const char *at = buffer_read_file(&file, "%s", path) ? NULL : strstr(file.data, key);
	int64_t number = at ? number_scan(&(const char *){ at + strlen(key) }) : UNKNOWN;

	buffer_free(&file);
	return number;
}

static int64_t kernel_taint(void)
{
	return read_number("/proc/sys/kernel/tainted", "");
}

/* The number of oopses or warnings since boot. */
static int64_t kernel_count(enum report_count count)
{
	return read_number(
		count == COUNT_OOPSES ? "/sys/kernel/oops_count" : "/sys/kernel/warn_count", "");
}

static int64_t kernel_oom_kills(void)
{
	return read_number("/proc/vmstat", "\noom_kill ");
}

struct kernel_log *kernel_log_open(int64_t boot_unix_ns)
{
	struct kernel_log *log = xcalloc(1, sizeof(*log));

	log->fd = open("/dev/kmsg", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	log->timer_fd = -1;
	log->boot_unix_ns = boot_unix_ns;
	return log;
}

static void close_kmsg(struct kernel_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	log->fd = -1;
}

int kernel_log_start(struct kernel_log *log, const struct collector *collector)
{
	log->collector = collector;
	log->same_pids = !backend_in_pid_namespace();
	log->next_sequence = UNKNOWN;
	/* A container may have /dev/null or the console there. Only kmsg rejects SEEK_CUR. */
	if (log->fd >= 0 && (lseek(log->fd, 0, SEEK_CUR) >= 0 || lseek(log->fd, 0, SEEK_END) < 0))
		close_kmsg(log);
	log->first_taint = kernel_taint();
	log->first_oom_kills = kernel_oom_kills();
	for (enum report_count count = 0; count < REPORT_COUNTS; count++)
		log->expected_counts[count] = kernel_count(count);
	if (log->fd < 0)
		return 0;
	log->timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	return log->timer_fd < 0 ? log_errno(errno, "cannot make a timer") : 0;
}

void kernel_log_close(struct kernel_log *log)
{
	if (!log)
		return;
	close_kmsg(log);
	if (log->timer_fd >= 0)
		close(log->timer_fd);
	kmsg_parser_free(&log->parser);
	free(log->waiting);
	free(log->victims);
	free(log);
}

int kernel_log_fd(const struct kernel_log *log)
{
	return log ? log->fd : -1;
}

int kernel_log_timer_fd(const struct kernel_log *log)
{
	return log ? log->timer_fd : -1;
}

uint64_t kernel_log_measured(const struct kernel_log *log)
{
	return (known(log->first_taint) ? HAS_TAINT : 0) | (log->fd >= 0 ? HAS_KERNEL_LOG : 0);
}

/* The log gives a TID. If that thread has exited, only the back end knows its process. */
static int64_t process_of(const struct kernel_log *log, int64_t tid)
{
	struct process_status status = { .tgid = UNKNOWN };
	struct buffer file = { 0 };

	if (!log->same_pids || tid <= 0)
		return UNKNOWN;
	if (!buffer_read_file(&file, "/proc/%" PRId64 "/status", tid))
		stat_parse_status(file.data, &status);
	buffer_free(&file);
	return status.tgid > 0 ? status.tgid
			       : collector_process_of_dead_thread(log->collector, tid);
}

static void note_victim(struct kernel_log *log, struct victim victim)
{
	if (!log->victims)
		log->victims = xcalloc(VICTIMS, sizeof(victim));
	log->victims[log->victim_count++ % VICTIMS] = victim;
}

static void take_report(void *context, const struct kernel_report *report)
{
	struct kernel_log *log = context;
	int64_t time_ns = log->headline_ns ? log->headline_ns : boot_ns();
	int64_t time_us = (log->boot_unix_ns + time_ns) / NS_PER_US;

	log->headline_ns = 0;
	log->reports++;
	if (report->counted_in != NOT_COUNTED && known(log->expected_counts[report->counted_in]))
		log->expected_counts[report->counted_in]++;
	if (report->counted_in == COUNT_OOPSES)
		note_victim(log, (struct victim){ report->tid, time_us, CAUSE_OOPS });
	if (report->kind == REPORT_OOM_KILL)
		note_victim(log, (struct victim){ report->tid, time_us, CAUSE_OOM });
	if (log->waiting_count == MAX_WAITING)
		return;
	log->waiting = grow_array(log->waiting, log->waiting_count, sizeof(*log->waiting));
	log->waiting[log->waiting_count++] =
		(struct waiting_report){ *report, time_us, process_of(log, report->tid) };
}

static void take_record(struct kernel_log *log, char *bytes)
{
	struct kmsg_record record;

	if (kmsg_parse_record(bytes, &record))
		return;
	if (known(log->next_sequence))
		log->lost_records += MAX(record.sequence - log->next_sequence, 0);
	log->next_sequence = record.sequence + 1;
	kmsg_parser_add(&log->parser, &record, take_report, log);
	if (log->parser.open && !log->headline_ns)
		log->headline_ns = boot_ns();
}

/* Returns whether the log has been read to its end. */
static bool read_records(struct kernel_log *log)
{
	char bytes[RECORD_BYTES + 1];

	for (int i = 0; i < MAX_RECORDS && log->fd >= 0; i++) {
		ssize_t got = read(log->fd, bytes, RECORD_BYTES);

		if (got > 0) {
			bytes[got] = '\0';
			take_record(log, bytes);
			continue;
		}
		if (!got || errno == EAGAIN)
			return true;
		/* A record was overwritten. The next sequence number shows if more were. */
		log->lost_records++;
		log->next_sequence += known(log->next_sequence);
		kmsg_parser_flush(&log->parser, take_report, log);
	}
	return log->fd < 0;
}

static void finish_stale_report(struct kernel_log *log)
{
	if (log->parser.open && boot_ns() - log->headline_ns >= PRINTING_NS)
		kmsg_parser_flush(&log->parser, take_report, log);
}

static void set_timer(const struct kernel_log *log)
{
	struct itimerspec timer = { 0 };

	if (log->waiting_count)
		timer.it_value = to_timespec(MAX(log->next_sample_ns, 1));
	else if (log->parser.open)
		timer.it_value = to_timespec(log->headline_ns + PRINTING_NS);
	if (log->timer_fd >= 0)
		timerfd_settime(log->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

bool kernel_log_read(struct kernel_log *log)
{
	read_records(log);
	finish_stale_report(log);
	set_timer(log);
	return log->timer_fd >= 0 && log->waiting_count && boot_ns() >= log->next_sample_ns;
}

/*
 * Adds a report without details for each oops or warning that the kernel counted but the log did
 * not show. The kernel counts after it prints the headline, so read `counted` before the log.
 */
static void add_unlogged_reports(struct kernel_log *log, enum report_count count, int64_t counted)
{
	const struct kernel_report report = { count == COUNT_OOPSES ? REPORT_OOPS : REPORT_WARNING,
					      count, .tid = UNKNOWN };

	if (log->parser.open && log->parser.report.counted_in == count)
		counted -= known(counted);
	while (known(log->expected_counts[count]) && log->expected_counts[count] < counted)
		take_report(log, &report);
}

static int give_row(const struct kernel_log *log, const struct waiting_report *waiting,
		    struct row row, row_fn *take, void *context)
{
	const struct kernel_report *report = &waiting->report;
	char message[KERNEL_MESSAGE_BYTES];

	row.time_us = waiting->time_us;
	row.message = kernel_message_write(message, report->kind, report->function);
	row.pid = log->same_pids ? report->tid : UNKNOWN;
	row.comm = *report->comm ? report->comm : NULL;
	row.tgid = known(waiting->tgid) ? waiting->tgid : process_of(log, report->tid);
	row.taint = kernel_taint();
	return take(context, &row);
}

int kernel_log_give_rows(struct kernel_log *log, const struct row *blank, bool last, row_fn *take,
			 void *context)
{
	int64_t counted[REPORT_COUNTS];
	bool read_all;
	int err = 0;

	for (enum report_count count = 0; count < REPORT_COUNTS; count++)
		counted[count] = kernel_count(count);
	read_all = read_records(log);
	finish_stale_report(log);
	if (last) {
		log->lost_records += !read_all;
		kmsg_parser_flush(&log->parser, take_report, log);
	}
	for (enum report_count count = 0; count < REPORT_COUNTS && (read_all || last); count++)
		add_unlogged_reports(log, count, counted[count]);
	if (log->waiting_count)
		log->next_sample_ns =
			MAX(log->next_sample_ns, boot_ns() - SAMPLE_BURST * SAMPLE_GAP_NS) +
			SAMPLE_GAP_NS;
	log->next_sample_ns = MIN(log->next_sample_ns, boot_ns() + SAMPLE_GAP_NS);
	for (size_t i = 0; i < log->waiting_count && !err; i++)
		err = give_row(log, &log->waiting[i], *blank, take, context);
	log->waiting_count = 0;
	set_timer(log);
	return err;
}

void kernel_log_fill_mark(const struct kernel_log *log, struct row *row)
{
	row->taint = row->kind == ROW_START ? log->first_taint : kernel_taint();
	/* -1 is for no limit. */
	row->hung_task_warnings = read_number("/proc/sys/kernel/hung_task_warnings", "");
	if (row->kind != ROW_PART && row->kind != ROW_END)
		return;
	row->kernel_reports = log->reports - (int64_t)log->waiting_count;
	if (log->fd >= 0)
		row->log_lost = log->lost_records;
}

static bool is_victim(const struct kernel_log *log, const struct victim *victim,
		      const struct row *row)
{
	/* An oops ends only its thread. The process may go on, and die of something else. */
	if (victim->time_us < row->start_us - US_PER_TICK ||
	    (victim->cause == CAUSE_OOPS && row->time_us > victim->time_us + DYING_US))
		return false;
	return victim->tid == row->derived.global_pid ||
	       collector_process_of_dead_thread(log->collector, victim->tid) ==
		       row->derived.global_pid;
}

int64_t kernel_log_cause(struct kernel_log *log, const struct row *row)
{
	/* The BPF back end recognises an OOM kill without the log. */
	bool may_be_oom =
		row->signal == SIGKILL && (collector_measured(log->collector) & WITH_BARE_EXITS);

	if (known(row->killer_pid) ||
	    (row->signal != SIGKILL && row->signal != SIGSEGV && row->signal != SIGBUS))
		return CAUSE_SIGNAL;
	kernel_log_read(log);
	for (size_t i = 0; i < MIN(log->victim_count, VICTIMS); i++)
		if ((log->victims[i].cause == CAUSE_OOPS || may_be_oom) &&
		    is_victim(log, &log->victims[i], row))
			return log->victims[i].cause;
	if (may_be_oom && (log->fd < 0 || log->lost_records) &&
	    kernel_oom_kills() != log->first_oom_kills)
		return UNKNOWN;
	return CAUSE_SIGNAL;
}
