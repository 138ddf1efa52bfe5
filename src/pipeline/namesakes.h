/* SPDX-License-Identifier: MIT */
/* Programs that have one name and different folders, and how much of each folder tells it apart. */
#pragma once

#include "model/row.h"

/* All zeroes is empty. */
struct namesakes {
	struct shared_name *names;
	size_t folders;
};

/* `folder` may be NULL. Past 16,384 programs, further ones are not remembered. */
void namesakes_add(struct namesakes *namesakes, const char *name, const char *folder);
void namesakes_clear(struct namesakes *namesakes);

/* The end of `folder` that no namesake has, such as "orders"; NULL if the name is enough. */
const char *namesakes_telling_folder(const struct namesakes *namesakes, const char *name,
				     const char *folder);
