// SPDX-License-Identifier: MIT
#include "pipeline/namesakes.h"

#include <string.h>

#include "base/hash.h"

#define MAX_FOLDERS 16384

struct known_folder {
	UT_hash_handle hh;
	char text[]; /* empty for none */
};

struct shared_name {
	UT_hash_handle hh;
	struct known_folder *folders;
	char text[];
};

#define HASH_ADD_TEXT(table, item, from)                                      \
	do {                                                                  \
		(item) = xcalloc(1, sizeof(*(item)) + strlen(from) + 1);      \
		stpcpy((item)->text, from);                                   \
		HASH_ADD_KEYPTR(hh, table, (item)->text, strlen(from), item); \
	} while (0)

static struct shared_name *find_name(const struct namesakes *namesakes, const char *name)
{
	struct shared_name *shared;

	HASH_FIND_STR(namesakes->names, name, shared);
	return shared;
}

void namesakes_add(struct namesakes *namesakes, const char *name, const char *folder)
{
	struct shared_name *shared = find_name(namesakes, name);
	struct known_folder *known_folder = shared ? shared->folders : NULL;

	folder = folder ?: "";
	/* Nearly every name has a single folder, which spares hashing it. */
	if (known_folder && strcmp(known_folder->text, folder) != 0)
		HASH_FIND_STR(shared->folders, folder, known_folder);
	if (known_folder || namesakes->folders == MAX_FOLDERS)
		return;
	if (!shared)
		HASH_ADD_TEXT(namesakes->names, shared, name);
	HASH_ADD_TEXT(shared->folders, known_folder, folder);
	namesakes->folders++;
}

static void shared_name_free(struct shared_name *shared)
{
	HASH_RELEASE(shared->folders, free);
	free(shared);
}

void namesakes_clear(struct namesakes *namesakes)
{
	HASH_RELEASE(namesakes->names, shared_name_free);
	namesakes->folders = 0;
}

/* Where the shortest run of whole names begins that `folder` ends in and `other` does not. */
static const char *first_difference(const char *folder, const char *other)
{
	const char *at = strchr(folder, '\0'), *other_at = strchr(other, '\0');

	while (at > folder && other_at > other && at[-1] == other_at[-1]) {
		at--;
		other_at--;
	}
	while (at > folder && at[-1] != '/')
		at--;
	return at;
}

const char *namesakes_telling_folder(const struct namesakes *namesakes, const char *name,
				     const char *folder)
{
	const struct shared_name *shared = folder ? find_name(namesakes, name) : NULL;
	const char *telling = NULL;

	for (const struct known_folder *other = shared ? shared->folders : NULL; other;
	     other = other->hh.next) {
		const char *differs;

		if (strcmp(other->text, folder) == 0)
			continue;
		differs = first_difference(folder, other->text);
		telling = telling ? MIN(telling, differs) : differs;
	}
	return telling;
}
