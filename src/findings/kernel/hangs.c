// SPDX-License-Identifier: MIT
#include "findings/kernel/hangs.h"

static void end_run(struct hangs *hangs)
{
	for (struct hang *hang = hangs->all; hang; hang = hang->hh.next) {
		hang->lasts |= hang->sample == hangs->sample;
		hang->any_lasts |= hang->any_sample == hangs->sample;
	}
}

void hangs_begin_sample(struct hangs *hangs, bool new_run)
{
	if (new_run) {
		end_run(hangs);
		hangs->sample_us = 0;
	}
	hangs->sample++;
}

static struct hang *find_or_add(struct hangs *hangs, const struct row *row)
{
	const struct identity identity = identity_of(row);
	struct buffer *key = &hangs->key;
	struct hang *hang;

	identity_begin_key(key, &identity);
	key_add(key, row->kernel_stack);
	HASH_FIND(hh, hangs->all, key->data, key->length, hang);
	if (hang || HASH_COUNT(hangs->all) == MAX_HANGS)
		return hang;
	HASH_ADD_NEW(hangs->all, hang, key);
	keep_text(&hang->stack, row->kernel_stack);
	return hang;
}

static void add_wait(struct hangs *hangs, const struct row *row)
{
	struct hang *hang = find_or_add(hangs, row);

	if (!hang) {
		hangs->dropped_us = MAX(hangs->dropped_us, row->blocked_us);
		return;
	}
	hang->any_sample = hangs->sample;
	if (row->blocked_us <= hang->waited_us)
		return;
	if (hang->pid != row->pid)
		thread_stacks_clear(&hang->threads);
	identity_replace(&hang->identity, identity_of(row));
	hang->sample = hangs->sample;
	hang->lasts = false;
	hang->pid = row->pid;
	hang->tid = row->blocked_tid;
	hang->waited_us = row->blocked_us;
	hang->time_us = row->time_us;
}

/* A look comes a sample or more after the wait that called for it. */
static void add_stack(struct hangs *hangs, const struct row *row)
{
	for (struct hang *hang = hangs->all; hang; hang = hang->hh.next) {
		if (hang->pid != row->tgid || hang->sample + 1 < hangs->sample)
			continue;
		if (hang->threads_sample != hangs->sample)
			thread_stacks_clear(&hang->threads);
		hang->threads_sample = hangs->sample;
		thread_stacks_add(&hang->threads, row);
	}
}

void hangs_add(struct hangs *hangs, const struct row *row)
{
	if (row_opens_sample(row) && hangs->sample_us)
		hangs->longest_gap_us = MAX(hangs->longest_gap_us, row->time_us - hangs->sample_us);
	if (row_opens_sample(row))
		hangs->sample_us = row->time_us;
	if (row->kind == ROW_STACK && row->why_taken == TAKEN_BLOCKED)
		add_stack(hangs, row);
	if (row->kind != ROW_LIVE)
		return;
	hangs->any_blocked |= known(row->blocked_us);
	if (row->blocked_us > 0)
		add_wait(hangs, row);
}

static int compare_hangs(const struct hang *a, const struct hang *b)
{
	return descending(a->waited_us, b->waited_us);
}

void hangs_finish(struct hangs *hangs)
{
	end_run(hangs);
	HASH_SORT(hangs->all, compare_hangs);
}

static void hang_free(struct hang *hang)
{
	identity_free(&hang->identity);
	thread_stacks_clear(&hang->threads);
	free(hang->stack);
	free(hang);
}

void hangs_free(struct hangs *hangs)
{
	HASH_RELEASE(hangs->all, hang_free);
	buffer_free(&hangs->key);
}
