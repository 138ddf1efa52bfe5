/* SPDX-License-Identifier: MIT */
/* A recording, in one file or in rotated parts, as a source. */
#pragma once

#include "model/source.h"

/*
 * The parts may be named in any order; "-" is standard input. Every row gets its `time_us`, and
 * every process row its `sample`, even from a 26-column CSV.
 */
int replay_open(struct source **source, char *const *paths, size_t count);
