/* SPDX-License-Identifier: MIT */
/*
 * The program of each image that is in use. An image is what one exec has loaded; a back end
 * numbers them, and a forked child has its parent's. Any thread may add one.
 */
#pragma once

#include "collect/naming/program_name.h"

/* The texts last until images_sweep(). */
struct image_cells {
	const char *program; /* NULL if the image is not known */
	const char *folder;  /* or NULL */
	int64_t args_id;     /* or UNKNOWN */
};

struct images;

struct images *images_new(void);
void images_free(struct images *images);

/* Returns what is kept, which is the first that was given. `args` may be empty. */
struct image_cells images_add(struct images *images, uint64_t image,
			      const struct program_name *program, struct arg_list args);

/* Also marks the image as in use. */
struct image_cells images_use(struct images *images, uint64_t image);
/* Only marks them. An ID may be 0. */
void images_keep(struct images *images, const uint64_t *ids, size_t count);

/* After each sample: forgets the images that are no longer in use. */
void images_sweep(struct images *images);

/* The memory taken by the images added since the last sweep. */
size_t images_new_bytes(struct images *images);
