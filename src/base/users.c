// SPDX-License-Identifier: MIT
#include "base/users.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/sorted.h"

static bool is_id(int64_t number)
{
	return number >= 0 && number < UINT32_MAX;
}

bool user_find(const char *text, struct user *user)
{
	const char *colon = strchrnul(text, ':');
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;
	char name[LOGIN_NAME_MAX];
	int64_t uid, gid;

	snprintf(name, sizeof(name), "%.*s", (int)(colon - text), text);
	uid = gid = number_parse(name, 0);
	*user = (struct user){ 0 };
	while (file && (entry = fgetpwent(file)))
		if (strcmp(entry->pw_name, name) == 0 || entry->pw_uid == uid)
			break;
	if (entry) {
		uid = entry->pw_uid;
		gid = entry->pw_gid;
		snprintf(user->name, sizeof(user->name), "%s", entry->pw_name);
		snprintf(user->home, sizeof(user->home), "%s", entry->pw_dir);
	}
	if (file)
		fclose(file);
	if (*colon)
		gid = number_parse(colon + 1, 0);
	user->uid = (uid_t)uid;
	user->gid = (gid_t)gid;
	return is_id(uid) && is_id(gid);
}

static bool hides_names;

void users_hide_names(void)
{
	hides_names = true;
}

const char *user_name(int64_t uid)
{
	static struct sorted names;
	struct {
		int64_t uid;
		char *name;
	} *entry = sorted_get(&names, uid, sizeof(*entry));
	char number[NUMBER_BYTES];
	struct user user;

	if (!entry->name) {
		*number_write(number, uid, 0) = '\0';
		entry->name =
			xstrdup(!hides_names && user_find(number, &user) && *user.name ? user.name
										       : number);
	}
	return entry->name;
}

int user_become(const struct user *user)
{
	FILE *file = *user->name ? fopen("/etc/group", "re") : NULL;
	gid_t groups[MAX_GROUPS] = { user->gid };
	const struct group *group;
	size_t count = 1;

	while (file && (group = fgetgrent(file)))
		for (char **member = group->gr_mem; *member && count < MAX_GROUPS; member++)
			if (strcmp(*member, user->name) == 0)
				groups[count++] = group->gr_gid;
	if (file)
		fclose(file);
	if (*user->name) {
		setenv("HOME", user->home, true);
		setenv("USER", user->name, true);
		setenv("LOGNAME", user->name, true);
	}
	if (user->uid == getuid() && user->gid == getgid())
		return 0;
	return setgroups(count, groups) || setgid(user->gid) || setuid(user->uid) ? -errno : 0;
}
