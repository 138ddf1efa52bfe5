/* SPDX-License-Identifier: MIT */
/* The service that a cgroup belongs to: a Kubernetes pod, a container or a systemd unit. */
#pragma once

#include "base/base.h"

#define SERVICE_BYTES 256

/* Returns `name`, such as "billing.service" or "docker:3f2a9c1b7e55"; or NULL if there is none. */
const char *service_of_cgroup(char name[SERVICE_BYTES], const char *cgroup);

/* "billing" matches "billing.service" too, as it does for systemctl. `service` may be NULL. */
bool service_matches(const char *glob, const char *service);
