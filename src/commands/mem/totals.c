// SPDX-License-Identifier: MIT
#include "commands/mem/totals.h"

#include "pipeline/feed.h"

static void begin_sample(void *context, bool new_run)
{
	struct mem *mem = context;

	group_table_clear(&mem->programs.groups);
	group_table_clear(&mem->grouped.groups);
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct mem *mem = context;

	if (row->kind != ROW_LIVE || row->pid == mem->config.left_out_pid)
		return;
	estimated_add(&mem->estimated, row);
	group_table_add(&mem->programs.groups, row, delta);
	if (mem->config.grouping)
		group_table_add(&mem->grouped.groups, row, delta);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct mem *mem = context;

	group_table_end_sample(&mem->programs.groups);
	group_table_end_sample(&mem->grouped.groups);
	mem->unreadable = sample->unreadable;
	return 0;
}

static int compare(const struct group *a, const struct group *b, const void *context)
{
	int order = *(const int *)context;

	if (order == MEM_BY_NAME)
		return 0;
	return order == MEM_BY_COUNT ? descending(a->live, b->live)
				     : descending(a->now[order], b->now[order]);
}

int mem_read(struct mem *mem, struct source *source, const struct mem_config *config)
{
	struct feed feed;
	int err;

	*mem = (struct mem){ .config = *config };
	group_table_init(&mem->programs.groups,
			 config->per_process ? group_by_process : group_by_comm,
			 sizeof(struct group));
	group_table_init(&mem->grouped.groups, config->grouping ? config->grouping->key : NULL,
			 sizeof(struct group));
	feed_init(&feed, source);
	feed_add_sink(&feed, (struct sink){ .context = mem,
					    .begin_sample = begin_sample,
					    .add_delta = add_delta,
					    .end_sample = end_sample });
	err = feed_run(&feed);
	group_table_tell_apart(&mem->grouped.groups, NULL);
	mem->programs.lines = group_table_sorted(&mem->programs.groups, compare, &config->order);
	mem->grouped.lines = group_table_sorted(&mem->grouped.groups, compare, &config->order);
	return err;
}

void mem_free(struct mem *mem)
{
	free(mem->programs.lines);
	free(mem->grouped.lines);
	group_table_clear(&mem->programs.groups);
	group_table_clear(&mem->grouped.groups);
}
