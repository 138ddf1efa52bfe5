/* SPDX-License-Identifier: MIT */
/* A source in the Trace Event format, written as its rows come. */
#pragma once

#include <stdio.h>

#include "model/filter.h"
#include "model/source.h"

/* Warns of what the trace lacks. Even if the source fails midway, the JSON is whole. */
int trace_write(struct source *source, const struct filter *filter, FILE *out);
