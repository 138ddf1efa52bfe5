/* SPDX-License-Identifier: MIT */
/* `gossip-bpf maps`. `top` limits each list, or is UNKNOWN. */
#pragma once

#include <stdio.h>

#include "commands/maps/region_diff.h"

/* Totals, then the private mappings and the shared ones. */
void maps_print_overview(const struct regions *mappings, int64_t top, FILE *out);
/* One list, with a count and a sum. */
void maps_print_list(const struct regions *regions, enum grouping grouping, int64_t top, FILE *out);
void maps_print_perms(const struct regions *groups, FILE *out);
void maps_print_diff(const struct changes *changes, int64_t top, FILE *out);

void maps_json(const struct regions *regions, enum grouping grouping, int64_t top, FILE *out);
void maps_json_diff(const struct changes *changes, int64_t top, FILE *out);
