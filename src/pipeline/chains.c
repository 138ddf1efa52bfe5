// SPDX-License-Identifier: MIT
#include "pipeline/chains.h"

/* An orphan's first row can come a sample after its parent's last. */
#define SAMPLES_KEPT 2
/* An exit row can wait this long for its stack. */
#define EXIT_ROW_WAIT_US (10 * US_PER_S)

struct chain *chain_hold(struct chain *chain)
{
	if (chain)
		chain->holders++;
	return chain;
}

void chain_release(struct chain *chain)
{
	for (struct chain *parent; chain && !--chain->holders; chain = parent) {
		parent = chain->parent;
		free(chain->name);
		free(chain->forked_by);
		free(chain);
	}
}

void chain_replace(struct chain **held, struct chain *chain)
{
	chain_hold(chain);
	chain_release(*held);
	*held = chain;
}

static void remove_link(struct chains *chains, struct chain *chain)
{
	HASH_REMOVE(chains->by_pid, chain);
	chain_release(chain);
}

static struct chain *find_link(const struct chains *chains, int64_t pid)
{
	struct chain *chain;

	HASH_FIND(hh, chains->by_pid, &pid, sizeof(pid), chain);
	return chain;
}

/* Replaces any link with the same PID. */
static struct chain *add_link(struct chains *chains, int64_t pid, int64_t born_by_us)
{
	struct chain *chain = find_link(chains, pid);

	if (chain)
		remove_link(chains, chain);
	chain = xcalloc(1, sizeof(*chain));
	*chain = (struct chain){ .holders = 1,
				 .pid = pid,
				 .start_us = born_by_us,
				 .time_us = chains->time_us,
				 .sample = chains->sample };
	HASH_ADD(hh, chains->by_pid, pid, sizeof(pid), chain);
	return chain;
}

/* Finds or adds the owner of `pid` at `time_us`. Without BPF, times can be a tick or more off. */
static struct chain *link_at_time(struct chains *chains, int64_t pid, int64_t time_us)
{
	struct chain *chain = find_link(chains, pid);

	if (chain && !(chain->dead && chain->time_us < time_us - US_PER_S))
		return chain;
	return add_link(chains, pid, time_us + US_PER_S);
}

static void link_to_parent(struct chains *chains, struct chain *chain, const struct row *row)
{
	int64_t ppid = known(row->first_ppid) ? row->first_ppid : row->ppid;
	struct chain *parent =
		ppid > 0 && ppid != row->pid ? link_at_time(chains, ppid, row->start_us) : NULL;
	size_t links = 1;

	/* A damaged file may have a cycle, and endless fork-and-exit makes an endless chain. */
	for (const struct chain *above = parent; above; above = above->parent)
		if (above == chain || ++links > MAX_CHAIN_LINKS)
			return;
	chain->parent = chain_hold(parent);
}

static struct chain *add_process(struct chains *chains, const struct row *row, uint64_t measured)
{
	struct chain *chain = find_link(chains, row->pid);
	bool wrapped = measured & WITH_COMMAND;

	if (chain &&
	    (chain->name ? row->start_us != chain->start_us : row->start_us > chain->start_us))
		chain = NULL;
	if (!chain && !wrapped)
		return NULL;
	chain = chain ? chain : add_link(chains, row->pid, row->start_us);
	if (wrapped && !chain->name) {
		chain->is_command = row->start_us == chains->command_start_us;
		chain->in_command = measured & ONLY_COMMAND;
		if (!chain->is_command)
			link_to_parent(chains, chain, row);
	}
	keep_text(&chain->name, row_program(row));
	if (wrapped && row->forked_by && !chain->forked_by)
		chain->forked_by = xstrdup(row->forked_by);
	chain->dead = row->kind == ROW_EXIT;
	chain->start_us = row->start_us;
	chain->time_us = row->time_us;
	chain->sample = chains->sample;
	return chain;
}

struct chain *chains_add(struct chains *chains, const struct row *row, uint64_t measured)
{
	int64_t pid = row_process_id(row);

	chains->time_us = MAX(chains->time_us, row->time_us);
	if (row->kind == ROW_START)
		chains->command_start_us = row->time_us;
	if (row_is_notice(row) && pid > 0)
		return link_at_time(chains, pid, row->time_us);
	return row_is_process(row) ? add_process(chains, row, measured) : NULL;
}

void chains_end_sample(struct chains *chains)
{
	struct chain *chain, *next;

	HASH_ITER (hh, chains->by_pid, chain, next)
		if (chain->sample + SAMPLES_KEPT <= chains->sample &&
		    (chain->dead || chain->time_us + EXIT_ROW_WAIT_US < chains->time_us))
			remove_link(chains, chain);
	chains->sample++;
}

void chains_clear(struct chains *chains)
{
	HASH_RELEASE(chains->by_pid, chain_release);
	*chains = (struct chains){ .command_start_us = UNKNOWN };
}

bool chain_is_of_command(const struct chain *chain)
{
	for (int i = 0; chain && i < MAX_CHAIN_LINKS; i++, chain = chain->parent)
		if (chain->is_command || chain->in_command)
			return true;
	return false;
}

/* Without BPF, a subshell has only its parent's Comm, which may have been cut. */
static bool repeats_parent(const char *name, const char *parent)
{
	return strlen(name) == COMM_LENGTH ? strncmp(name, parent, COMM_LENGTH) == 0
					   : strcmp(name, parent) == 0;
}

struct chain_names chain_names(const struct chain *chain)
{
	struct chain_names names = { .broken = true };
	const char **end = names.at + MAX_CHAIN_LINKS, **first = end, *at_fork = NULL;

	if (!chain_is_of_command(chain))
		return (struct chain_names){ 0 };
	for (; chain && chain->name && first > names.at; chain = chain->parent) {
		const char *name = at_fork ?: chain->name;

		if (first == end || !repeats_parent(*first, name))
			first--;
		*first = name;
		at_fork = chain->forked_by;
		names.broken = !chain->is_command;
	}
	names.count = (size_t)(end - first);
	memmove(names.at, first, names.count * sizeof(*first));
	return names;
}
