/* SPDX-License-Identifier: MIT */
/* Sorts files by the host that wrote them. Each host's files are one recording. */
#pragma once

#include "model/source.h"

struct host_files {
	char name[HOST_BYTES]; /* empty for files that name no host */
	const char **paths;    /* the texts are borrowed */
	size_t count;
};

struct hosts {
	struct host_files *at; /* by name; at least one */
	size_t count;
};

/*
 * A file that names no host, as one of an earlier format or a pipe, goes with the parts that it was
 * rotated with, or else with the only host that there is. Free the result even after an error.
 */
int hosts_find(struct hosts *hosts, char *const *paths, size_t count);
void hosts_free(struct hosts *hosts);
