// SPDX-License-Identifier: MIT
#include "collect/naming/images.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sorted.h"

/*
 * A process that is missing from a listing may be on its way out, with its exit still to come. So
 * an image is kept until it has gone unused from one sweep to the next, and sweeps are this far
 * apart.
 */
#define SWEEP_EVERY_NS NS_PER_S
#define MALLOC_OVERHEAD_BYTES 24

struct image {
	int64_t id;
	char *name;
	bool used;
};

struct images {
	pthread_mutex_t lock;
	struct sorted table;
	size_t new_bytes;
	int64_t swept_ns;
};

struct images *images_new(void)
{
	struct images *images = xcalloc(1, sizeof(*images));

	pthread_mutex_init(&images->lock, NULL);
	return images;
}

void images_free(struct images *images)
{
	if (!images)
		return;
	for (size_t i = 0; i < images->table.count; i++)
		free(((struct image *)images->table.at)[i].name);
	free(images->table.at);
	free(images);
}

const char *images_add(struct images *images, uint64_t id, const char *name)
{
	struct image *image;

	pthread_mutex_lock(&images->lock);
	image = sorted_get(&images->table, (int64_t)id, sizeof(*image));
	if (!image->name) {
		image->name = xstrdup(name);
		images->new_bytes += sizeof(*image) + MALLOC_OVERHEAD_BYTES + strlen(name);
	}
	image->used = true;
	name = image->name;
	pthread_mutex_unlock(&images->lock);
	return name;
}

const char *images_use(struct images *images, uint64_t id)
{
	const char *name = NULL;
	struct image *image;

	pthread_mutex_lock(&images->lock);
	image = sorted_find(&images->table, (int64_t)id, sizeof(*image));
	if (image) {
		image->used = true;
		name = image->name;
	}
	pthread_mutex_unlock(&images->lock);
	return name;
}

static void drop_unused(struct sorted *table)
{
	struct image *at = table->at;
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (at[i].used)
			at[kept++] = (struct image){ at[i].id, at[i].name, false };
		else
			free(at[i].name);
	}
	table->count = kept;
}

void images_sweep(struct images *images)
{
	int64_t now_ns = boot_ns();

	pthread_mutex_lock(&images->lock);
	if (now_ns - images->swept_ns >= SWEEP_EVERY_NS) {
		drop_unused(&images->table);
		images->swept_ns = now_ns;
	}
	images->new_bytes = 0;
	pthread_mutex_unlock(&images->lock);
}

size_t images_new_bytes(struct images *images)
{
	size_t bytes;

	pthread_mutex_lock(&images->lock);
	bytes = images->new_bytes;
	pthread_mutex_unlock(&images->lock);
	return bytes;
}
