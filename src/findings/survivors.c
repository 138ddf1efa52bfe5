// SPDX-License-Identifier: MIT
#include "findings/survivors.h"

#include "pipeline/chains.h"

static void survivor_free(struct survivor *survivor)
{
	identity_free(&survivor->identity);
	free(survivor->kernel_stack);
	crash_site_free(&survivor->site);
	thread_stacks_clear(&survivor->threads);
	*survivor = (struct survivor){ 0 };
}

void survivors_begin_sample(struct survivors *survivors)
{
	survivors->latest.count = 0;
	survivors->latest.dropped = 0;
	survivors->is_timeout = false;
}

static void add_live(struct survivors *survivors, const struct row *row)
{
	const struct identity identity = identity_of(row);
	struct survivor_list *latest = &survivors->latest;
	struct survivor *survivor;

	survivors->total_ticks = row->total_ticks;
	if (latest->count == MAX_SURVIVORS) {
		latest->dropped += chain_is_of_command(identity.chain);
		return;
	}
	if (latest->count == survivors->kept) {
		latest->at = grow_array(latest->at, survivors->kept, sizeof(*survivor));
		latest->at[survivors->kept++] = (struct survivor){ 0 };
	}
	survivor = &latest->at[latest->count++];
	if (survivor->identity.chain != identity.chain ||
	    identity_compare(&survivor->identity, &identity))
		identity_replace(&survivor->identity, identity);
	survivor->key = row_key(row);
	free(survivor->kernel_stack);
	survivor->kernel_stack = row->kernel_stack ? xstrdup(row->kernel_stack) : NULL;
}

static struct survivor *find_survivor(const struct survivor_list *list, size_t first,
				      const struct row *row)
{
	for (size_t i = first; i < list->count; i++)
		if (list->at[i].key.pid == row_process_id(row) &&
		    list->at[i].key.start_us == row->start_us)
			return &list->at[i];
	return NULL;
}

/* Takes a stack row or an exit row. A handler of SIGTERM moves a thread, so the first stack stays.
 */
static void add_stack(struct survivors *survivors, const struct row *row)
{
	struct survivor *survivor =
		survivors->is_timeout
			? find_survivor(&survivors->latest, 0, row)
			: find_survivor(&survivors->timed_out, survivors->first_dying, row);
	struct crash_site site = crash_site_of_row(row);

	if (!survivor)
		return;
	if (row->kind == ROW_STACK)
		thread_stacks_add(&survivor->threads, row);
	if (survivor->site.details.stack) {
		site.details.stack = survivor->site.details.stack;
		site.details.build_ids = survivor->site.details.build_ids;
	}
	crash_site_add(&survivor->site, &site);
}

static void move_latest_to(struct survivors *survivors, struct survivor_list *list)
{
	list->dropped += survivors->latest.dropped;
	for (size_t i = 0; i < survivors->latest.count; i++) {
		if (!chain_is_of_command(survivors->latest.at[i].identity.chain))
			continue;
		if (list->count == MAX_SURVIVORS) {
			list->dropped++;
			continue;
		}
		list->at = grow_array(list->at, list->count, sizeof(*list->at));
		list->at[list->count++] = survivors->latest.at[i];
		survivors->latest.at[i] = (struct survivor){ 0 };
	}
	survivors_begin_sample(survivors);
}

void survivors_add(struct survivors *survivors, const struct row *row)
{
	if (row->kind == ROW_START)
		survivors->began_us = row->time_us;
	/* Only the parent's row, later in the sample, may show that a process is the command's. */
	if (row->kind == ROW_LIVE &&
	    (row->start_us >= survivors->began_us || chain_is_of_command(row->derived.chain)))
		add_live(survivors, row);
	if (row->stack && (row->kind == ROW_EXIT || row->why_taken == TAKEN_AT_TIMEOUT))
		add_stack(survivors, row);
	survivors->is_timeout |= row->kind == ROW_TIMEOUT;
	/* Compare ticks: without machine rows, an empty last sample leaves `latest` out of date. */
	if (row->end_reason == END_COMMAND && row->total_ticks == survivors->total_ticks)
		move_latest_to(survivors, &survivors->leftovers);
}

void survivors_end_sample(struct survivors *survivors)
{
	if (!survivors->is_timeout)
		return;
	survivors->first_dying = survivors->timed_out.count;
	move_latest_to(survivors, &survivors->timed_out);
}

static void list_free(struct survivor_list *list, size_t count)
{
	while (count)
		survivor_free(&list->at[--count]);
	free(list->at);
}

void survivors_free(struct survivors *survivors)
{
	list_free(&survivors->leftovers, survivors->leftovers.count);
	list_free(&survivors->timed_out, survivors->timed_out.count);
	list_free(&survivors->latest, survivors->kept);
}
