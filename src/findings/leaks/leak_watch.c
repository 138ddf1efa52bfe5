// SPDX-License-Identifier: MIT
#include "findings/leaks/leak_watch.h"

#include "base/hash.h"

/* What is kept for a live process. */
struct watched {
	struct child *child;
	int64_t pid;
	int64_t shmem_kb; /* its part of mapped_shmem_kb */
};

static const enum leak_kind kinds_of_process[] = { LEAK_MEMORY, LEAK_SHARED, LEAK_FILES,
						   LEAK_ZOMBIES };

void leak_watch_init(struct leak_watch *watch, struct source *source)
{
	*watch = (struct leak_watch){ .source = source, .shmem_kb = UNKNOWN };
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		watch->of[kind] = (struct leaks){ .kind = kind, .available_kb = UNKNOWN };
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
		.holds = true,
	};

	if (known(row->memory_owner)) {
		leaks_pause(&watch->of[LEAK_MEMORY], row->pid);
		leaks_pause(&watch->of[LEAK_SHARED], row->pid);
	} else {
		const int64_t room_kb = growth_of(row->memory.anonymous, row->anonymous_limit_kb);

		reading.cgroup_room_kb = &room_kb;
		add_level(&watch->of[LEAK_MEMORY], &reading, own_kb(&row->memory));
		add_shared(&watch->of[LEAK_SHARED], &reading, row);
		reading.cgroup_room_kb = NULL;
	}
	add_level(&watch->of[LEAK_FILES], &reading, row->open_files);
	/* A leak that has reached the limit grows no further, so it is judged now. */
	if (row_is_at_file_limit(row))
		leaks_end_history(&watch->of[LEAK_FILES], row->pid, row->start_us);
	/* Few processes ever have a zombie, so the others get no history. */
	if (row->zombies > 0 || leaks_follows(&watch->of[LEAK_ZOMBIES], row->pid))
		add_level(&watch->of[LEAK_ZOMBIES], &reading, row->zombies);
}

static void add_of_machine(struct leak_watch *watch, enum leak_kind kind, int64_t level)
{
	leaks_add(&watch->of[kind],
		  &(struct leak_reading){ .start_us = UNKNOWN,
					  .identity.comm =
						  kind == LEAK_TMPFS ? "The machine" : "The kernel",
					  .time_us = watch->machine_us,
					  .level = level });
}

/* It comes before the processes' rows, whose shared memory is then taken from its own. */
static void add_machine(struct leak_watch *watch, const struct row *row)
{
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		if (leak_types[kind].memory)
			watch->of[kind].available_kb = row->mem_available;
	watch->shmem_kb = row->shmem;
	watch->machine_us = row->time_us;
	add_of_machine(watch, LEAK_SLAB, row->slab_unreclaimable);
	add_of_machine(watch, LEAK_VMALLOC, row->vmalloc_used);
	add_of_machine(watch, LEAK_PAGE_TABLES, row->page_tables);
}

void leak_watch_add(struct leak_watch *watch, const struct row *row)
{
	if (row->kind == ROW_MACHINE)
		add_machine(watch, row);
	leak_traces_add(&watch->traces, row);
}

static void set_shmem(struct leak_watch *watch, struct watched *process, int64_t kb)
{
	watch->mapped_shmem_kb += (uint64_t)(kb - process->shmem_kb);
	process->shmem_kb = kb;
}

void leak_watch_absent(struct leak_watch *watch, void *data)
{
	struct watched *process = data;

	families_remove(&watch->families, process->pid, &process->child);
	set_shmem(watch, process, 0);
	for (size_t i = 0; i < ARRAY_SIZE(kinds_of_process); i++)
		leaks_pause(&watch->of[kinds_of_process[i]], process->pid);
}

static void end_histories(struct leak_watch *watch, const struct row *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds_of_process); i++)
		leaks_end_history(&watch->of[kinds_of_process[i]], row->pid, row->start_us);
}

void leak_watch_add_process(struct leak_watch *watch, const struct row *row, bool wanted,
			    void **data)
{
	struct watched *process = *data;

	if (!known(row->memory.anonymous) && row_is_kernel_thread(row))
		return;
	if (row->kind == ROW_EXIT || row_is_stuck_in_exit(row)) {
		if (process)
			leak_watch_absent(watch, process);
		end_histories(watch, row);
		leaks_end_history(&watch->of[LEAK_PROCESSES], row->pid, row->start_us);
		return;
	}
	*data = process = process ?: xcalloc(1, sizeof(*process));
	process->pid = row->pid;
	families_add(&watch->families, watch->source, row, wanted, &process->child);
	set_shmem(watch, process, known(row->memory_owner) ? 0 : MAX(row->memory.pss_shmem, 0));
	if (wanted)
		add_live(watch, row);
	else
		end_histories(watch, row);
}

void leak_watch_end_sample(struct leak_watch *watch, int64_t now_us)
{
	families_end_sample(&watch->families, &watch->of[LEAK_PROCESSES], now_us);
	if (known(watch->shmem_kb))
		add_of_machine(watch, LEAK_TMPFS,
			       growth_of((int64_t)MIN(watch->mapped_shmem_kb, INT64_MAX),
					 watch->shmem_kb));
	watch->shmem_kb = UNKNOWN;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		leaks_end_sample(&watch->of[kind], now_us);
}

void leak_watch_finish(struct leak_watch *watch)
{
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
	families_free(&watch->families);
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
