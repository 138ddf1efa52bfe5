// SPDX-License-Identifier: MIT
#include "analysis/process_tree.h"

struct node {
	struct listed_process *process;
	struct node *parent;
	struct node *first_child;
	struct node *next_sibling;
	bool listed;
};

static int compare_owners(const struct listed_process *a, int64_t run, int64_t pid,
			  int64_t first_us)
{
	int order = descending(run, a->run);

	if (!order)
		order = descending(pid, a->key.pid);
	return order ? order : descending(first_us, a->first_us);
}

static int compare_nodes(const void *a, const void *b)
{
	const struct listed_process *second = (*(struct node *const *)b)->process;

	return compare_owners((*(struct node *const *)a)->process, second->run, second->key.pid,
			      second->first_us);
}

/* The last to have had that PID when the child was born. */
static struct node *find_parent(struct node *const *by_pid, size_t count,
				const struct listed_process *child)
{
	size_t low = 0, high = count;
	const struct listed_process *parent;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_owners(by_pid[middle]->process, child->run, child->ppid,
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
	/* Of two that were born at once, only one can be the other's parent. */
	return parent->first_us < child->first_us || parent->key.pid < child->key.pid
		       ? by_pid[low - 1]
		       : NULL;
}

static void link_nodes(struct node *root, struct node *nodes, size_t count)
{
	struct node **by_pid = xcalloc(count, sizeof(void *));

	for (size_t i = 0; i < count; i++)
		by_pid[i] = &nodes[i];
	qsort(by_pid, count, sizeof(void *), compare_nodes);
	for (size_t i = count; i--;) {
		struct node *parent = find_parent(by_pid, count, nodes[i].process) ?: root;

		nodes[i].parent = parent;
		nodes[i].next_sibling = parent->first_child;
		parent->first_child = &nodes[i];
	}
	free(by_pid);
}

/* Depth first, and without recursion, since a chain of processes can be of any length. */
static struct node *next_node(struct node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

size_t process_tree_arrange(struct listed_process **processes, size_t count)
{
	struct node root = { .listed = true }, *nodes = xcalloc(count, sizeof(*nodes));
	size_t listed = 0;

	for (size_t i = 0; i < count; i++)
		nodes[i].process = processes[i];
	link_nodes(&root, nodes, count);
	for (size_t i = 0; i < count; i++)
		for (struct node *up = &nodes[i]; processes[i]->chosen && !up->listed;
		     up = up->parent)
			up->listed = true;
	for (struct node *node = root.first_child; node; node = next_node(node)) {
		if (!node->listed) {
			process_free(node->process);
			continue;
		}
		node->process->depth = node->parent == &root ? 0 : node->parent->process->depth + 1;
		processes[listed++] = node->process;
	}
	free(nodes);
	return listed;
}
