/* SPDX-License-Identifier: MIT */
/* `gossip-bpf mem`. */
#pragma once

#include <stdio.h>

#include "commands/mem/totals.h"
#include "model/filter.h"

void mem_print(const struct mem *mem, const struct filter *filter, FILE *out);
void mem_json(const struct mem *mem, const struct filter *filter, FILE *out);
