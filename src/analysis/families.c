// SPDX-License-Identifier: MIT
#include "analysis/families.h"

#include "base/hash.h"

#define INIT_PID 1

struct family {
	int64_t key; /* the parent's PID; for init's children, below zero */
	struct identity identity;
	char *child;

	/* The sample under way */
	int64_t children;
	int64_t youngest_us;
	bool has_parent_row;
	bool wanted;
};

static void set_identity(struct family *family, struct identity identity)
{
	if (family->identity.comm && !identity_compare(&family->identity, &identity))
		return;
	identity_free(&family->identity);
	family->identity = identity_copy(&identity);
}

static void add_child(struct families *families, const struct row *row, bool wanted)
{
	bool of_init = row->ppid <= INIT_PID;
	int64_t key = of_init ? -1 - (int64_t)text_hash(row_program(row)) : row->ppid;
	struct family *family = sorted_get(&families->by_parent, key, sizeof(*family));

	family->wanted |= wanted;
	if (family->children++ && row->start_us <= family->youngest_us)
		return;
	family->youngest_us = row->start_us;
	keep_text(&family->child, row_program(row));
	if (of_init)
		set_identity(family, identity_of(row));
	else if (!family->identity.comm) /* until the parent's own row says more */
		set_identity(family,
			     (struct identity){ .comm = row->parent_comm ? row->parent_comm : "" });
}

void families_add(struct families *families, const struct row *row, bool wanted)
{
	struct family *own = sorted_find(&families->by_parent, row->pid, sizeof(*own));

	if (own) {
		set_identity(own, identity_of(row));
		own->has_parent_row = true;
		own->wanted |= wanted;
	}
	if (known(row->ppid))
		add_child(families, row, wanted);
}

static void family_free(struct family *family)
{
	identity_free(&family->identity);
	free(family->child);
}

/* When a parent dies, its children go to another. They are not gone, so that is no reading of 0. */
static bool has_reading(const struct family *family, struct leaks *leaks)
{
	if (family->children)
		return family->wanted;
	return (family->has_parent_row || family->key < 0) && leaks_follows(leaks, family->key);
}

void families_end_sample(struct families *families, struct leaks *leaks, int64_t now_us)
{
	struct family *all = families->by_parent.at;
	size_t kept = 0;

	for (size_t i = 0; i < families->by_parent.count; i++) {
		struct family *family = &all[i];

		if (has_reading(family, leaks))
			leaks_add(leaks, &(struct reading){ .key = family->key,
							    .start_us = UNKNOWN,
							    .identity = family->identity,
							    .child = family->child,
							    .time_us = now_us,
							    .level = family->children });
		if (family->children)
			all[kept++] = (struct family){ .key = family->key,
						       .identity = family->identity,
						       .child = family->child };
		else
			family_free(family);
	}
	families->by_parent.count = kept;
}

void families_clear(struct families *families)
{
	for (size_t i = 0; i < families->by_parent.count; i++)
		family_free((struct family *)families->by_parent.at + i);
	free(families->by_parent.at);
	*families = (struct families){ 0 };
}
