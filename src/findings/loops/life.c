// SPDX-License-Identifier: MIT
#include "findings/loops/life.h"

#include <signal.h>
#include <string.h>

#include "base/hash.h"
#include "model/names.h"

#define KSELFTEST_SKIP 4
#define AUTOMAKE_SKIP 77
#define SETTLED_US (600 * US_PER_S)	 /* a request to stop after this long is no failure */
#define MAX_BACK_OFF_US (360 * US_PER_S) /* Kubernetes waits five minutes */
#define AT_ONCE_US (US_PER_S / 10)
#define LONGEST_REQUEST_US US_PER_S /* where the recording has no Socket to tell by */

static int64_t signal_of(const struct row *row)
{
	return known(row_ending_signal(row)) ? row_ending_signal(row)
					     : MAX(row->exit_code, 0) - SHELL_SIGNAL_BASE;
}

static bool is_request_to_stop(int64_t signal)
{
	return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

bool exit_was_asked_for(const struct row *row)
{
	return is_request_to_stop(signal_of(row)) || row->handled_signal == SIGQUIT;
}

static bool shares_program_with_parent(const struct row *row)
{
	if (row->parent_program)
		return strcmp(row_program(row), row->parent_program) == 0;
	return row->parent_comm && strcmp(row->comm, row->parent_comm) == 0;
}

/* A subshell, a worker or a daemon: it has neither called exec nor taken a name of its own. */
static bool is_copy_of_parent(const struct row *row)
{
	if (row->execs != 0)
		return false;
	return row_is_orphan(row) || shares_program_with_parent(row) ||
	       (!row->parent_program && strcmp(row_program(row), row->comm) != 0);
}

/* Without its Exe, a copy may be a shell's. One that is still in a vfork has failed to exec. */
static bool is_subshell(const struct row *row)
{
	return is_copy_of_parent(row) &&
	       (!row->exe || name_is_wrapper(row->exe) || known(row->memory_owner));
}

bool exit_is_of_worker(const struct row *row)
{
	return !row_is_orphan(row) && !is_subshell(row) &&
	       (row->execs == 0 || (shares_program_with_parent(row) && !name_is_wrapper(row->exe)));
}

static bool is_under_test(const struct row *row)
{
	return name_is_test(row->parent_program) || name_is_test(row->parent_comm);
}

static bool is_for_one_client(const struct life *life, const struct row *row)
{
	/* A manager has clients too, but forks for none of them. */
	if (!life->is_worker || life->managed)
		return false;
	if (known(row->socket))
		return row->socket == SOCKET_INHERITED;
	return is_copy_of_parent(row) && !known(row->signal) &&
	       life->death_us - life->start_us < LONGEST_REQUEST_US;
}

/* A server asks a worker to leave, or ends it in any way because it was told to reload. */
static bool is_retired(const struct row *row)
{
	bool by_parent = row->killer_pid == row->ppid;

	if (!exit_is_of_worker(row))
		return false;
	if (by_parent && (row->relayed > 0 || row->handled_signal == SIGHUP))
		return true;
	return !row->exit_code && (by_parent || row->execs == 0);
}

/* The next run has told it to go, as haproxy's does at a reload. */
static bool has_handed_over(const struct row *row)
{
	const char *killer = row->killer_program;

	return !row->exit_code && killer && strcmp(killer, row_program(row)) == 0 &&
	       !name_is_wrapper(killer) && !name_is_interpreter(killer);
}

static enum life_kind kind_of_stop(const struct life *life, const struct row *row)
{
	bool handled = known(row->handled_signal);

	if (name_is_timeout(row->killer_comm) || is_retired(row) || has_handed_over(row))
		return LIFE_GOOD;
	if (!handled && !exit_was_asked_for(row))
		return known(life->killer) && life->killer != row->pid ? LIFE_STOPPED : LIFE_BAD;
	/* Without a sender, SIGINT, SIGHUP and SIGQUIT come from the terminal. */
	if (signal_of(row) != SIGTERM && !known(life->killer))
		return LIFE_GOOD;
	if (is_subshell(row) || is_under_test(row) || life->death_us - life->start_us > SETTLED_US)
		return LIFE_GOOD;
	return LIFE_STOPPED;
}

static enum life_kind kind_of_exit_code(const struct life *life, const struct row *row)
{
	bool skips = row->exit_code == KSELFTEST_SKIP || row->exit_code == AUTOMAKE_SKIP;

	if (is_subshell(row) || (is_copy_of_parent(row) && is_under_test(row)))
		return LIFE_GOOD;
	/* A manager runs such a command as a condition too, whose "no" is 1. */
	if (name_is_query(row_program(row)) && folder_is_installed(row->program_folder))
		return life->managed && row->exit_code != 1 ? LIFE_BAD : LIFE_ANSWER;
	if (life->managed || !(skips || name_is_query(row_program(row))))
		return LIFE_BAD;
	return skips && (is_under_test(row) || name_is_test(row_program(row))) ? LIFE_GOOD
									       : LIFE_DOUBTFUL;
}

static enum life_kind kind_of(const struct life *life, const struct row *row)
{
	if (row_is_crash(row))
		return LIFE_BAD;
	/* SIGPIPE is how a pipeline tells a writer that it has seen enough. */
	if (!row_ended_badly(row) || signal_of(row) == SIGPIPE || row->derived.copied_signal ||
	    name_is_timeout(row_program(row)) || row_is_stack_helper(row))
		return LIFE_GOOD;
	if (is_for_one_client(life, row))
		return LIFE_REQUEST;
	if (known(row_ending_signal(row)) || exit_was_asked_for(row))
		return kind_of_stop(life, row);
	return kind_of_exit_code(life, row);
}

/*
 * A script that stops its own helper is no watchdog. Nor is a manager that stops orphans, which it
 * does whenever a job or a login ends.
 */
static uint32_t watchdog_of(const struct row *row)
{
	const char *killer = row->killer_program;

	if (!killer || row->killer_pid == row->pid || row->killer_pid == row->ppid ||
	    name_is_service_manager(killer) || name_is_test(killer) ||
	    strcmp(killer, row->parent_program ?: "") == 0)
		return 0;
	return text_hash(killer) | 1;
}

struct life life_from_row(const struct row *row)
{
	struct life life = {
		.orphan = row_is_orphan(row),
		.is_worker = exit_is_of_worker(row),
		.starter = known(row->first_ppid) ? row->first_ppid : row->ppid,
		.killer = row->killer_pid,
		.watchdog = watchdog_of(row),
		.start_us = row->start_us,
		.death_us = row->time_us,
		.cpu_ns = row->runtime_ns,
	};

	life.managed = row_ended_badly(row) && !life.orphan &&
		       (name_is_service_manager(row->parent_comm) ||
			name_is_service_manager(row->parent_program));
	life.kind = kind_of(&life, row);
	life.idle_worker = life.kind == LIFE_STOPPED && life.killer == row->ppid &&
			   exit_was_asked_for(row) && !life.managed &&
			   row->socket != SOCKET_SERVING;
	exit_reason_from_row(&life.exit_reason, row);
	if (life_may_be_bad(&life))
		life.site = crash_site_of_row(row);
	return life;
}

bool life_replaces(const struct life *life, const struct life *earlier)
{
	if (life->start_us - earlier->death_us > MAX_BACK_OFF_US)
		return false;
	/* A run that was stopped cleanly, once the next was up, has handed over. */
	if (!earlier->exit_reason.exit_code && life->start_us < earlier->death_us)
		return false;
	if (life->kind == LIFE_DOUBTFUL || earlier->kind == LIFE_DOUBTFUL)
		return life->starter == earlier->starter && life->sole_job;
	if (life->starter == earlier->starter || (life->managed && earlier->managed) ||
	    (life->watchdog && life->watchdog == earlier->watchdog))
		return true;
	/* Wrappers hide a common starter, so a common killer counts too; but see watchdog_of(). */
	return known(life->killer) && life->killer == earlier->killer &&
	       !(life->orphan && is_request_to_stop(exit_reason_signal(&life->exit_reason)));
}

bool life_was_dismissed_with(const struct life *life, const struct life *earlier)
{
	return life->idle_worker && earlier->idle_worker && life->killer == earlier->killer &&
	       life->start_us < earlier->death_us &&
	       life->death_us - earlier->death_us < AT_ONCE_US;
}
