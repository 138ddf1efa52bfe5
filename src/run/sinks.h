/* SPDX-License-Identifier: MIT */
/* Everywhere that the recorder's rows go. */
#pragma once

#include "run/recording.h"
#include "view/metrics.h"
#include "view/summary.h"

struct sinks {
	struct output *output;
	struct snapshots *snapshots; /* or NULL */
	struct summary summary;
	const char *metrics_path; /* or NULL */
	struct meter meter;
	bool metrics_failing;
	struct tree tree; /* used if its ledger is set */
};

/* The output file comes last, so that it is untouched if anything else cannot start. */
int sinks_open(struct sinks *sinks, const struct recording_config *config);

void sinks_begin_sample(struct sinks *sinks);
row_fn sinks_add; /* its context is the sinks */
int sinks_end_sample(struct sinks *sinks, struct collector *collector);

/* The recorder's own figures, for the summary and the metrics. */
void sinks_measure_cost(struct sinks *sinks, const struct collector *collector);

/* Closes the files. What the summary needs stays until sinks_free(). */
int sinks_close(struct sinks *sinks);
void sinks_free(struct sinks *sinks);
