/* SPDX-License-Identifier: MIT */
/* Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "analysis/metrics.h"

void metrics_print(const struct metrics *metrics, FILE *out);
