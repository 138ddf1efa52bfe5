// SPDX-License-Identifier: MIT
#include "model/filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/service.h"

bool pid_list_holds(const struct pid_list *list, int64_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->pids[i] == pid)
			return true;
	return false;
}

static bool glob_matches(const char *glob, const char *name)
{
	return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

bool name_matches(const char *glob, const char *comm, const char *program)
{
	if (glob_matches(glob, comm))
		return true;
	if (program)
		return glob_matches(glob, program);
	return strlen(comm) == COMM_LENGTH && strncmp(glob, comm, COMM_LENGTH) == 0;
}

bool name_matches_any(const struct text_list *globs, const char *comm, const char *program)
{
	for (size_t i = 0; i < globs->count; i++)
		if (name_matches(globs->texts[i], comm, program))
			return true;
	return false;
}

bool path_matches(const char *glob, const char *folder, const char *program)
{
	char path[PATH_MAX];

	if (!folder || !program || !strchr(glob, '/'))
		return false;
	snprintf(path, sizeof(path), "%s/%s", strcmp(folder, "/") ? folder : "", program);
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		if (glob_matches(glob, slash + (*glob != '/')))
			return true;
	return false;
}

static bool has_name(const struct text_list *globs, const struct row *row)
{
	for (size_t i = 0; i < globs->count; i++)
		if (path_matches(globs->texts[i], row->program_folder, row->program))
			return true;
	return name_matches_any(globs, row->comm, row->program);
}

static bool is_in_service(const struct text_list *globs, const char *cgroup)
{
	char name[SERVICE_BYTES];
	const char *service = service_of_cgroup(name, cgroup);

	for (size_t i = 0; i < globs->count; i++)
		if (service_matches(globs->texts[i], service))
			return true;
	return false;
}

uint64_t filter_kinds(const struct filter *filter)
{
	return (filter->pids.count ? ONLY_PIDS : 0) | (filter->comms.count ? ONLY_COMM : 0) |
	       (filter->users.count ? ONLY_USER : 0) | (filter->cgroups.count ? ONLY_CGROUP : 0) |
	       (filter->services.count ? ONLY_SERVICE : 0);
}

bool filter_accepts_pid(const struct filter *filter, int64_t pid)
{
	return !filter->pids.count || pid_list_holds(&filter->pids, pid);
}

bool filter_accepts(const struct filter *filter, const struct row *row)
{
	bool user = !filter->users.count, cgroup = !filter->cgroups.count;

	for (size_t i = 0; i < filter->users.count; i++)
		user |= filter->users.uids[i] == row->uid;
	for (size_t i = 0; i < filter->cgroups.count && row->cgroup; i++)
		cgroup |= cgroup_holds(filter->cgroups.texts[i], row->cgroup, NULL);
	return user && cgroup && (!filter->comms.count || has_name(&filter->comms, row)) &&
	       (!filter->services.count || is_in_service(&filter->services, row->cgroup));
}

bool filter_wants(const struct filter *filter, const struct row *row)
{
	return !filter ||
	       (filter_accepts_pid(filter, row_process_id(row)) && filter_accepts(filter, row));
}

void filter_free(struct filter *filter)
{
	free(filter->pids.pids);
	free(filter->comms.texts);
	free(filter->services.texts);
	free(filter->cgroups.texts);
	free(filter->users.uids);
}
