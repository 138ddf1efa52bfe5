/* SPDX-License-Identifier: MIT */
/* A recording in the Trace Event format, written as the rows come. */
#pragma once

#include <stdio.h>

#include "model/row.h"

struct trace;

struct trace *trace_begin(FILE *out);
row_fn trace_add; /* its context is the trace */

/* Writes the processes that were still running, closes the JSON, and frees the trace. */
void trace_end(struct trace *trace);
