// SPDX-License-Identifier: MIT
#include "commands/selection.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/users.h"
#include "procfs/stat.h"

static const char *option_users(const struct option_spec *option, const char *value, void *field)
{
	struct uid_list *list = field;
	struct user user;

	if (!user_find(value, &user))
		return EXPECTED_USER;
	list->uids = grow_array(list->uids, list->count, sizeof(*list->uids));
	list->uids[list->count++] = user.uid;
	return NULL;
}

/* Strips cgroup2's mount point, which a path completed in the shell begins with. */
static const char *option_cgroups(const struct option_spec *option, const char *value, void *field)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		size_t length = strlen(mounts[i]);

		if (strncmp(value, mounts[i], length) == 0 && strchr("/", value[length]))
			return option_texts(option, value[length] ? value + length : "/", field);
	}
	return option_texts(option, value, field);
}

#define IN_FILTER(member) offsetof(struct filter, member)

const struct option_spec filter_options[] = {
	{ 0, "comm", "GLOB", option_texts, IN_FILTER(comms),
	  "only processes whose Comm or Program matches GLOB" },
	{ 0, "service", "GLOB", option_texts, IN_FILTER(services),
	  "only processes of a unit or container that matches GLOB" },
	{ 0, "user", "USER", option_users, IN_FILTER(users), "only processes of USER" },
	{ 0, "cgroup", "PATH", option_cgroups, IN_FILTER(cgroups),
	  "only processes in or below the cgroup PATH" },
	{ 0 },
};

const struct option_spec pid_options[] = {
	{ 'p', "pids", "LIST", option_pids, IN_FILTER(pids), "only processes with these PIDs" },
	{ 'f', "follow", NULL, option_flag, IN_FILTER(follow),
	  "include the descendants of the processes that -p names" },
	{ 0 },
};

#define AT(member) offsetof(struct collector_config, member)

const struct option_spec backend_options[] = {
	{ 0, "kthreads", NULL, option_flag, AT(kthreads),
	  "include kernel threads; when recording, implies -x" },
	{ 0, "backend", "auto|bpf|taskstats|proc", option_choice, AT(backend),
	  "how to collect; auto tries bpf, then taskstats, then proc" },
	{ 0, "debug", NULL, option_flag, AT(debug), "show libbpf's and the verifier's messages" },
	{ 0 },
};

int selection_check(const struct collector_config *config, const char *stray, const char *command)
{
	if (stray && config->filter.pids.count)
		return log_error(EINVAL, "unexpected word '%s'; quote a list: -p \"$(pidof x)\"",
				 stray);
	if (stray)
		return log_error(EINVAL, "unexpected word '%s'; see '%s --help'", stray, command);
	if (config->filter.follow && !config->filter.pids.count && !config->command.only)
		return log_error(EINVAL, "--follow needs -p, to say whose descendants");
	return 0;
}

static bool is_live_process(pid_t pid, bool kthreads)
{
	struct process_status status;
	struct buffer text = { 0 };
	bool live;

	/* With hidepid, another user's process is there though /proc does not show it. */
	if (buffer_read_file(&text, "/proc/%d/status", pid) ||
	    stat_parse_status(text.data, &status))
		live = kill(pid, 0) && errno == EPERM;
	else
		live = status.tgid == pid && (known(status.vss) || status.threads > 1 ||
					      (kthreads && status.state != 'Z'));
	buffer_free(&text);
	return live;
}

int selection_check_pids(const struct collector_config *config)
{
	const struct pid_list *named = &config->filter.pids;

	for (size_t i = 0; i < named->count; i++)
		if (is_live_process(named->pids[i], config->kthreads))
			return 0;
	if (named->count == 1)
		return log_error(ESRCH, "PID %d is not a live user process", *named->pids);
	return named->count ? log_error(ESRCH, "none of those PIDs is a live user process") : 0;
}
