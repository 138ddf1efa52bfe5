// SPDX-License-Identifier: MIT
#include "procfs/stat.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "procfs/fields.h"

#define PF_EXITING 0x00000004
#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000

/* The times in a cpu line. The two guest times that follow are inside user and nice already. */
enum {
	CPU_IDLE = 3,
	CPU_IOWAIT = 4,
	CPU_STEAL = 7,
	CPU_FIELDS,
};

/* As proc(5) numbers them. */
enum {
	STAT_PPID = 4,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_USER = 14,
	STAT_SYSTEM = 15,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_VSIZE = 23,
	STAT_RSS = 24,
	STAT_ENV_END = 51,
};

int stat_parse_machine(const char *text, struct machine_stat *stat)
{
	static const char forks[] = "\nprocesses ";

	*stat = (struct machine_stat){ .forks = UNKNOWN };
	if (strncmp(text, "cpu ", 4) != 0)
		return -EINVAL;
	text += 4;
	for (int i = 0; i < CPU_FIELDS; i++) {
		int64_t ticks;

		text += strspn(text, " ");
		ticks = number_scan(&text);
		if (!known(ticks))
			return -EINVAL;
		stat->total_ticks = add_known(stat->total_ticks, ticks);
		if (i == CPU_IOWAIT)
			stat->iowait_ticks = ticks;
		else if (i == CPU_STEAL)
			stat->steal_ticks = ticks;
		else if (i != CPU_IDLE)
			stat->busy_ticks = add_known(stat->busy_ticks, ticks);
	}
	while ((text = strchr(text, '\n')) && strncmp(++text, "cpu", 3) == 0)
		stat->cpus_online++;
	if (text && (text = strstr(text - 1, forks))) {
		text += strlen(forks);
		stat->forks = number_scan(&text);
	}
	return stat->cpus_online ? 0 : -EINVAL;
}

int stat_parse_process(const char *text, struct process_stat *stat)
{
	/* The name may hold anything, parentheses too; nothing after it does. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	int64_t values[STAT_START + 1];

	stat->pid = number_scan(&text);
	if (!known(stat->pid) || !open || !close || close < open || close[1] != ' ' || !close[2])
		return -EINVAL;
	snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(close - open - 1), open + 1);
	stat->state = close[2];
	text = close + 3;
	for (int i = STAT_PPID; i <= STAT_START; i++) {
		if (*text++ != ' ')
			return -EINVAL;
		text += *text == '-'; /* only fields that are not kept have a sign */
		values[i] = number_scan(&text);
		if (!known(values[i]))
			return -EINVAL;
	}
	stat->vss_kb = stat->rss_pages = 0;
	for (int i = STAT_START + 1; i <= STAT_ENV_END && text; i++) {
		text = (text = strchr(text, ' ')) ? text + 1 : NULL;
		if (i == STAT_VSIZE && text)
			stat->vss_kb = add_known(0, number_scan(&text)) / 1024;
		if (i == STAT_RSS && text)
			stat->rss_pages = add_known(0, number_scan(&text));
	}
	stat->env_end = text ? number_scan(&text) : UNKNOWN;
	stat->kthread = values[STAT_FLAGS] & PF_KTHREAD;
	stat->exiting = values[STAT_FLAGS] & PF_EXITING;
	stat->forked_only = values[STAT_FLAGS] & PF_FORKNOEXEC;
	stat->ppid = values[STAT_PPID];
	stat->minor_faults = values[STAT_MINOR_FAULTS];
	stat->major_faults = values[STAT_MAJOR_FAULTS];
	stat->user_ticks = values[STAT_USER];
	stat->system_ticks = values[STAT_SYSTEM];
	stat->threads = values[STAT_THREADS];
	stat->start_ticks = values[STAT_START];
	return 0;
}

int stat_parse_status(const char *text, struct process_status *status)
{
	static const struct field fields[] = {
		COUNT_FIELD("Tgid", struct process_status, tgid),
		COUNT_FIELD("PPid", struct process_status, ppid),
		FIELD("Uid", struct process_status, uid),
		FIELD("VmSize", struct process_status, vss),
		FIELD("VmHWM", struct process_status, peak_rss),
		FIELD("VmRSS", struct process_status, rss),
		FIELD("RssAnon", struct process_status, anonymous),
		FIELD("RssShmem", struct process_status, shmem),
		FIELD("VmSwap", struct process_status, swap),
		COUNT_FIELD("Threads", struct process_status, threads),
		COUNT_FIELD("voluntary_ctxt_switches", struct process_status, voluntary_switches),
		COUNT_FIELD("nonvoluntary_ctxt_switches", struct process_status,
			    involuntary_switches),
	};
	static const struct field_table table = { fields, ARRAY_SIZE(fields) };
	static const char state_key[] = "\nState:\t";
	static const char uid_key[] = "\nUid:\t";
	const char *state = strstr(text, state_key), *uids = strstr(text, uid_key);

	uids = uids ? strchr(uids + strlen(uid_key), '\t') : NULL;
	status->euid = uids ? number_scan(&(const char *){ uids + 1 }) : UNKNOWN;
	status->state = (char)(state ? state[strlen(state_key)] : '\0');
	return fields_parse(&table, text, status) ? 0 : -EINVAL;
}
