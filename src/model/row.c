// SPDX-License-Identifier: MIT
#include "model/row.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/globs.h"
#include "model/columns.h"

#define SIGNALS 65
#define FIRST_REALTIME 34 /* as `kill -l` counts */

const char *const why_taken_names[] = {
	"hot", "mutex", "blocked", "timeout", "killed", "leak", NULL
};
const char *const trace_result_names[] = { "kept",	  "touched",   "none",	  "turnover",
					   "unexplained", "java-heap", "go-heap", "v8-heap",
					   "too-short",	  "failed",    NULL };
const char *const end_reason_names[] = { "num-samples", "interrupt", "command",
					 "timeout",	"cut",	     NULL };
const char *const cause_names[] = { "exit", "fault", "oom", "signal", "oops", NULL };
const char *const socket_names[] = { "none", "listening", "serving", "inherited", NULL };

void row_clear(struct row *row)
{
	static struct row empty;

	if (known(empty.pid)) {
		for (size_t i = 0; i < column_count; i++)
			if (columns[i].type != COLUMN_TEXT)
				*column_number(&columns[i], &empty) = UNKNOWN;
	}
	*row = empty;
}

bool row_is_stack_helper(const struct row *row)
{
	return row->comm && strcmp(row->comm, HELPER_COMM) == 0 && row->execs != 0 &&
	       row->program && row->parent_program &&
	       strcmp(row->program, row->parent_program) == 0;
}

bool row_is_oom_kill(const struct row *row)
{
	if (row_is_stack_helper(row))
		return false;
	if ((row->signal == SIGKILL || row_ending_signal(row) == SIGTERM) && row->killer_comm &&
	    row->killer_pid != row->pid &&
	    globs_match("systemd-oomd earlyoom lmkd oomd nohang ", row->killer_comm))
		return true;
	return row->cause == CAUSE_OOM;
}

bool row_looks_like_crash(const struct row *row)
{
	switch (row->signal) {
	case SIGABRT:
	case SIGSEGV:
	case SIGBUS:
	case SIGILL:
	case SIGFPE:
	case SIGTRAP:
	case SIGSYS:
		return true;
	default:
		return row->cause == CAUSE_FAULT || row->cause == CAUSE_OOPS ||
		       row_is_oom_kill(row);
	}
}

bool row_is_kernel_thread(const struct row *row)
{
	const char *kthreadd = row->pid == KTHREADD_PID	   ? row->comm
			       : row->ppid == KTHREADD_PID ? row->parent_comm
							   : NULL;

	return kthreadd && strcmp(kthreadd, "kthreadd") == 0 && !known(row->vss_kb) &&
	       !known(row->memory.rss);
}

struct thread_key row_thread_key(const struct row *row)
{
	return (struct thread_key){ row->tid, row->start_us };
}

struct process_key row_key(const struct row *row)
{
	return (struct process_key){ row_process_id(row), row->start_us };
}

const char *signal_name(int64_t signal)
{
	static char names[SIGNALS][24];
	int number = signal > 0 && signal < SIGNALS ? (int)signal : 0;
	char *name = names[number];

	if (*name)
		return name;
	if (number > FIRST_REALTIME)
		snprintf(name, sizeof(names[0]), "SIGRTMIN+%d", number - FIRST_REALTIME);
	else if (number == FIRST_REALTIME)
		snprintf(name, sizeof(names[0]), "SIGRTMIN");
	else if (number && sigabbrev_np(number))
		snprintf(name, sizeof(names[0]), "SIG%s", sigabbrev_np(number));
	else
		snprintf(name, sizeof(names[0]), "SIG%d", number);
	return name;
}

int64_t signal_number(const char *name)
{
	for (int64_t signal = 1; signal < SIGNALS; signal++)
		if (strcasecmp(name, signal_name(signal)) == 0)
			return signal;
	return UNKNOWN;
}
