// SPDX-License-Identifier: MIT
#include "model/service.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/globs.h"
#include "base/text.h"

#define HEX "0123456789abcdef"
#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define MIN_POD_UID_BYTES 32
#define MAX_OWNER_BYTES 64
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
	{ "default", "containerd" },	{ "k8s.io", "containerd" },
};

/* The folders that hold a whole guest system, whose own units lie inside. Its name fills the *. */
static const struct {
	const char *before;
	const char *after;
	const char *runtime;
} guests[] = {
	{ "lxc.payload.", "", "lxc" },
	{ "systemd-nspawn@", UNIT_SUFFIX, "machine" },
	{ "machine-", ".scope", "machine" },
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
	const char *id = find_id(folder), *owner = folder.name - (folder.name > cgroup);

	if (!id || id == cgroup)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (ends_with(cgroup, id - 1, runtimes[i].marker)) {
			write_short_id(name, runtimes[i].runtime, id);
			return true;
		}
	/* "OWNER/ID", as containerd's namespaces and GitHub's "actions_job" have it. */
	if (id != folder.name)
		return false;
	while (owner > cgroup && owner[-1] != '/' && id - owner < MAX_OWNER_BYTES)
		owner--;
	write_short_id(
		name, owner + 1 < id ? strndupa(owner, (size_t)(id - owner) - 1) : "container", id);
	return true;
}

/* Writes "lxc:shop", if the folder is a guest's. */
static bool name_guest(char *name, const char *cgroup, struct folder folder)
{
	if (ends_with(cgroup, folder.name, "/lxc/") ||
	    ends_with(cgroup, folder.name, "/lxc.payload/"))
		return snprintf(name, SERVICE_BYTES, "lxc:%.*s", (int)folder.length, folder.name);
	for (size_t i = 0; i < ARRAY_SIZE(guests); i++) {
		size_t before = strlen(guests[i].before), around = before + strlen(guests[i].after);

		if (folder.length > around && text_starts_with(folder.name, guests[i].before) &&
		    has_suffix(folder, guests[i].after))
			return snprintf(name, SERVICE_BYTES, "%s:%.*s", guests[i].runtime,
					(int)(folder.length - around), folder.name + before);
	}
	return false;
}

/*
 * Login sessions and terminals are no services, and user@UID.service only holds a user's units. A
 * scope with an ID that names no container is that of a container's monitor, conmon.
 */
static bool is_unit(struct folder folder)
{
	if (globs_match_part("user@* init.scope session-* vte-spawn-* tmux-spawn-* ", folder.name,
			     folder.length))
		return false;
	return has_suffix(folder, UNIT_SUFFIX) ||
	       (has_suffix(folder, ".scope") && !find_id(folder));
}

/* The first `guest_bytes` of `name` stay. */
static void name_unit(char *name, size_t guest_bytes, struct folder folder)
{
	/* systemd puts _ before a name that could be taken for a cgroup control file. */
	size_t escape = *folder.name == '_';

	snprintf(name + guest_bytes, SERVICE_BYTES - guest_bytes, "%s%.*s", guest_bytes ? "/" : "",
		 (int)(folder.length - escape), folder.name + escape);
}

const char *service_of_cgroup(char name[SERVICE_BYTES], const char *cgroup)
{
	enum kind found = KIND_NONE;
	size_t guest_bytes = 0;

	for (const char *at = cgroup; at && *(at += strspn(at, "/"));) {
		struct folder folder = { at, strcspn(at, "/") };

		if (name_pod(name, cgroup, folder)) {
			found = KIND_POD;
		} else if (found <= KIND_CONTAINER && name_container(name, cgroup, folder)) {
			found = KIND_CONTAINER;
		} else if (found <= KIND_UNIT && name_guest(name, cgroup, folder)) {
			found = KIND_UNIT;
			guest_bytes = strlen(name);
		} else if (found <= KIND_UNIT && is_unit(folder)) {
			found = KIND_UNIT;
			name_unit(name, guest_bytes, folder);
		}
		at += folder.length;
	}
	return found == KIND_NONE ? NULL : name;
}

const char *service_family(char family[SERVICE_BYTES], const char *service)
{
	const char *unit = service ? basename(service) : "", *type = strrchr(unit, '.');
	const char *colon = strrchr(unit, ':'), *at = strchr(unit, '@'), *instance;

	if (colon && strlen(colon + 1) == SHORT_ID_DIGITS && !colon[1 + strspn(colon + 1, HEX)]) {
		instance = colon + 1;
		type = "";
	} else if (at && type > at) {
		instance = at + 1;
	} else if (type && globs_match("run-[up][0-9]* run-r[0-9a-f][0-9a-f][0-9a-f][0-9a-f]* ",
				       unit)) { /* from systemd-run */
		instance = unit + strlen("run-");
	} else {
		return service;
	}
	snprintf(family, SERVICE_BYTES, "%.*s*%s", (int)(instance - service), service, type);
	return family;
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

static bool is_within(const char *own, const char *path, size_t length)
{
	own += strspn(own, "/");
	return strncmp(own, path, length) == 0 &&
	       (strchr("/", own[length]) || text_starts_with(own + length, PATH_SEPARATOR));
}

bool cgroup_holds(const char *path, const char *cgroup, const char *cgroup_v1)
{
	size_t length;

	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	if (!length || (cgroup && is_within(cgroup, path, length)))
		return true;
	for (const char *at = cgroup_v1; at;) {
		if (is_within(at, path, length))
			return true;
		at = strstr(at, PATH_SEPARATOR);
		at = at ? at + strlen(PATH_SEPARATOR) : NULL;
	}
	return false;
}
