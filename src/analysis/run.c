// SPDX-License-Identifier: MIT
#include "analysis/run.h"

#include <signal.h>
#include <string.h>

#include "model/names.h"

#define SHELL_SIGNAL_BASE 128 /* a shell, or a JVM, exits with this plus the signal */
#define KSELFTEST_SKIP 4
#define AUTOMAKE_SKIP 77
#define SETTLED_US (600 * US_PER_S) /* a service that is asked to stop after this long was well */
#define MAX_BACK_OFF_US (360 * US_PER_S) /* Kubernetes waits five minutes */

static bool is_request_to_stop(int64_t signal)
{
	return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

/* A subshell or a pre-forked worker: it has neither called exec nor taken a name of its own. */
static bool is_copy_of_parent(const struct row *row, bool orphan)
{
	if (row->execs != 0)
		return false;
	if (orphan)
		return true;
	if (row->parent_program)
		return strcmp(row_program(row), row->parent_program) == 0;
	return strcmp(row_program(row), row->comm) != 0 ||
	       (row->parent_comm && strcmp(row->comm, row->parent_comm) == 0);
}

static enum run_kind kind_of_stop(const struct run *run, const struct row *row, int64_t signal)
{
	if (name_is_timeout(row->killer_comm))
		return RUN_GOOD;
	if (!is_request_to_stop(signal))
		return known(run->killer) && run->killer != row->pid ? RUN_STOPPED : RUN_BAD;
	/* Without a sender these two come from the terminal. */
	if (signal != SIGTERM && !known(run->killer))
		return RUN_GOOD;
	if (is_copy_of_parent(row, run->orphan) || run->death_us - run->start_us > SETTLED_US)
		return RUN_GOOD;
	return name_is_test(row->parent_program) || name_is_test(row->parent_comm) ? RUN_GOOD
										   : RUN_STOPPED;
}

static enum run_kind kind_of(const struct run *run, const struct row *row)
{
	int64_t code = row->exit_code;
	int64_t signal = known(row->signal) ? row->signal : code - SHELL_SIGNAL_BASE;

	if (row_is_crash(row))
		return RUN_BAD;
	/* SIGPIPE is how a pipeline tells a writer that it has seen enough. */
	if (!code || signal == SIGPIPE || row->derived.copied_signal ||
	    name_is_timeout(row_program(row)))
		return RUN_GOOD;
	if (known(row->signal) || is_request_to_stop(signal))
		return kind_of_stop(run, row, signal);
	if (is_copy_of_parent(row, run->orphan))
		return RUN_GOOD;
	return (code == KSELFTEST_SKIP || code == AUTOMAKE_SKIP) && !run->managed ? RUN_GOOD
										  : RUN_BAD;
}

struct run run_from_row(const struct row *row)
{
	struct run run = {
		.orphan = known(row->first_ppid) && row->first_ppid != row->ppid,
		.starter = known(row->first_ppid) ? row->first_ppid : row->ppid,
		.killer = row->killer_pid,
		.start_us = row->start_us,
		.death_us = row->time_us,
		.cpu_ns = row->runtime_ns,
	};

	run.managed = (row->exit_code || row_is_crash(row)) && !run.orphan &&
		      (name_is_service_manager(row->parent_comm) ||
		       name_is_service_manager(row->parent_program));
	run.kind = kind_of(&run, row);
	exit_reason_from_row(&run.exit_reason, row);
	if (run.kind != RUN_GOOD)
		run.place = place_of_row(row);
	return run;
}

bool run_replaces(const struct run *run, const struct run *stopped)
{
	if (run->start_us - stopped->death_us > MAX_BACK_OFF_US)
		return false;
	if (run->starter == stopped->starter || (run->managed && stopped->managed))
		return true;
	/* One killer, behind wrappers. But orphans are asked to stop whenever a job or a login
	 * ends. */
	return known(run->killer) && run->killer == stopped->killer &&
	       !(run->orphan && is_request_to_stop(run->exit_reason.signal));
}
