// SPDX-License-Identifier: MIT
#include "findings/leaks/families.h"

#include <utlist.h>

#define INIT_PID 1

struct child {
	struct family *family;
	struct child *prev;
	struct child *next;
	int64_t start_us;
	bool wanted;
	char program[];
};

struct family {
	int64_t key; /* the parent's PID; for init's children, below zero */
	UT_hash_handle hh;
	struct identity identity;
	struct child *children; /* the youngest is last */
	int64_t count;
	int64_t wanted_count;
	bool has_parent;
	bool is_parent_wanted;
	bool has_changed;
	struct family *next_changed;
};

static struct family *find_family(const struct families *families, int64_t key)
{
	struct family *family;

	HASH_FIND(hh, families->all, &key, sizeof(key), family);
	return family;
}

static void note_change(struct families *families, struct family *family)
{
	if (family->has_changed)
		return;
	family->has_changed = true;
	family->next_changed = families->changed;
	families->changed = family;
}

static void leave_family(struct families *families, struct child **child)
{
	struct family *family = *child ? (*child)->family : NULL;

	if (!family)
		return;
	DL_DELETE(family->children, *child);
	family->count--;
	family->wanted_count -= (*child)->wanted;
	note_change(families, family);
	free(*child);
	*child = NULL;
}

static void insert_by_age(struct family *family, struct child *child)
{
	struct child *older = family->children ? family->children->prev : NULL;

	while (older && older->start_us > child->start_us)
		older = older == family->children ? NULL : older->prev;
	DL_APPEND_ELEM(family->children, older, child);
}

static struct child *join_family(struct families *families, struct source *source,
				 const struct row *row, bool wanted)
{
	const char *program = row_program(row);
	bool of_init = row->ppid <= INIT_PID;
	int64_t key = of_init ? -1 - (int64_t)text_hash(program) : row->ppid;
	struct family *family = find_family(families, key);
	struct child *child = xcalloc(1, sizeof(*child) + strlen(program) + 1);

	if (!family) {
		family = xcalloc(1, sizeof(*family));
		family->key = key;
		HASH_ADD(hh, families->all, key, sizeof(key), family);
		/* Until the parent's own row says more */
		family->identity =
			identity_copy(&(struct identity){ .comm = row->parent_comm ?: "" });
		source_repeat(source, row->ppid);
	}
	*child = (struct child){ .family = family, .start_us = row->start_us, .wanted = wanted };
	memcpy(child->program, program, strlen(program) + 1);
	insert_by_age(family, child);
	if (of_init && !child->next)
		identity_replace(&family->identity, identity_of(row));
	family->count++;
	family->wanted_count += wanted;
	note_change(families, family);
	return child;
}

static bool is_as_before(const struct child *child, const struct row *row, bool wanted)
{
	int64_t key = child->family->key;

	return (key < 0 ? known(row->ppid) && row->ppid <= INIT_PID : row->ppid == key) &&
	       child->wanted == wanted && strcmp(child->program, row_program(row)) == 0;
}

void families_add(struct families *families, struct source *source, const struct row *row,
		  bool wanted, struct child **child)
{
	struct family *own = find_family(families, row->pid);

	if (own) {
		const struct identity identity = identity_of(row);

		identity_update(&own->identity, &identity);
		own->has_parent = true;
		own->is_parent_wanted = wanted;
		note_change(families, own);
	}
	if (*child && !is_as_before(*child, row, wanted))
		leave_family(families, child);
	if (!*child && known(row->ppid))
		*child = join_family(families, source, row, wanted);
}

void families_remove(struct families *families, int64_t pid, struct child **child)
{
	struct family *own = find_family(families, pid);

	if (own) {
		own->has_parent = own->is_parent_wanted = false;
		note_change(families, own);
	}
	leave_family(families, child);
}

static void family_free(struct family *family)
{
	identity_free(&family->identity);
	free(family);
}

/* A dead parent's children are reparented, not gone, so its family gives no reading of 0. */
static bool has_reading(const struct family *family, struct leaks *leaks)
{
	if (family->count)
		return family->wanted_count || family->is_parent_wanted;
	return (family->has_parent || family->key < 0) && leaks_follows(leaks, family->key);
}

void families_end_sample(struct families *families, struct leaks *leaks, int64_t now_us)
{
	while (families->changed) {
		struct family *family = families->changed;
		const struct leak_reading reading = {
			.key = family->key,
			.start_us = UNKNOWN,
			.identity = family->identity,
			.child = family->children ? family->children->prev->program : NULL,
			.time_us = now_us,
			.level = family->count,
			.holds = family->count > 0,
		};

		families->changed = family->next_changed;
		family->has_changed = false;
		if (has_reading(family, leaks))
			leaks_add(leaks, &reading);
		else
			leaks_pause(leaks, family->key);
		if (family->count)
			continue;
		HASH_REMOVE(families->all, family);
		family_free(family);
	}
}

void families_free(struct families *families)
{
	HASH_RELEASE(families->all, family_free);
	families->changed = NULL;
}
