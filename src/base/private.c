// SPDX-License-Identifier: MIT
#include "base/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/globs.h"
#include "base/log.h"
#include "base/number.h"

static int64_t id_from_sudo(const char *variable)
{
	const char *text = getuid() ? NULL : getenv(variable);
	int64_t id = text ? number_parse(text, 0) : UNKNOWN;

	return id > 0 && id < UINT32_MAX ? id : UNKNOWN;
}

int64_t sudo_uid(void)
{
	return id_from_sudo("SUDO_UID");
}

static bool is_open_to_others(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && (status.st_mode & 077);
}

int file_make_private(int fd)
{
	if (is_open_to_others(fd) && fchmod(fd, 0600))
		return -errno;
	/* FAT and some network file systems accept the call and ignore it. */
	return is_open_to_others(fd) ? -EPERM : 0;
}

void file_give_to_sudo_user(int fd)
{
	int64_t gid = id_from_sudo("SUDO_GID");
	struct stat status;

	if (!known(sudo_uid()) || fstat(fd, &status) || (status.st_mode & S_IROTH))
		return;
	if (fchown(fd, (uid_t)sudo_uid(), known(gid) ? (gid_t)gid : (gid_t)-1))
		log_warning("cannot give a new file to the user who called sudo: %s",
			    strerror(errno));
}

bool path_is_descriptor(const char *path)
{
	return globs_match("/dev/stdout /dev/stderr /dev/fd/* /proc/*/fd/* ", path);
}

bool path_is_link_to_file(const char *path)
{
	struct stat status;

	return !path_is_descriptor(path) && !lstat(path, &status) && S_ISLNK(status.st_mode) &&
	       (stat(path, &status) || S_ISREG(status.st_mode));
}
