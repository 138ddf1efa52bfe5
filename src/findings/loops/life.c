// SPDX-License-Identifier: MIT
#include "findings/loops/life.h"

#include <signal.h>
#include <string.h>

#include "model/names.h"

#define SHELL_SIGNAL_BASE 128 /* a shell, or a JVM, exits with this plus the signal */
#define KSELFTEST_SKIP 4
#define AUTOMAKE_SKIP 77
#define SETTLED_US (600 * US_PER_S)	 /* a request to stop after this long is no failure */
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

static enum life_kind kind_of_stop(const struct life *life, const struct row *row, int64_t signal)
{
	if (name_is_timeout(row->killer_comm))
		return LIFE_GOOD;
	if (!is_request_to_stop(signal))
		return known(life->killer) && life->killer != row->pid ? LIFE_STOPPED : LIFE_BAD;
	/* Without a sender, SIGINT and SIGHUP come from the terminal. */
	if (signal != SIGTERM && !known(life->killer))
		return LIFE_GOOD;
	if (is_copy_of_parent(row, life->orphan) || life->death_us - life->start_us > SETTLED_US)
		return LIFE_GOOD;
	return name_is_test(row->parent_program) || name_is_test(row->parent_comm) ? LIFE_GOOD
										   : LIFE_STOPPED;
}

static enum life_kind kind_of(const struct life *life, const struct row *row)
{
	int64_t code = row->exit_code;
	int64_t signal = known(row->signal) ? row->signal : code - SHELL_SIGNAL_BASE;

	if (row_is_crash(row))
		return LIFE_BAD;
	/* SIGPIPE is how a pipeline tells a writer that it has seen enough. */
	if (!code || signal == SIGPIPE || row->derived.copied_signal ||
	    name_is_timeout(row_program(row)))
		return LIFE_GOOD;
	if (known(row->signal) || is_request_to_stop(signal))
		return kind_of_stop(life, row, signal);
	if (is_copy_of_parent(row, life->orphan))
		return LIFE_GOOD;
	return (code == KSELFTEST_SKIP || code == AUTOMAKE_SKIP) && !life->managed ? LIFE_GOOD
										   : LIFE_BAD;
}

struct life life_from_row(const struct row *row)
{
	struct life life = {
		.orphan = known(row->first_ppid) && row->first_ppid != row->ppid,
		.starter = known(row->first_ppid) ? row->first_ppid : row->ppid,
		.killer = row->killer_pid,
		.start_us = row->start_us,
		.death_us = row->time_us,
		.cpu_ns = row->runtime_ns,
	};

	life.managed = (row->exit_code || row_is_crash(row)) && !life.orphan &&
		       (name_is_service_manager(row->parent_comm) ||
			name_is_service_manager(row->parent_program));
	life.kind = kind_of(&life, row);
	exit_reason_from_row(&life.exit_reason, row);
	if (life.kind != LIFE_GOOD)
		life.site = crash_site_of_row(row);
	return life;
}

bool life_replaces(const struct life *life, const struct life *stopped)
{
	if (life->start_us - stopped->death_us > MAX_BACK_OFF_US)
		return false;
	if (life->starter == stopped->starter || (life->managed && stopped->managed))
		return true;
	/*
	 * Wrappers hide a common starter, so a common killer counts too. But not for orphans that
	 * were asked to stop, which happens whenever a job or a login ends.
	 */
	return known(life->killer) && life->killer == stopped->killer &&
	       !(life->orphan && is_request_to_stop(life->exit_reason.signal));
}
