/* SPDX-License-Identifier: MIT */
/* Debug sections that are compressed with zstd, which libelf reads only since 0.189. */
#pragma once

#include <gelf.h>

#include "base/base.h"

/* All zeroes is empty. */
struct expanded {
	void **sections;
	size_t count;
};

/* Expands those sections of an ELF that is mapped privately. Returns whether there were any. */
bool zstd_expand(struct expanded *expanded, Elf *elf);

/* Once nothing reads the ELF any more. */
void expanded_free(struct expanded *expanded);
