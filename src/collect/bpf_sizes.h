/* SPDX-License-Identifier: MIT */
/* The maps are allocated up front, so they are sized to the machine's memory and to the run. */
#pragma once

#include "collect/backend.h"
#include "collect/bpf_hooks.h"

/* After the settings are filled in, and before the load. Sets those that are sizes. */
void bpf_size_maps(struct recorder_bpf *skeleton, const struct backend_config *config);
