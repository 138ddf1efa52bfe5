/* SPDX-License-Identifier: MIT */
/* The readers of resources: each gives the rows of one kind, at every sample. Cgroups
 * follow from the processes, so the collector reads those. */
#pragma once

#include "model/row.h"
#include "procfs/stat.h"

/* What a reader is given for one sample. */
struct resource_sample {
	struct row blank; /* has the kind and the sample's cells; copy it for each row */
	const struct machine_stat *stat; /* the sample's own reading of /proc/stat */
	row_fn *take;
	void *context;
};

struct resource_reader {
	enum row_kind kind;
	void *(*open)(void); /* returns the state for read and close */
	int (*read)(void *state, const struct resource_sample *sample);
	void (*close)(void *state);
};

struct resource_readers;

struct resource_readers *resource_readers_open(void);

/* `readers` may be NULL. */
void resource_readers_close(struct resource_readers *readers);

/* Gives the rows of all resources, the machine's first. */
int resource_readers_read(struct resource_readers *readers, struct resource_sample *sample);
