// SPDX-License-Identifier: MIT
#include "model/service.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

#define HEX "0123456789abcdef"
#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define MIN_POD_UID_BYTES 32
#define UNIT_SUFFIX ".service"

/* One folder of a cgroup's path. */
struct folder {
	const char *name;
	size_t length;
};

/* Where a path holds several, the later kind wins, and then the innermost. */
enum kind {
	KIND_NONE,
	KIND_UNIT,
	KIND_CONTAINER,
	KIND_POD, /* a pod outlasts its containers, which each restart replaces */
};

/*
 * What stands before a container's ID. The systemd driver makes "docker-ID.scope" or
 * "system.slice:docker:ID", and the cgroupfs driver "docker/ID". Podman's "libpod-payload-ID" is
 * not here: it lies inside the unit that runs it, which is the better name.
 */
static const struct {
	const char *marker;
	const char *runtime;
} runtimes[] = {
	{ "docker", "docker" },		{ "moby", "docker" },	     { "libpod", "podman" },
	{ "containerd", "containerd" }, { "nerdctl", "containerd" }, { "crio", "crio" },
};

static bool ends_with(const char *start, const char *end, const char *suffix)
{
	size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

static bool has_suffix(struct folder folder, const char *suffix)
{
	return ends_with(folder.name, folder.name + folder.length, suffix);
}

/* A pod's UID has dashes, or underscores in their place. */
static void write_short_id(char *name, const char *runtime, const char *id)
{
	name = stpcpy(stpcpy(name, runtime), ":");
	for (int digits = 0; digits < SHORT_ID_DIGITS && *id; id++)
		if (strchr(HEX, *id)) {
			*name++ = *id;
			digits++;
		}
	*name = '\0';
}

/* "kubepods-burstable-podUID.slice", or "kubepods/burstable/podUID". */
static bool name_pod(char *name, const char *cgroup, struct folder folder)
{
	const char *end = folder.name + folder.length;

	for (const char *at = folder.name; (at = memmem(at, (size_t)(end - at), "pod", 3));) {
		at += 3;
		if (strspn(at, HEX "-_") >= MIN_POD_UID_BYTES && strstr(cgroup, "kubepods")) {
			write_short_id(name, "pod", at);
			return true;
		}
	}
	return false;
}

/* The container ID with which the folder's name ends; or NULL. */
static const char *find_id(struct folder folder)
{
	size_t length = folder.length - (has_suffix(folder, ".scope") ? strlen(".scope") : 0);
	const char *id = folder.name + length - MIN(length, ID_DIGITS);

	return length >= ID_DIGITS && strspn(id, HEX) == ID_DIGITS ? id : NULL;
}

static bool name_container(char *name, const char *cgroup, struct folder folder)
{
	const char *id = find_id(folder);

	if (!id || id == cgroup)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (ends_with(cgroup, id - 1, runtimes[i].marker)) {
			write_short_id(name, runtimes[i].runtime, id);
			return true;
		}
	/* containerd by itself makes "NAMESPACE/ID". */
	if (id == folder.name)
		write_short_id(name, "containerd", id);
	return id == folder.name;
}

/*
 * The scopes of user.slice are login sessions and terminals, and user@UID.service only holds them.
 * A scope with an ID that names no container is that of a container's monitor, conmon.
 */
static bool name_unit(char *name, const char *cgroup, struct folder folder)
{
	bool is_service =
		has_suffix(folder, UNIT_SUFFIX) && !text_starts_with(folder.name, "user@");
	bool is_scope = has_suffix(folder, ".scope") &&
			!text_starts_with(folder.name, "init.scope") &&
			!text_starts_with(folder.name, "session-") &&
			!strstr(cgroup, "/user.slice/") && !find_id(folder);
	/* systemd puts _ before a name that could be taken for a cgroup control file. */
	size_t escape = *folder.name == '_';

	if (!is_service && !is_scope)
		return false;
	*(char *)mempcpy(name, folder.name + escape,
			 MIN(folder.length - escape, SERVICE_BYTES - 1)) = '\0';
	return true;
}

const char *service_of_cgroup(char name[SERVICE_BYTES], const char *cgroup)
{
	enum kind found = KIND_NONE;

	for (const char *at = cgroup; at && *(at += strspn(at, "/"));) {
		struct folder folder = { at, strcspn(at, "/") };

		if (name_pod(name, cgroup, folder))
			found = KIND_POD;
		else if (found <= KIND_CONTAINER && name_container(name, cgroup, folder))
			found = KIND_CONTAINER;
		else if (found <= KIND_UNIT && name_unit(name, cgroup, folder))
			found = KIND_UNIT;
		at += folder.length;
	}
	return found == KIND_NONE ? NULL : name;
}

bool service_matches(const char *glob, const char *service)
{
	size_t length = service ? strlen(service) : 0;
	char bare[SERVICE_BYTES];

	/* Compared literally too, since a unit's name can hold backslashes. */
	if (!service || strcmp(glob, service) == 0 || fnmatch(glob, service, 0) == 0)
		return service;
	if (length >= sizeof(bare) || !ends_with(service, service + length, UNIT_SUFFIX))
		return false;
	*(char *)mempcpy(bare, service, length - strlen(UNIT_SUFFIX)) = '\0';
	return strcmp(glob, bare) == 0 || fnmatch(glob, bare, 0) == 0;
}
