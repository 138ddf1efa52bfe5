/* SPDX-License-Identifier: MIT */
/* From registers and a stack's bytes to frames, by the DWARF call frame information. */
#pragma once

#include "stacks/helper/modules.h"
#include "stacks/protocol.h"

void unwind(struct modules *modules, struct answer *answer);
