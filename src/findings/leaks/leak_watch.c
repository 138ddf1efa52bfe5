// SPDX-License-Identifier: MIT
#include "findings/leaks/leak_watch.h"

#include "base/hash.h"

#define INIT_PID 1

/*
 * The live children of one parent. Init adopts orphans, and its children are counted by program, so
 * that a boot is not reported as a leak of processes.
 */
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

void leak_watch_init(struct leak_watch *watch)
{
	*watch = (struct leak_watch){ .available_kb = UNKNOWN, .shmem_kb = UNKNOWN };
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		watch->of[kind].kind = kind;
}

/*
 * What the process has taken for itself and keeps, in memory or in swap. Not USS, which rises as a
 * mapped file is read or a child stops sharing a page, and falls at each fork.
 */
static int64_t own_kb(const struct rollup *memory)
{
	int64_t kb = memory->anonymous;

	if (!known(kb))
		return UNKNOWN;
	kb -= MIN(MAX(memory->lazy_free, 0), kb);
	kb = add_known(kb, known(memory->swap_pss) ? memory->swap_pss : memory->swap);
	return add_known(kb, memory->private_hugetlb);
}

static void add_level(struct leaks *leaks, struct leak_reading *reading, int64_t level)
{
	reading->level = level;
	leaks_add(leaks, reading);
}

static struct room room_of(const struct leak_watch *watch, const struct row *row)
{
	int64_t kb = growth_of(row->memory.anonymous, row->anonymous_limit_kb);

	return known(kb) && (kb < watch->available_kb || !known(watch->available_kb))
		       ? (struct room){ kb, true }
		       : (struct room){ watch->available_kb, false };
}

/*
 * A server's forked workers touch more and more of the memory that it has set aside for them, which
 * is no leak. So a worker's counts only as far as its address space has grown too.
 */
static void add_shared(struct leaks *leaks, struct leak_reading *reading, const struct row *row)
{
	bool is_worker = row->parent_comm && strcmp(row->parent_comm, row->comm) == 0;

	if (row->memory.pss_shmem <= 0 && !leaks_follows(leaks, row->pid))
		return;
	reading->ceiling = is_worker ? &row->vss_kb : NULL;
	add_level(leaks, reading, row->memory.pss_shmem);
	reading->ceiling = NULL;
}

static void add_live(struct leak_watch *watch, const struct row *row)
{
	struct leak_reading reading = {
		.key = row->pid,
		.start_us = row->start_us,
		.program_hash = text_hash(row_program(row)) + (uint32_t)row->execs,
		.identity = identity_of(row),
		.exe = row->exe,
		.time_us = row->time_us,
	};

	if (!known(row->memory_owner)) {
		const struct room room = room_of(watch, row);

		reading.room = &room;
		add_level(&watch->of[LEAK_MEMORY], &reading, own_kb(&row->memory));
		add_shared(&watch->of[LEAK_SHARED], &reading, row);
		reading.room = NULL;
	}
	add_level(&watch->of[LEAK_FILES], &reading, row->open_files);
	/* A leak that has reached the limit grows no further, so it is judged now. */
	if (row_is_at_file_limit(row))
		leaks_end_history(&watch->of[LEAK_FILES], row->pid, row->start_us);
	/* Few processes ever have a zombie, so the others get no history. */
	if (row->zombies > 0 || leaks_follows(&watch->of[LEAK_ZOMBIES], row->pid))
		add_level(&watch->of[LEAK_ZOMBIES], &reading, row->zombies);
}

/* Counts a live process as the parent of its own family, and as a child in its parent's. */
static void add_to_families(struct leak_watch *watch, const struct row *row, bool wanted)
{
	struct family *family = sorted_find(&watch->families, row->pid, sizeof(*family));
	const struct identity identity = identity_of(row);
	bool of_init = row->ppid <= INIT_PID;
	int64_t key;

	if (family) {
		identity_update(&family->identity, &identity);
		family->has_parent_row = true;
		family->wanted |= wanted;
	}
	if (!known(row->ppid))
		return;
	key = of_init ? -1 - (int64_t)text_hash(row_program(row)) : row->ppid;
	family = sorted_get(&watch->families, key, sizeof(*family));
	family->wanted |= wanted;
	if (family->children++ && row->start_us <= family->youngest_us)
		return;
	family->youngest_us = row->start_us;
	keep_text(&family->child, row_program(row));
	if (of_init)
		identity_update(&family->identity, &identity);
	else if (!family->identity.comm) /* until the parent's own row says more */
		identity_replace(&family->identity,
				 (struct identity){ .comm = row->parent_comm ?: "" });
}

static void add_of_machine(struct leak_watch *watch, enum leak_kind kind, int64_t level)
{
	leaks_add(&watch->of[kind],
		  &(struct leak_reading){ .start_us = UNKNOWN,
					  .identity.comm =
						  kind == LEAK_TMPFS ? "The machine" : "The kernel",
					  .time_us = watch->machine_us,
					  .level = level,
					  .room = &(struct room){ .kb = watch->available_kb } });
}

