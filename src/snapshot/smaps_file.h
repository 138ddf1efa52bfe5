/* SPDX-License-Identifier: MIT */
#pragma once

#include "procfs/smaps.h"

/* `source` is a PID, a saved smaps file ("-" and gzip too), or a snapshot's folder. */
int smaps_load(struct smaps *smaps, const char *source);
