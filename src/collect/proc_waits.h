/* SPDX-License-Identifier: MIT */
/*
 * For the /proc back end: a process's sleeping threads. /proc names only the innermost function of
 * each, and shows as D also a sleep that SIGKILL would end.
 */
#pragma once

#include <glob.h>

#include "collect/waits.h"
#include "procfs/stat.h"

/* All zeroes is empty. */
struct proc_waits {
	struct waits waits;
	struct buffer status;
	glob_t threads;
};

/*
 * What it has to keep. On x86 before Linux 5.16, wchan is always 0, and reading `stack` in its
 * place takes CAP_SYS_ADMIN.
 */
uint64_t proc_waits_capabilities(void);

/* Under guard_run(). With `all`, not only the threads that are blocked. */
void proc_waits_fill_row(struct proc_waits *waits, const struct process_stat *stat, bool all,
			 struct row *row);
void proc_waits_free(struct proc_waits *waits);
