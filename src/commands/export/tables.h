/* SPDX-License-Identifier: MIT */
/* `export --format tables`: a CSV for each kind of row, and the SQL that loads them. */
#pragma once

#include "commands/reading.h"

/* Makes the folder if need be. The recording may be of several hosts. */
int tables_write(const struct recording *recording, const struct filter *filter,
		 const char *folder);
