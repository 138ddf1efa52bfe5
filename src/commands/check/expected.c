// SPDX-License-Identifier: MIT
#include "commands/check/expected.h"

#include <fnmatch.h>

static bool names(const char *glob, const struct identity *identity)
{
	return name_matches(glob, identity->comm, identity->program) ||
	       path_matches(glob, identity->folder, identity->program);
}

/* With `signal` UNKNOWN: whether the program is excused however it ends. */
static bool expects_signal(const struct expected *expected, const struct identity *identity,
			   int64_t signal)
{
	for (size_t i = 0; i < expected->crash_count; i++) {
		const struct expected_crash *crash = &expected->crashes[i];

		if ((!known(crash->signal) || crash->signal == signal) &&
		    names(crash->glob, identity))
			return true;
	}
	return false;
}

/* A loop is expected only if every bad exit in it is. */
static bool expects_loop(const struct expected *expected, const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	int64_t excused = 0;

	for (size_t i = 0; i < streak->ending_count; i++)
		if (streak->endings[i].bad &&
		    expects_signal(expected, &loop->identity,
				   exit_reason_signal(&streak->endings[i].exit_reason)))
			excused += streak->endings[i].count;
	return excused >= streak_bad_lives(streak) ||
	       expects_signal(expected, &loop->identity, UNKNOWN);
}

static bool expects_leak(const struct expected *expected, const struct identity *identity)
{
	for (size_t i = 0; i < expected->leaks.count; i++)
		if (names(expected->leaks.texts[i], identity))
			return true;
	return false;
}

static bool expects_report(const struct expected *expected, const char *message)
{
	for (size_t i = 0; i < expected->kernel.count && message; i++)
		if (fnmatch(expected->kernel.texts[i], message, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool is_expected(const struct expected *expected, const struct finding *finding)
{
	const struct identity *identity = &finding->identity;

	switch (finding->kind) {
	case FINDING_KERNEL:
		return expects_report(expected, finding->kernel->message);
	case FINDING_LOOP:
		return expects_loop(expected, finding->loop);
	case FINDING_OOM:
	case FINDING_CRASH:
		return expects_signal(expected, identity,
				      finding->crashes->assorted
					      ? UNKNOWN
					      : finding->crashes->exit_reason.signal);
	case FINDING_LEAK:
	case FINDING_OTHER_LEAK:
		return !leak_is_of_machine(finding->leak->kind) && expects_leak(expected, identity);
	default:
		return false;
	}
}

void expected_free(struct expected *expected)
{
	while (expected->crash_count)
		free((char *)expected->crashes[--expected->crash_count].glob);
	free(expected->crashes);
	free(expected->leaks.texts);
	free(expected->kernel.texts);
}
