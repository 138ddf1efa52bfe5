// SPDX-License-Identifier: MIT
#include "model/measured.h"

#include <string.h>
#include <strings.h>

/* Released recordings hold these: never change a word's meaning. */
static const struct {
	uint64_t bit;
	const char *word;
} words[] = {
	{ HAS_LIVE, "live" },
	{ HAS_EXITS, "exits" },
	{ HAS_CAUSES, "causes" },
	{ HAS_TIMES, "times" },
	{ HAS_CPU, "cpu" },
	{ HAS_CPU_SPLIT, "cpu-split" },
	{ HAS_RSS, "rss" },
	{ HAS_PEAKS, "peaks" },
	{ HAS_PSS, "pss" },
	{ HAS_SHARING, "sharing" },
	{ HAS_CMDLINE, "cmdline" },
	{ HAS_KTHREADS, "kthreads" },
	{ HAS_STACKS, "stacks" },
	{ HAS_STDERR, "stderr" },
	{ HAS_LAST_WORDS, "last-words" },
	{ HAS_IO, "io" },
	{ HAS_WAIT, "wait" },
	{ HAS_SWITCHES, "switches" },
	{ HAS_FILES, "files" },
	{ HAS_ZOMBIES, "zombies" },
	{ HAS_MACHINE, "machine" },
	{ HAS_HANGS, "hangs" },
	{ HAS_TAINT, "taint" },
	{ HAS_KERNEL_LOG, "kernel-log" },
	{ WITH_COMMAND, "command" },
	{ WITH_MAX_AGE, "max-age" },
	{ ONLY_COMMAND, "only-command" },
	{ ONLY_PIDS, "only-pids" },
	{ ONLY_COMM, "only-comm" },
	{ ONLY_USER, "only-user" },
	{ ONLY_CGROUP, "only-cgroup" },
	{ ONLY_NAMESPACE, "only-namespace" },
	{ ONLY_SERVICE, "only-service" },
	{ IN_PID_NAMESPACE, "pid-namespace" },
	{ WITH_APPROXIMATE_CPU, "approximate-cpu" },
	{ WITH_BARE_EXITS, "bare-exits" },
	{ WITH_CHANGED_ROWS, "changed" },
	{ ONLY_FAILURES, "only-failures" },
	{ WITH_READ_BUDGET, "read-budget" },
};

/* These words stand in place of others, which an earlier release would take at their word. */
static uint64_t implied_by(uint64_t measured)
{
	return (measured & WITH_CHANGED_ROWS ? HAS_LIVE : 0) |
	       (measured & ONLY_FAILURES ? HAS_EXITS : 0);
}

char *measured_write(char *out, uint64_t measured)
{
	const char *start = out;

	measured &= ~implied_by(measured);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!(measured & words[i].bit))
			continue;
		if (out != start)
			*out++ = ' ';
		out = mempcpy(out, words[i].word, strlen(words[i].word));
	}
	return out;
}

uint64_t measured_parse(const char *text)
{
	uint64_t measured = 0;

	while (*text) {
		size_t length = strcspn(text, " ");

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (strlen(words[i].word) == length &&
			    strncasecmp(words[i].word, text, length) == 0)
				measured |= words[i].bit;
		text += length + (text[length] == ' ');
	}
	return measured | implied_by(measured);
}
