/* SPDX-License-Identifier: MIT */
/* The service that a cgroup belongs to: a Kubernetes pod, a container or a systemd unit. */
#pragma once

#include "base/base.h"

#define SERVICE_BYTES 256

/*
 * Returns `name`, such as "billing.service", "docker:3f2a9c1b7e55" or "lxc:shop/nginx.service"; or
 * NULL if there is none.
 */
const char *service_of_cgroup(char name[SERVICE_BYTES], const char *cgroup);

/*
 * Some services get a new name for each run or copy. For those this writes a glob for them all to
 * `family`, such as "docker:*" or "worker@*.service", and returns it. Otherwise it returns
 * `service`, which may be NULL.
 */
const char *service_family(char family[SERVICE_BYTES], const char *service);

/* "billing" matches "billing.service" too, as it does for systemctl. `service` may be NULL. */
bool service_matches(const char *glob, const char *service);

#define PATH_SEPARATOR " | " /* in Cgroup_V1 */

/*
 * Whether a process with these two cells, of which each may be NULL, is in the cgroup `path` or
 * below it. Slashes at either end of `path` do not matter.
 */
bool cgroup_holds(const char *path, const char *cgroup, const char *cgroup_v1);
