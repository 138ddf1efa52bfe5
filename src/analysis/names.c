// SPDX-License-Identifier: MIT
#include "analysis/names.h"

#include <fnmatch.h>
#include <string.h>

/* `patterns` are globs, with a space after each. A path, from --name argv0, counts by its end. */
static bool is_listed(const char *comm, const char *patterns)
{
	const char *slash = strrchr(comm, '/');
	char pattern[32];

	for (const char *end; (end = strchr(patterns, ' ')); patterns = end + 1) {
		*(char *)mempcpy(pattern, patterns, (size_t)(end - patterns)) = '\0';
		if (fnmatch(pattern, slash ? slash + 1 : comm, 0) == 0)
			return true;
	}
	return false;
}

bool name_is_build_tool(const char *comm)
{
	return is_listed(comm,
			 "cc c++ cpp cc1* gcc gcc-* g++ g++-* *-gcc *-g++ *-linux-* clang* "
			 "as ld ld.* lld mold collect2 lto1* rustc javac gfortran f951 "
			 "make gmake ninja cmake conftest pkg-config pkgconf pahole objtool ");
}

bool name_is_query(const char *comm)
{
	return name_is_build_tool(comm) ||
	       is_listed(comm, "grep [efz]grep rg test [[] false expr cmp diff which pgrep pkill "
			       "pidof ps kill killall lsof fuser getent id ls stat readlink cat "
			       "mkdir rmdir mountpoint findmnt flock ping nc curl wget git jq awk "
			       "[gm]awk sed systemctl modprobe dpkg dpkg-query rpm ");
}

bool name_is_wrapper(const char *comm)
{
	return is_listed(comm, "sh ash bash dash ksh zsh fish busybox env timeout time sudo su "
			       "runuser setsid xargs ");
}
