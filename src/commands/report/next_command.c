// SPDX-License-Identifier: MIT
#include "commands/report/next_command.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/globs.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/leaks.h"
#include "text/moments.h"
#include "text/shell.h"

static void add_files(struct buffer *command, const struct report *report)
{
	for (size_t i = 0; i < report->config.path_count; i++)
		shell_add_word(command, strcmp(report->config.paths[i], "-")
						? report->config.paths[i]
						: "FILE");
}

static char *command_for_program(const struct report *report, const struct identity *identity,
				 const char *verb, const char *options)
{
	struct buffer command = { 0 };

	buffer_printf(&command, "gossip-bpf %s", verb);
	add_files(&command, report);
	buffer_puts(&command, " --comm");
	shell_add_word(&command, fmt_program(identity).text);
	if (identity->service) {
		buffer_puts(&command, " --service");
		shell_add_word(&command, identity->service);
	}
	buffer_puts(&command, options);
	return buffer_string(&command);
}

/* Where the recording has no last words, the service's own log may. NULL if it has none. */
static char *command_for_log(const struct report *report, const struct finding *finding)
{
	const char *service = finding->identity.service ?: "";
	int64_t until_us = wall_clock_us(&report->feed.source->clock,
					 finding_span(&report->findings, finding).to_us);
	struct buffer command = { 0 };

	if (!finding_is_unexplained(finding))
		return NULL;
	if (globs_match("docker:[0-9a-f]* podman:[0-9a-f]* ", service)) {
		buffer_printf(&command, "%.*s logs --tail 30", (int)strcspn(service, ":"), service);
		shell_add_word(&command, strchr(service, ':') + 1);
	} else if (fnmatch("*.service", service, FNM_PATHNAME) == 0) {
		buffer_printf(&command, "journalctl -n 30 --until @%" PRId64 " -u",
			      until_us / US_PER_S + 2);
		shell_add_word(&command, service);
	}
	return command.length ? buffer_string(&command) : NULL;
}

static char *if_it_still_runs(const char *words)
{
	struct buffer command = { 0 };

	buffer_printf(&command, "%s  # if it still runs", words);
	return buffer_string(&command);
}

static char *command_for_stack(int64_t pid)
{
	struct phrase words = { "" };

	phrase_add(&words, "sudo gossip-bpf stack %" PRId64, pid);
	return if_it_still_runs(words.text);
}

static char *command_for_time(const struct report *report, int64_t time_us)
{
	return command_for_moment(report->config.paths, report->config.path_count,
				  report->feed.source, time_us);
}

char *next_command(const struct report *report, const struct finding *finding)
{
	const struct span span = finding_span(&report->findings, finding);
	const struct identity *identity = &finding->identity;

	if (!report->config.path_count)
		return NULL;
	switch (finding->kind) {
	case FINDING_DOWNTIME:
		return finding->hole->abrupt ? command_for_time(report, span.from_us) : NULL;
	case FINDING_LOOP:
		return command_for_log(report, finding)
			       ?: command_for_program(report, identity, "ps",
						      " --failed --long --top 10");
	case FINDING_FAILURE:
		return command_for_log(report, finding)
			       ?: command_for_program(report, identity, "ps", " --failed --long");
	case FINDING_CRASH:
		return command_for_program(report, identity, "ps", " --failed --long");
	case FINDING_TIMED_OUT:
	case FINDING_LEFTOVER:
		return command_for_program(report, identity, "ps", " --tree --long");
	case FINDING_LEAK:
		return finding_leak_stack(finding)
			       ? command_for_program(report, identity, "report",
						     " --html leak.html")
			       : if_it_still_runs(fmt_leak_command(finding->leak).text);
	case FINDING_DEADLOCK:
		return finding->deadlock->was_killed
			       ? command_for_program(report, identity, "ps", " --failed --long")
			       : command_for_stack(finding->deadlock->pid);
	case FINDING_HOT:
		return command_for_stack(finding->hot->pid);
	case FINDING_OUTSIDE:
		return xstrdup("sudo dmesg -T | grep -i 'killed process'");
	default:
		return command_for_time(report, span.to_us);
	}
}
