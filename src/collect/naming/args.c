// SPDX-License-Identifier: MIT
#include "collect/naming/args.h"

#include <stdio.h>
#include <string.h>

#include "base/guard.h"

void args_parse(struct args *args, const char *raw, size_t bytes)
{
	size_t length = MIN(bytes, CMDLINE_BYTES), name;

	while (length && !raw[length - 1])
		length--;
	memcpy(args->line, raw, length);
	for (size_t i = 0; i < length; i++)
		if (!args->line[i])
			args->line[i] = ' ';
	args->line[length] = '\0';

	name = strcspn(args->line, " ");
	snprintf(args->name, sizeof(args->name), "%.*s", name ? (int)name : CMDLINE_BYTES,
		 name ? args->line : "unknown");
}

struct kept_args {
	uint64_t mm_id;
	size_t bytes;
	char raw[];
};

static void keep(struct kept_args **kept, uint64_t mm_id, const char *raw, size_t bytes)
{
	*kept = xreallocarray(*kept, 1, sizeof(**kept) + bytes);
	**kept = (struct kept_args){ mm_id, bytes };
	memcpy((*kept)->raw, raw, bytes);
}

/* BPF cannot read a page that is in swap, or that NUMA balancing has made inaccessible for now. */
static bool load_of_exit(struct args *args, const struct process *process,
			 const struct kept_args *kept)
{
	if (process->args)
		args_parse(args, process->args, process->args_bytes);
	else if (kept && kept->mm_id == process->mm_id)
		args_parse(args, kept->raw, kept->bytes);
	else
		return false;
	return true;
}

bool args_load(struct args *args, const struct process *process, struct kept_args **kept)
{
	char raw[CMDLINE_BYTES], path[32];
	ssize_t got;

	if (process->kthread)
		return false;
	if (process->row.kind == ROW_EXIT)
		return load_of_exit(args, process, kept ? *kept : NULL);
	snprintf(path, sizeof(path), "/proc/%d/cmdline", process->reader_tid);
	got = guard_read_file(process->key.pid, path, raw, sizeof(raw));
	if (got < 0)
		return false;
	args_parse(args, raw, (size_t)got);
	if (got && process->mm_id)
		keep(kept, process->mm_id, raw, (size_t)got);
	return true;
}
