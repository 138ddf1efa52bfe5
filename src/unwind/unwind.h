/* SPDX-License-Identifier: MIT */
/* From registers and a stack's bytes to frames, by the tables that exceptions use. */
#pragma once

#include "symbols/protocol.h"
#include "unwind/modules.h"

void unwind(struct modules *modules, struct answer *answer);
