/* SPDX-License-Identifier: MIT */
/* From registers and a stack's bytes to frames, by the tables that exceptions use. */
#pragma once

#include "stacks/helper/modules.h"
#include "stacks/protocol.h"

void unwind(struct modules *modules, struct answer *answer);
