/* SPDX-License-Identifier: MIT */
/* Loading and attaching the BPF programs, or finding out why that cannot be done. */
#pragma once

#include "collect/backend.h"
#include "record.h"

#include <recorder.skel.h>

/* On success every process to be watched is in the kernel's table. */
int bpf_load(struct recorder_bpf **skeleton, const struct backend_config *config,
	     struct refusal *refusal);

/* Returns even if the kernel cannot detach the programs. Takes NULL too. */
void bpf_unload(struct recorder_bpf *skeleton);

/* How often the kernel has skipped the program, since it was running on that CPU already. */
int64_t bpf_skipped_runs(const struct bpf_program *program);

/* Runs a program in this thread. Returns its result or a negative errno. */
int bpf_call(const struct bpf_program *program, const __u64 *args, size_t count);
int bpf_call_fd(int program_fd, const __u64 *args, size_t count);

/* The kernel memory of the maps, worked out from their sizes. */
int64_t bpf_map_bytes(const struct recorder_bpf *skeleton);

struct buffer;
/* Fills `records` with one process_record, and its texts, for each live process. */
int bpf_list(const struct recorder_bpf *skeleton, struct buffer *records);
