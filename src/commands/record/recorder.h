/* SPDX-License-Identifier: MIT */
/* One run of the recorder, from the first sample to the summary. */
#pragma once

#include "base/users.h"
#include "collect/live.h"
#include "commands/record/snapshots.h"
#include "csv/write/output.h"

struct recorder_config {
	struct live_config live;
	struct output_config output;
	struct snapshot_config snapshots;
	const char *metrics_path; /* or NULL */
	int64_t ready_fd;	  /* or UNKNOWN */
	bool quiet;

	char **command; /* or NULL */
	bool all;
	const struct user *run_as;
	int64_t timeout_ns; /* or 0 */
};

struct recorder_result {
	int err;
	bool lost_exits;
	int command_status; /* 0 unless a command has run */
};

struct recorder_result recorder_run(const struct recorder_config *config);
