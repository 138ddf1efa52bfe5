/* SPDX-License-Identifier: MIT */
/*
 * The program name of each image that is in use. An image is what one exec has loaded; a back end
 * numbers them, and a forked child has its parent's. Any thread may add one.
 */
#pragma once

#include "base/base.h"

struct images;

struct images *images_new(void);
void images_free(struct images *images);

/* Returns the name that is kept, which is the first one given. It lasts until images_sweep(). */
const char *images_add(struct images *images, uint64_t image, const char *name);

/* Marks the image as in use, and returns its name; NULL if it is unknown. */
const char *images_use(struct images *images, uint64_t image);

/* After each sample: forgets the images that are no longer in use. */
void images_sweep(struct images *images);

/* The memory taken by the images added since the last sweep. */
size_t images_new_bytes(struct images *images);
