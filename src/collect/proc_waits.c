// SPDX-License-Identifier: MIT
#include "collect/proc_waits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/guard.h"
#include "collect/proc_poll.h"

#define STACK_BYTES 1024

/* Of these two, init and kthreadd, one is as good as sure to be asleep. */
uint64_t proc_waits_capabilities(void)
{
	struct buffer wchan = { 0 };
	bool broken = true;

	for (int pid = 1; pid <= 2; pid++)
		broken &= !buffer_read_file(&wchan, "/proc/%d/wchan", pid) &&
			  strcmp(wchan.data, "0") == 0;
	buffer_free(&wchan);
	return broken ? CAPABILITY(CAP_SYS_ADMIN) : 0;
}

static void read_thread_file(int64_t pid, int64_t tid, const char *name, char text[STACK_BYTES])
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/task/%" PRId64 "/%s", pid, tid, name);
	guard_read_text(pid, path, text, STACK_BYTES);
}

/* `stack` has lines such as "[<0>] vfs_write+0xc4/0x3e0". The last may have been cut. */
static void read_frames(int64_t pid, int64_t tid, char frames[STACK_BYTES])
{
	char *out = frames;

	read_thread_file(pid, tid, "wchan", frames);
	if (strcmp(frames, "0") != 0)
		return;
	read_thread_file(pid, tid, "stack", frames);
	for (char *line = frames, *end; (end = strchr(line, '\n')); line = end + 1) {
		char *name = memchr(line, ' ', (size_t)(end - line));

		if (!name)
			continue;
		*end = '\t';
		out = (char *)memmove(out, name + 1, (size_t)(end - name)) + (end - name);
	}
	*out = '\0';
}

static void add_thread(struct proc_waits *waits, int64_t pid, int64_t tid, bool all,
		       struct row *row)
{
	struct process_status status;
	char frames[STACK_BYTES];

	if (buffer_read_file(&waits->status, "/proc/%" PRId64 "/task/%" PRId64 "/status", pid,
			     tid) ||
	    stat_parse_status(waits->status.data, &status) ||
	    (all ? status.state == 'R' : status.state != 'D'))
		return;
	read_frames(pid, tid, frames);
	waits_add(&waits->waits,
		  &(struct wait){ tid, status.state == 'D',
				  add_known(status.voluntary_switches, status.involuntary_switches),
				  frames },
		  row);
}

void proc_waits_fill_row(struct proc_waits *waits, const struct process_stat *stat, bool all,
			 struct row *row)
{
	if (all || stat->state == 'D')
		add_thread(waits, stat->pid, stat->pid, all, row);
	if (stat->threads == 1)
		return;
	proc_list_threads(&waits->threads, stat->pid);
	for (size_t i = 0; i < waits->threads.gl_pathc; i++)
		if (proc_thread_at(&waits->threads, i) != stat->pid)
			add_thread(waits, stat->pid, proc_thread_at(&waits->threads, i), all, row);
}

void proc_waits_free(struct proc_waits *waits)
{
	waits_free(&waits->waits);
	buffer_free(&waits->status);
	globfree(&waits->threads);
}
