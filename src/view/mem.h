/* SPDX-License-Identifier: MIT */
/* `gossip-bpf mem`. */
#pragma once

#include <stdio.h>

#include "analysis/census.h"

void mem_print(const struct census *census, FILE *out);
void mem_json(const struct census *census, FILE *out);
