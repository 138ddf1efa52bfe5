/* SPDX-License-Identifier: MIT */
/* Loading and attaching the BPF programs, or finding out why that cannot be done. */
#pragma once

#include "collect/backend.h"
#include "collect/bpf/hooks.h"

/* On success every process to be watched is in the kernel's table. Close `hooks` either way. */
int bpf_load(struct bpf_hooks *hooks, const struct backend_config *config, struct refusal *refusal);
