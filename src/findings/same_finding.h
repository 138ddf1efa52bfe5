/* SPDX-License-Identifier: MIT */
/* Whether two recordings, perhaps of different builds or hosts, show the same thing. */
#pragma once

#include "findings/findings.h"

/* What only one of the two tells does not count. */
bool is_same_finding(const struct finding *old, const struct finding *new);

/* Whether `findings` has the same, listed or not. */
bool findings_include(const struct findings *findings, const struct finding *finding);
