// SPDX-License-Identifier: MIT
#include "pipeline/services.h"

#include "base/hash.h"
#include "model/service.h"

#define MAX_KNOWN_CGROUPS 1024

struct known_cgroup {
	UT_hash_handle hh;
	const char *service; /* after the path; or NULL */
	char path[];
};

static struct known_cgroup *add_cgroup(struct services *services, const char *cgroup, size_t length)
{
	char name[SERVICE_BYTES];
	const char *service = service_of_cgroup(name, cgroup);
	size_t service_bytes = service ? strlen(service) + 1 : 0;
	struct known_cgroup *known = xcalloc(1, sizeof(*known) + length + 1 + service_bytes);

	memcpy(known->path, cgroup, length + 1);
	if (service)
		known->service = memcpy(known->path + length + 1, service, service_bytes);
	if (HASH_COUNT(services->all) == MAX_KNOWN_CGROUPS)
		services_clear(services);
	HASH_ADD_KEYPTR(hh, services->all, known->path, length, known);
	return known;
}

const char *services_find(struct services *services, const char *cgroup)
{
	struct known_cgroup *known;
	size_t length;

	if (!cgroup)
		return NULL;
	length = strlen(cgroup);
	HASH_FIND(hh, services->all, cgroup, length, known);
	return (known ?: add_cgroup(services, cgroup, length))->service;
}

void services_clear(struct services *services)
{
	HASH_RELEASE(services->all, free);
}
