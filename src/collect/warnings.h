/* SPDX-License-Identifier: MIT */
/* Settings of the machine that would make rows vanish in silence. */
#pragma once

#include "model/filter.h"

/* `measured` is what the run will record. */
void warn_of_hidden_processes(const struct filter *filter, uint64_t measured);
