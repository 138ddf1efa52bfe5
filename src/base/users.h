/* SPDX-License-Identifier: MIT */
/* Users and groups, straight from /etc: a static binary cannot load NSS. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/base.h"

#define MAX_GROUPS 256

struct user {
	uid_t uid;
	gid_t gid;
	char name[LOGIN_NAME_MAX]; /* empty, like `home`, for a number that /etc/passwd lacks */
	char home[PATH_MAX];
};

/* Parses a user's name or number, optionally followed by ":GID". */
bool user_find(const char *text, struct user *user);

/* The user's name, or else the number. The string is never freed. */
const char *user_name(int64_t uid);

/* From now on, user_name() gives only numbers. */
void users_hide_names(void);

/* Takes on the user's IDs, groups, HOME, USER and LOGNAME. */
int user_become(const struct user *user);
