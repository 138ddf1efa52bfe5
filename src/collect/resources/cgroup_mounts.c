// SPDX-License-Identifier: MIT
#include "collect/resources/cgroup_mounts.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"
#include "procfs/cgroup.h"
#include "procfs/mounts.h"

/* A controller is in v2 only if no mount of v1 has it. */
static void consider(struct cgroup_mount *mount, const char *v1_name, const struct mount_line *line)
{
	if (mount->v1_name)
		return;
	if (strcmp(line->type, "cgroup") == 0 && cgroup_lists(line->options, v1_name))
		mount->v1_name = v1_name;
	else if (mount->point || strcmp(line->type, "cgroup2") != 0)
		return;
	keep_text(&mount->root, strcmp(line->root, "/") == 0 ? "" : line->root);
	keep_text(&mount->point, line->place);
}

void cgroup_mounts_find(struct cgroup_mounts *mounts)
{
	static const char *const v1_names[CONTROLLERS] = { "cpu", "memory", "pids", "blkio" };
	struct buffer text = { 0 };
	struct mount_line line;

	*mounts = (struct cgroup_mounts){ 0 };
	buffer_read_file(&text, "/proc/self/mountinfo");
	for (char *rest = buffer_string(&text); mounts_next_line(&rest, &line);)
		for (enum controller controller = 0; controller < CONTROLLERS; controller++)
			consider(&mounts->of[controller], v1_names[controller], &line);
	buffer_free(&text);
}

void cgroup_mounts_free(struct cgroup_mounts *mounts)
{
	for (enum controller controller = 0; controller < CONTROLLERS; controller++) {
		free(mounts->of[controller].point);
		free(mounts->of[controller].root);
	}
}

bool cgroup_folder(const struct cgroup_mount *mount, const char *path, char folder[PATH_MAX])
{
	if (!mount->point || !path || !text_starts_with(path, mount->root))
		return false;
	path += strlen(mount->root);
	/* A cgroup outside the reader's cgroup namespace begins with "/..". */
	if (!strchr("/", *path) || text_starts_with(path, "/.."))
		return false;
	return snprintf(folder, PATH_MAX, "%s%s", mount->point, strcmp(path, "/") ? path : "") <
	       PATH_MAX;
}
