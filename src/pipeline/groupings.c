// SPDX-License-Identifier: MIT
#include "pipeline/groupings.h"

#include "base/users.h"

static struct group_key key_of(const char *name, enum label label)
{
	struct group_key key = group_named(name ? name : GROUP_NONE);

	key.labels = LABEL_BIT(label);
	return key;
}

struct group_key group_by_program(const struct row *row)
{
	struct group_key key = key_of(row_program(row), LABEL_PROGRAM);

	key.qualifier = row->program_folder;
	return key;
}

struct group_key group_by_comm(const struct row *row)
{
	return key_of(row->comm, LABEL_COMM);
}

static struct group_key group_by_service(const struct row *row)
{
	return key_of(row->derived.service, LABEL_SERVICE);
}

static struct group_key group_by_user(const struct row *row)
{
	return key_of(known(row->uid) ? user_name(row->uid) : NULL, LABEL_USER);
}

static struct group_key group_by_cgroup(const struct row *row)
{
	return key_of(row->cgroup, LABEL_CGROUP);
}

static struct group_key group_by_host(const struct row *row)
{
	return group_named(row->derived.host ?: GROUP_NONE);
}

struct group_key group_by_process(const struct row *row)
{
	return (struct group_key){ .name = row->comm, .process = row_key(row) };
}

static struct group_key group_by_thread(const struct row *row)
{
	return (struct group_key){ .name = row->thread_name ?: row->comm,
				   .process = { row->tid, row->start_us } };
}

struct group_key group_by_both_names(const struct row *row)
{
	struct group_key key = group_by_comm(row);

	key.qualifier = row->program;
	key.labels |= LABEL_BIT(LABEL_PROGRAM);
	return key;
}

const struct grouping groupings[GROUPINGS] = {
	[BY_PROGRAM] = { group_by_program, "Program", "Programs", false },
	[BY_COMM] = { group_by_comm, "Comm", "Process names", false },
	[BY_SERVICE] = { group_by_service, "Service", "Services", true },
	[BY_USER] = { group_by_user, "User", "Users", true },
	[BY_CGROUP] = { group_by_cgroup, "Cgroup", "Cgroups", true },
	[BY_THREAD] = { group_by_thread, "Thread", "Threads", true },
	[BY_HOST] = { group_by_host, "Host", "Hosts", false },
	[BY_BOTH_NAMES] = { group_by_both_names, "Program", "Programs", false },
};
