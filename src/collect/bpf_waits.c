// SPDX-License-Identifier: MIT
#include "collect/bpf_waits.h"

#include <string.h>

#include "base/number.h"

struct listed_wait {
	int64_t pid;
	struct wait wait;
};

static int64_t scan_field(const char **at)
{
	int64_t value = number_scan(at);

	*at += strspn(*at, " \t");
	return value;
}

/* The main thread comes first among its process's. */
static int compare_waits(const void *a, const void *b)
{
	const struct listed_wait *first = a, *second = b;
	int order = descending(second->pid, first->pid);

	return order ? order
		     : descending(first->wait.tid == first->pid, second->wait.tid == second->pid);
}

int bpf_waits_list(struct bpf_waits *waits, const struct bpf_hooks *hooks, bool all)
{
	int err;

	waits_begin_listing(&waits->waits);
	waits->count = 0;
	if (!all && !hooks->globals->any_blocked)
		return 0;
	hooks->globals->any_blocked = false;
	hooks->globals->list_all_waits = all;
	err = bpf_list(hooks->links.list_waits, &waits->text);
	for (const char *at = waits->text.data; !err && *at; at = strchr(at, '\n') + 1) {
		struct listed_wait listed;

		listed.pid = scan_field(&at);
		listed.wait.tid = scan_field(&at);
		listed.wait.blocked = scan_field(&at);
		listed.wait.switches = scan_field(&at);
		listed.wait.frames = at;
		waits->listed = grow_array(waits->listed, waits->count, sizeof(listed));
		waits->listed[waits->count++] = listed;
	}
	if (waits->count)
		qsort(waits->listed, waits->count, sizeof(*waits->listed), compare_waits);
	return err;
}

void bpf_waits_fill_row(struct bpf_waits *waits, int64_t pid, struct row *row)
{
	size_t low = 0;

	for (size_t high = waits->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (waits->listed[middle].pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < waits->count && waits->listed[low].pid == pid; low++)
		waits_add(&waits->waits, &waits->listed[low].wait, row);
}

void bpf_waits_free(struct bpf_waits *waits)
{
	waits_free(&waits->waits);
	buffer_free(&waits->text);
	free(waits->listed);
}
