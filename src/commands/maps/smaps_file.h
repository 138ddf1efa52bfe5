/* SPDX-License-Identifier: MIT */
#pragma once

#include "procfs/smaps.h"

/*
 * `source` is a PID, a saved smaps file ("-" and gzip too), or a snapshot's folder. Unless it
 * `may_walk` a process's page tables, that process's mappings have only their sizes.
 */
int smaps_load(struct smaps *smaps, const char *source, bool may_walk);
