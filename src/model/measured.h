/* SPDX-License-Identifier: MIT */
/* What a run records: a set of the bits in measured.def, which a file keeps as Measured. */
#pragma once

#include "base/base.h"

#define MEASURED_BYTES 512 /* of the cell */

enum {
#define MEASURED(name, ...) name##_BIT,
#include "model/measured.def"
	MEASURED_BITS
};

_Static_assert(MEASURED_BITS < 64, "a row keeps the set in a number that is not negative");

#define MEASURED(name, ...) static const uint64_t name = BIT(name##_BIT);
#include "model/measured.def"

#define ONLY_FILTERED (ONLY_PIDS | ONLY_COMM | ONLY_USER | ONLY_CGROUP | ONLY_SERVICE)

/* Writes the words of the Measured cell, without a NUL. Returns the end. */
char *measured_write(char *out, uint64_t measured);

/* Ignores words that this release does not know. */
uint64_t measured_parse(const char *text);
