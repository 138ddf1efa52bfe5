/* SPDX-License-Identifier: MIT */
#pragma once

#include "procfs/smaps.h"

/*
 * `source` is a PID, a saved smaps file ("-" and gzip too), or a snapshot's folder. Without
 * `may_walk`, a PID's `maps` is read instead, which walks no page tables and has only sizes.
 */
int smaps_load(struct smaps *smaps, const char *source, bool may_walk);
