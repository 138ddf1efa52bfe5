// SPDX-License-Identifier: MIT
#include "collect/args.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

bool args_load(struct args *args, const struct process *process)
{
	char raw[CMDLINE_BYTES], path[32];
	ssize_t got;
	int fd;

	if (process->kthread)
		return false;
	if (process->row.event == EVENT_EXIT) {
		if (process->args)
			args_parse(args, process->args, process->args_bytes);
		return process->args;
	}
	snprintf(path, sizeof(path), "/proc/%d/cmdline", process->reader_tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	got = read(fd, raw, sizeof(raw));
	close(fd);
	if (got >= 0)
		args_parse(args, raw, (size_t)got);
	return got >= 0;
}
