/* SPDX-License-Identifier: MIT */
/* What the commands that read recordings share. */
#pragma once

#include <stdio.h>

#include "analysis/digest.h"

/* A recording may come from anywhere, so root parses it with no power but that to open files. */
int reading_drop_privilege(void);

int reading_digest(struct digest **digest, char *const *paths, size_t count,
		   const struct digest_config *config);

/* "-" is standard output. Refuses to write over one of the inputs. */
int reading_open_result(FILE **out, const char *path, char *const *inputs, size_t count);
int reading_close_result(FILE *out, const char *path);
