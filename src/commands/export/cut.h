/* SPDX-License-Identifier: MIT */
/* `export --format recording`: a source's time range, and one filter's processes, as a recording.
 */
#pragma once

#include "model/filter.h"
#include "model/source.h"

/* The result is whole only if that part of the source is. With `secrets` it gets mode 600. */
int cut_write(struct source *source, const struct filter *filter, const char *path, bool secrets);
