/* SPDX-License-Identifier: MIT */
/* Loading and attaching the BPF programs, or finding out why that cannot be done. */
#pragma once

#include "collect/backend.h"
#include "collect/bpf/hooks.h"
#include "stacks/files.h"

/* On success every process to be watched is in the kernel's table. Close `hooks` either way. */
int bpf_load(struct bpf_hooks *hooks, const struct backend_config *config, struct refusal *refusal);

/* The rest is for other BPF programs too. */

/* Whether libbpf prints its messages, and the verifier's. */
void bpf_set_debug(bool debug);

/* The first step of a load. Fails too if this thread may not load programs. */
int bpf_read_kernel_types(struct btf **btf, struct refusal *refusal);

/* Finds the likeliest reason why loading failed with `err`, and returns `err`. */
int bpf_explain_failure(struct refusal *refusal, int err);

/* For a descriptor of the is_mapped_file program. */
struct file_access bpf_file_access(int program);