/* It comes before the processes' rows, whose shared memory is then taken from its own. */
static void add_machine(struct leak_watch *watch, const struct row *row)
{
	watch->available_kb = row->mem_available;
	watch->shmem_kb = row->shmem;
	watch->machine_us = row->time_us;
	add_of_machine(watch, LEAK_SLAB, row->slab_unreclaimable);
	add_of_machine(watch, LEAK_VMALLOC, row->vmalloc_used);
	add_of_machine(watch, LEAK_PAGE_TABLES, row->page_tables);
}

void leak_watch_add(struct leak_watch *watch, const struct row *row, bool wanted)
{
	bool live = row->kind == ROW_LIVE && !row_is_stuck_in_exit(row);

	if (row->kind == ROW_MACHINE)
		add_machine(watch, row);
	leak_traces_add(&watch->traces, row);
	if (!row_is_process(row) || (!known(row->memory.anonymous) && row_is_kernel_thread(row)))
		return;
	if (live)
		add_to_families(watch, row, wanted);
	if (live && !known(row->memory_owner))
		watch->mapped_shmem_kb = add_known(watch->mapped_shmem_kb, row->memory.pss_shmem);
	if (live && wanted) {
		add_live(watch, row);
		return;
	}
	leaks_end_history(&watch->of[LEAK_MEMORY], row->pid, row->start_us);
	leaks_end_history(&watch->of[LEAK_SHARED], row->pid, row->start_us);
	leaks_end_history(&watch->of[LEAK_FILES], row->pid, row->start_us);
	leaks_end_history(&watch->of[LEAK_ZOMBIES], row->pid, row->start_us);
	if (!live)
		leaks_end_history(&watch->of[LEAK_PROCESSES], row->pid, row->start_us);
}

static void family_free(struct family *family)
{
	identity_free(&family->identity);
	free(family->child);
}

/* A dead parent's children are reparented, not gone, so its family gives no reading of 0. */
static bool has_reading(const struct family *family, struct leaks *leaks)
{
	if (family->children)
		return family->wanted;
	return (family->has_parent_row || family->key < 0) && leaks_follows(leaks, family->key);
}

void leak_watch_end_sample(struct leak_watch *watch, int64_t now_us)
{
	struct leaks *leaks = &watch->of[LEAK_PROCESSES];
	struct family *all = watch->families.at;
	size_t kept = 0;

	for (size_t i = 0; i < watch->families.count; i++) {
		struct family *family = &all[i];

		if (has_reading(family, leaks))
			leaks_add(leaks, &(struct leak_reading){ .key = family->key,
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
	watch->families.count = kept;
	if (known(watch->shmem_kb))
		add_of_machine(watch, LEAK_TMPFS,
			       growth_of(watch->mapped_shmem_kb, watch->shmem_kb));
	watch->available_kb = watch->shmem_kb = UNKNOWN;
	watch->mapped_shmem_kb = 0;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		leaks_end_sample(&watch->of[kind], now_us);
}

void leak_watch_finish(struct leak_watch *watch)
{
	for (size_t i = 0; i < watch->families.count; i++)
		family_free((struct family *)watch->families.at + i);
	free(watch->families.at);
	watch->families = (struct sorted){ 0 };
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		leaks_finish(&watch->of[kind]);
	for (enum leak_kind kind = 0; leak_is_of_process_memory(kind); kind++)
		for (size_t i = 0; i < watch->of[kind].count; i++)
			watch->of[kind].at[i].trace =
				leak_traces_find(&watch->traces, &watch->of[kind].at[i]);
}

void leak_watch_free(struct leak_watch *watch)
{
	leak_watch_finish(watch);
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		leaks_free(&watch->of[kind]);
	leak_traces_free(&watch->traces);
}

static double rise_of(const struct leak *leak)
{
	return (double)(leak->growth.to.level - leak->growth.from.level);
}

bool leak_watch_explains(const struct leak_watch *watch, const struct leak *leak)
{
	double owned_kb = 0;

	if (leak->kind < LEAK_SLAB)
		return false;
	for (const struct leaks *leaks = watch->of; leaks < watch->of + LEAK_KINDS; leaks++) {
		for (size_t i = 0; i < leaks->count; i++) {
			const struct leak_type *type = &leak_types[leaks->kind];
			const struct leak *other = &leaks->at[i];

			/* A leak whose process ended earlier has given it all back. */
			if (other->last_us >= leak->growth.to.time_us)
				owned_kb += rise_of(other) * (leak->kind == LEAK_PAGE_TABLES
								      ? type->page_tables_kb
								      : type->kernel_kb);
		}
	}
	return owned_kb >= rise_of(leak);
}

uint64_t leak_watch_problems(const struct leak_watch *watch)
{
	const struct leaks *memory = &watch->of[LEAK_MEMORY], *kernel = &watch->of[LEAK_SLAB];

	return (memory->any_judged ? 0 : TOO_SHORT_FOR_LEAKS) |
	       (memory->any_unreadable ? UNREAD_MEMORY : 0) |
	       (watch->of[LEAK_FILES].any_unreadable ? NO_OPEN_FILES : 0) |
	       (kernel->any_judged && !watch->of[LEAK_TMPFS].any_judged ? NO_SHMEM : 0) |
	       (kernel->any_judged && !kernel->any_unreadable ? 0 : TOO_SHORT_FOR_SLAB);
}
