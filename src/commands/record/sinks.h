/* SPDX-License-Identifier: MIT */
/* Everywhere that the recorder's samples go. */
#pragma once

#include "commands/record/leak_tracing.h"
#include "commands/record/metrics_file.h"
#include "commands/record/recorder.h"

struct sinks {
	struct live *live;
	struct feed feed;
	struct output *output;
	bool has_full_recording; /* set by sinks_close(): one was written to the end */
	struct summary summary;
	struct leak_tracing leak_tracing;
	struct metrics metrics;
	struct metrics_file metrics_file; /* if it has a path */
	struct snapshots *snapshots;	  /* or NULL */
};

/* An earlier recording stays untouched until output_begin(). */
int sinks_open(struct sinks *sinks, struct live *live, const struct recorder_config *config);

/* Call once a sample is in the file: updates the metrics file, and takes the snapshots due. */
void sinks_publish(struct sinks *sinks);

/* Between samples: begins a new part of a file if `rotated`, or if it is full, gone or emptied. */
int sinks_check_output(struct sinks *sinks, bool rotated);

/* Measures the recorder's own CPU time and memory, for the summary and the metrics. */
void sinks_measure_cost(struct sinks *sinks);

/* Closes the files. What the summary needs stays until sinks_free(). */
int sinks_close(struct sinks *sinks);
void sinks_free(struct sinks *sinks);
