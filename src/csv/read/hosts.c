// SPDX-License-Identifier: MIT
#include "csv/read/hosts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "csv/read/part_order.h"

/* What a file's first row says. */
struct origin {
	const char *path;
	char host[HOST_BYTES];
	struct row_position first;
	bool is_empty;
};

static int read_origin(struct origin *origin, const char *path)
{
	struct part part = { .path = path };
	struct stat status;
	int got;

	*origin = (struct origin){ .path = path };
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	got = part_open(&part);
	origin->is_empty = got <= 0;
	if (got > 0) {
		snprintf(origin->host, sizeof(origin->host), "%s", part.row.host ?: "");
		origin->first = part.first;
	}
	part_close(&part);
	return got == -ENODATA ? 0 : MIN(got, 0);
}

/* A machine that was renamed has still the same boot. */
static bool is_older_part_of(const struct origin *part, const struct origin *newest)
{
	return *newest->host && part_rotation(part->path, newest->path) > 0 &&
	       (!*part->host || strcmp(part->first.boot_id, newest->first.boot_id) == 0);
}

static void add_file(struct hosts *hosts, const char *name, const char *path)
{
	struct host_files *host = hosts->at;

	while (host < hosts->at + hosts->count && strcmp(host->name, name) != 0)
		host++;
	if (host == hosts->at + hosts->count) {
		snprintf(host->name, sizeof(host->name), "%s", name);
		hosts->count++;
	}
	host->paths = grow_array(host->paths, host->count, sizeof(path));
	host->paths[host->count++] = path;
}

static int compare_hosts(const void *a, const void *b)
{
	return strverscmp(((const struct host_files *)a)->name,
			  ((const struct host_files *)b)->name);
}

static void sort_into_hosts(struct hosts *hosts, struct origin *origins, size_t count)
{
	const char *first = "";
	bool several = false;

	for (struct origin *origin = origins; origin < origins + count; origin++) {
		for (const struct origin *other = origins; other < origins + count; other++)
			if (is_older_part_of(origin, other))
				memcpy(origin->host, other->host, sizeof(origin->host));
		several |= *first && *origin->host && strcmp(first, origin->host) != 0;
		first = *first ? first : origin->host;
	}
	for (const struct origin *origin = origins; origin < origins + count; origin++)
		add_file(hosts, several && !origin->is_empty ? origin->host : first, origin->path);
	qsort(hosts->at, hosts->count, sizeof(*hosts->at), compare_hosts);
}

int hosts_find(struct hosts *hosts, char *const *paths, size_t count)
{
	struct origin *origins = xcalloc(count, sizeof(*origins));
	int err = 0;

	*hosts = (struct hosts){ .at = xcalloc(count, sizeof(*hosts->at)) };
	origins->path = *paths;
	for (size_t i = 0; i < count && count > 1 && !err; i++)
		err = read_origin(&origins[i], paths[i]);
	if (!err)
		sort_into_hosts(hosts, origins, count);
	free(origins);
	return err;
}

void hosts_free(struct hosts *hosts)
{
	while (hosts->count)
		free(hosts->at[--hosts->count].paths);
	free(hosts->at);
}
