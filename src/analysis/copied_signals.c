// SPDX-License-Identifier: MIT
#include "analysis/copied_signals.h"

#include <signal.h>

#include "model/names.h"

#define MAX_DELAY_US (2 * US_PER_S)

/* A failed assertion raises SIGABRT too, and a parent's may well fail because its child's did. */
static bool may_be_copy(const struct row *row)
{
	const char *exe = row->exe ? row->exe : row->comm;

	if (row->killer_pid != row->pid || row->fault_addr || row->fault_site)
		return false;
	return row->signal != SIGABRT || name_is_wrapper(row->comm) || name_is_wrapper(exe) ||
	       name_is_interpreter(exe);
}

bool copied_signals_add(struct copied_signals *signals, const struct row *row)
{
	size_t slot = signals->deaths % RECENT_SIGNAL_DEATHS;
	bool copy = false;

	if (!known(row->signal))
		return false;
	for (size_t i = 0; i < RECENT_SIGNAL_DEATHS; i++) {
		int64_t died_us = signals->recent[i].time_us;

		copy |= signals->recent[i].ppid == row->pid &&
			signals->recent[i].signal == row->signal && died_us >= row->start_us &&
			died_us >= row->time_us - MAX_DELAY_US;
	}
	signals->recent[slot].ppid = row->ppid;
	signals->recent[slot].signal = row->signal;
	signals->recent[slot].time_us = row->time_us;
	signals->deaths++;
	return copy && may_be_copy(row);
}
