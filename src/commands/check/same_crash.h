/* SPDX-License-Identifier: MIT */
/* Whether a crash is the bug that an earlier recording, perhaps of another build, shows too. */
#pragma once

#include "findings/findings.h"

/* Both are FINDING_CRASH, or both FINDING_OOM. What only one of them tells does not count. */
bool is_same_crash(const struct finding *old, const struct finding *new);
