// SPDX-License-Identifier: MIT
#include "commands/ps/process_list.h"

#include "model/packed_row.h"

/* How many rows past --at are read to find the exits: about a fifth of a second's work. */
#define ROWS_FOR_ENDINGS 100000

/* With --top N, the list is cut to N whenever it exceeds 2 * (N + SPARE_PROCESSES). */
#define SPARE_PROCESSES 4096

/* A process in the tree of --tree. */
struct tree_node {
	struct listed_process *process;
	struct tree_node *parent;
	struct tree_node *first_child;
	struct tree_node *next_sibling;
	bool listed;
};

int64_t process_duration_us(const struct listed_process *process)
{
	return growth_of(process->key.start_us, process->last_us);
}

static void process_free(struct listed_process *process)
{
	if (process->exit != process->row)
		free(process->exit);
	free(process->row);
	free(process);
}

static int compare_pid_owners(const struct listed_process *a, int64_t run, int64_t pid,
			      int64_t first_us)
{
	int order = descending(run, a->run);

	if (!order)
		order = descending(pid, a->key.pid);
	return order ? order : descending(first_us, a->first_us);
}

static int compare_nodes(const void *a, const void *b)
{
	const struct listed_process *second = (*(struct tree_node *const *)b)->process;

	return compare_pid_owners((*(struct tree_node *const *)a)->process, second->run,
				  second->key.pid, second->first_us);
}

/* The parent is the last process to have had the child's PPID when the child started. */
static struct tree_node *find_parent(struct tree_node *const *by_pid, size_t count,
				     const struct listed_process *child)
{
	size_t low = 0, high = count;
	const struct listed_process *parent;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_pid_owners(by_pid[middle]->process, child->run, child->ppid,
				       child->first_us) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	parent = by_pid[low - 1]->process;
	if (parent->run != child->run || parent->key.pid != child->ppid ||
	    (parent->exit && parent->last_us < child->first_us))
		return NULL;
	/* Of two processes with the same start time, only the lower PID can be the parent. */
	return parent->first_us < child->first_us || parent->key.pid < child->key.pid
		       ? by_pid[low - 1]
		       : NULL;
}

static void link_nodes(struct tree_node *root, struct tree_node *nodes, size_t count)
{
	struct tree_node **by_pid = xcalloc(count, sizeof(void *));

	for (size_t i = 0; i < count; i++)
		by_pid[i] = &nodes[i];
	qsort(by_pid, count, sizeof(void *), compare_nodes);
	for (size_t i = count; i--;) {
		struct tree_node *parent = find_parent(by_pid, count, nodes[i].process) ?: root;

		nodes[i].parent = parent;
		nodes[i].next_sibling = parent->first_child;
		parent->first_child = &nodes[i];
	}
	free(by_pid);
}

