/* SPDX-License-Identifier: MIT */
/* The numbers of a machine row. JSON, the trace and the metrics loop over this table. */
#pragma once

#include "model/measures.h"

enum machine_measure_id {
	MACHINE_BUSY,
	MACHINE_IOWAIT,
	MACHINE_STEAL,
	MACHINE_FORKS,
	MACHINE_MEM_TOTAL,
	MACHINE_MEM_USED,
	MACHINE_SWAP_USED,
	MACHINE_SLAB,
	MACHINE_PRESSURE_CPU,
	MACHINE_PRESSURE_MEMORY,
	MACHINE_PRESSURE_IO,
	MACHINE_MEASURES,
};

#define for_each_machine_measure(id) \
	for (enum machine_measure_id id = 0; (id) < MACHINE_MEASURES; (id)++)

/* Each has a kind, a unit, a column, a key, a title, a metric and its help. */
extern const struct measure machine_measures[MACHINE_MEASURES];

int64_t machine_measure_value(enum machine_measure_id id, const struct row *row);
