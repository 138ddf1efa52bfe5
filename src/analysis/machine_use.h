/* SPDX-License-Identifier: MIT */
/* Follows the machine from row to row, as the process table does each process. */
#pragma once

#include "model/machine_measures.h"
#include "model/source.h"

struct machine_use {
	int64_t total[MACHINE_MEASURES]; /* a counter's growth; a gauge's peak */
	int64_t rows;

	/* The latest row */
	int64_t time_us;
	int64_t elapsed_us; /* since the one before; UNKNOWN unless this sample has both */
	int64_t cpus;
	int64_t now[MACHINE_MEASURES]; /* a counter's growth in that time; a gauge's level */
	int64_t reached[MACHINE_MEASURES];
};

void machine_use_init(struct machine_use *use);
void machine_use_begin_sample(struct machine_use *use, const struct sample *sample);

/* Takes machine rows. */
void machine_use_add(struct machine_use *use, const struct row *row);

/*
 * The latest row as it is drawn: a gauge's kB, a count for each second, the CPUs' times in percent
 * of one CPU, and pressure in percent of the time. Negative if it is not known.
 */
double machine_use_level(const struct machine_use *use, enum machine_measure_id id);