/* Depth first, and without recursion, since a chain of processes can be of any length. */
static struct tree_node *next_node(struct tree_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

/*
 * Puts each process after its parent and sets its depth; siblings keep their order. Frees the
 * processes that are neither chosen nor an ancestor of a chosen one.
 */
static void arrange_as_tree(struct process_list *list)
{
	struct listed_process **processes = list->at;
	size_t count = list->count, listed = 0;
	struct tree_node root = { .listed = true }, *nodes = xcalloc(count, sizeof(*nodes));

	for (size_t i = 0; i < count; i++)
		nodes[i].process = processes[i];
	link_nodes(&root, nodes, count);
	for (size_t i = 0; i < count; i++)
		for (struct tree_node *up = &nodes[i]; processes[i]->chosen && !up->listed;
		     up = up->parent)
			up->listed = true;
	for (struct tree_node *node = root.first_child; node; node = next_node(node)) {
		if (!node->listed) {
			process_free(node->process);
			continue;
		}
		node->process->depth = node->parent == &root ? 0 : node->parent->process->depth + 1;
		processes[listed++] = node->process;
	}
	free(nodes);
	list->count = listed;
}

static int compare_processes(const void *a, const void *b, void *context)
{
	const struct listed_process *first = *(struct listed_process *const *)a;
	const struct listed_process *second = *(struct listed_process *const *)b;
	int by = *(const int *)context, order = 0;

	if (by == ORDER_DURATION)
		order = descending(process_duration_us(first), process_duration_us(second));
	else if (by != ORDER_START)
		order = descending(first->total[by], second->total[by]);
	if (!order)
		order = descending(second->first_us, first->first_us);
	return order ? order : descending(second->key.pid, first->key.pid);
}

/* --tree keeps the processes that are not chosen, since they may be ancestors. */
static void sort_and_cut(struct process_list *list)
{
	int64_t room = list->query.top;
	size_t kept = 0;

	if (list->count)
		qsort_r(list->at, list->count, sizeof(void *), compare_processes,
			&list->query.order);
	for (size_t i = 0; i < list->count; i++) {
		struct listed_process *process = list->at[i];

		process->chosen = process->chosen && room-- > 0;
		if (process->chosen || list->query.tree)
			list->at[kept++] = process;
		else
			process_free(process);
	}
	list->count = kept;
}

static bool is_chosen(const struct process_query *query, const struct listed_process *process)
{
	struct row row;

	row_unpack(&row, process->row);
	if (!filter_wants(&query->filter, &row))
		return false;
	if (query->failed && process->exit)
		row_unpack(&row, process->exit);
	return !query->failed || row_ended_badly(&row);
}

/* A process in the last sample before --at, with no later row, is taken to be alive then. */
static bool was_alive(const struct process_list *list, const struct listed_process *process)
{
	int64_t at_us = list->query.at_us;

	return process->alive_at_range_start ||
	       (at_us && !process->exit && list->cursor.latest_us >= at_us &&
		process->sample == list->counted_sample);
}

static void keep_or_drop(struct process_list *list, struct listed_process *process)
{
	bool alive = was_alive(list, process);

	process->gone = !process->exit && process->sample < list->counted_sample;
	process->chosen = alive && is_chosen(&list->query, process);
	if (!process->chosen && !(alive && list->query.tree)) {
		process_free(process);
		return;
	}
	list->at = grow_array(list->at, list->count, sizeof(void *));
	list->at[list->count++] = process;
	if (!list->query.tree && (int64_t)list->count / 2 - SPARE_PROCESSES > list->query.top)
		sort_and_cut(list);
}

static void close_process(struct process_list *list, struct listed_process *process)
{
	HASH_REMOVE(list->open, process);
	keep_or_drop(list, process);
}

static void close_run(struct process_list *list)
{
	while (list->open)
		close_process(list, list->open);
	list->counted_sample = 0;
}

static void begin_sample(void *context, bool new_run)
{
	struct process_list *list = context;
	const struct sample *sample = &list->feed.source->sample;

	if (new_run) {
		close_run(list);
		list->run_is_later = sample->time_us >= (list->cursor.range.until_us ?: INT64_MAX);
	}
	range_cursor_begin_sample(&list->cursor, sample);
}

static int add_row(void *context, const struct row *row)
{
	struct process_list *list = context;

	list->side = range_cursor_add(&list->cursor, row);
	list->rows_after += list->side == SIDE_AFTER;
	if (list->side != SIDE_AFTER && (row->kind == ROW_LIVE || row_opens_sample(row)))
		list->counted_sample = row->sample;
	return 0;
}

static char *pack(struct process_list *list, const struct row *row)
{
	list->packed.length = 0;
	row_pack(&list->packed, row);
	return memcpy(xcalloc(list->packed.length, 1), list->packed.data, list->packed.length);
}

static struct listed_process *process_new(struct process_list *list, const struct row *row)
{
	struct listed_process *process = xcalloc(1, sizeof(*process));

	process->key = row_key(row);
	process->run = list->feed.coverage.runs;
	process->ppid = known(row->first_ppid) ? row->first_ppid : row->ppid;
	process->first_us = known(row->start_us) ? row->start_us : row->time_us;
	process->last_us = MIN(row->time_us, list->cursor.range.until_us ?: INT64_MAX);
	measures_clear(process->total);
	return process;
}

/* A process that started just before --at has no earlier row, so its first later row counts. */
static bool row_counts(const struct process_list *list, const struct listed_process *process)
{
	return list->side == SIDE_WITHIN || (list->query.at_us && !process->counted);
}

static void update(struct process_list *list, struct listed_process *process, const struct row *row,
		   const struct delta *delta)
{
	bool after = list->side == SIDE_AFTER, ended = row->kind == ROW_EXIT;
	int64_t at_us = list->query.at_us;

	if (row_counts(list, process)) {
		for_each_measure (id)
			process->total[id] =
				measure_is_counter(id)
					? add_known(process->total[id], delta->amount[id])
					: MAX(process->total[id], delta->peak[id]);
		/* Samples before --at may have been skipped, so take the peak from this row. */
		if (list->query.at_us)
			process->total[MEASURE_RSS] = MAX(row->peak_rss_kb, row->memory.rss);
		process->counted = true;
	}
	if (!process->row ||
	    (!after && (ended || delta->changed || row->execs != process->execs))) {
		free(process->row);
		process->row = pack(list, row);
	}
	if (ended && (!after || at_us))
		process->exit = after ? pack(list, row) : process->row;
	if (!after || process->exit)
		process->last_us = row->time_us;
	/* Without Start_Time, an exit row has the time of its sample, which is after the death. */
	if (at_us)
		process->alive_at_range_start |=
			after || (row->time_us == at_us && known(row->start_us));
	else
		process->alive_at_range_start |= list->side != SIDE_BEFORE;
	process->execs = row->execs;
	process->sample = row->sample;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct process_list *list = context;
	const struct process_key key = row_key(row);
	bool ended = row->kind == ROW_EXIT, is_open;
	struct listed_process *process;

	HASH_FIND(hh, list->open, &key, sizeof(key), process);
	/* Without Start_Time, the key is just the PID, which may have been reused. */
	if (process && ended && !known(key.start_us) && process->sample == row->sample) {
		process = NULL;
	} else if (process && delta->first && !known(key.start_us)) {
		close_process(list, process);
		process = NULL;
	}
	is_open = process;
	if (!is_open && list->side == SIDE_AFTER &&
	    (list->run_is_later || !known(key.start_us) ||
	     key.start_us >= list->cursor.range.until_us))
		return;
	if (!is_open)
		process = process_new(list, row);
	update(list, process, row, delta);
	if (ended)
		(is_open ? close_process : keep_or_drop)(list, process);
	else if (!is_open)
		HASH_ADD(hh, list->open, key, sizeof(key), process);
}

static bool has_read_enough(const struct process_list *list)
{
	return range_cursor_is_over(&list->cursor) &&
	       (!list->query.at_us || !list->open || list->rows_after > ROWS_FOR_ENDINGS);
}

int process_list_read(struct process_list *list, struct source *source,
		      const struct process_query *query)
{
	int got = 1;

	*list = (struct process_list){ .query = *query };
	range_cursor_init(&list->cursor,
			  query->at_us ? (struct time_range){ .until_us = query->at_us + 1 }
				       : source->range);
	/* Read past the time range too: the rows around it tell who was alive in it. */
	source->range = (struct time_range){ 0 };
	feed_init(&list->feed, source);
	feed_add_sink(&list->feed, (struct sink){ .context = list,
						  .wants_namesakes = true,
						  .begin_sample = begin_sample,
						  .add_row = add_row,
						  .add_delta = add_delta });
	while (!has_read_enough(list) && (got = feed_next(&list->feed)) > 0)
		;
	feed_finish(&list->feed);
	close_run(list);
	sort_and_cut(list);
	if (query->tree)
		arrange_as_tree(list);
	return MIN(got, 0);
}

void process_list_free(struct process_list *list)
{
	feed_free(&list->feed);
	while (list->count)
		process_free(list->at[--list->count]);
	free(list->at);
	buffer_free(&list->packed);
}
