/* SPDX-License-Identifier: MIT */
/* What probes would do to a process on this machine. It is tried out, and on this program itself.
 */
#pragma once

#include "collect/backend.h"
#include "collect/leaks/target.h"
#include "collect/leaks/uprobes.h"

/* Fails if a probe on a function's return could kill the process. */
int safety_check_returns(const struct target *target, struct refusal *refusal);

/* Sets uprobes->costs. None may be attached. */
int safety_measure_traps(struct uprobes *uprobes);
