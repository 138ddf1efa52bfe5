// SPDX-License-Identifier: MIT
#include "collect/naming/images.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/sorted.h"

/*
 * A process that is missing from a listing may be on its way out, with its exit still to come. So
 * an image is kept until it has gone unused from one sweep to the next, and sweeps are this far
 * apart.
 */
#define SWEEP_EVERY_NS NS_PER_S
#define MALLOC_OVERHEAD_BYTES 24
#define ARGS_IDS 10000

struct image {
	int64_t id;
	char *name; /* and after its NUL, the folder */
	int64_t args_id;
	bool used;
};

struct images {
	pthread_mutex_t lock;
	struct sorted table;
	size_t new_bytes;
	int64_t swept_ns;
	uint64_t salt;
};

struct images *images_new(void)
{
	struct images *images = xcalloc(1, sizeof(*images));

	pthread_mutex_init(&images->lock, NULL);
	images->salt = (uint64_t)arc4random() << 32 | arc4random();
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

/* Arguments can hold secrets. The salt is never stored, so a guess cannot be checked. */
static int64_t id_of_args(const struct images *images, struct arg_list args)
{
	uint64_t hash = images->salt;

	for (const char *at = args.at; at < args.end; at++)
		hash = hash_mix(hash, (unsigned char)*at);
	return args.at < args.end ? (int64_t)((hash >> 16) % ARGS_IDS) : UNKNOWN;
}

static struct image_cells use(struct image *image)
{
	const char *folder = strchr(image->name, '\0') + 1;

	image->used = true;
	return (struct image_cells){ image->name, *folder ? folder : NULL, image->args_id };
}

struct image_cells images_add(struct images *images, uint64_t id,
			      const struct program_name *program, struct arg_list args)
{
	size_t bytes = strlen(program->name) + 1 + strlen(program->folder) + 1;
	struct image_cells cells;
	struct image *image;

	pthread_mutex_lock(&images->lock);
	image = sorted_get(&images->table, (int64_t)id, sizeof(*image));
	if (!image->name) {
		image->name = xcalloc(1, bytes);
		stpcpy(stpcpy(image->name, program->name) + 1, program->folder);
		image->args_id = id_of_args(images, args);
		images->new_bytes += sizeof(*image) + MALLOC_OVERHEAD_BYTES + bytes;
	}
	cells = use(image);
	pthread_mutex_unlock(&images->lock);
	return cells;
}

struct image_cells images_use(struct images *images, uint64_t id)
{
	struct image_cells cells = { .args_id = UNKNOWN };
	struct image *image;

	if (!id)
		return cells;
	pthread_mutex_lock(&images->lock);
	image = sorted_find(&images->table, (int64_t)id, sizeof(*image));
	if (image)
		cells = use(image);
	pthread_mutex_unlock(&images->lock);
	return cells;
}

void images_keep(struct images *images, const uint64_t *ids, size_t count)
{
	pthread_mutex_lock(&images->lock);
	for (size_t i = 0; i < count; i++) {
		struct image *image =
			ids[i] ? sorted_find(&images->table, (int64_t)ids[i], sizeof(*image))
			       : NULL;

		if (image)
			image->used = true;
	}
	pthread_mutex_unlock(&images->lock);
}

static void drop_unused(struct sorted *table)
{
	struct image *at = table->at;
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (at[i].used)
			at[kept++] = (struct image){ at[i].id, at[i].name, at[i].args_id, false };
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
