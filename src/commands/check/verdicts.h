/* SPDX-License-Identifier: MIT */
/* `gossip-bpf check`, in the formats that CI systems read. */
#pragma once

#include <stdio.h>

#include "commands/check/rules.h"

typedef void verdicts_fn(const struct report *report, const struct verdict *verdicts, size_t count,
			 FILE *out);

verdicts_fn verdicts_ktap, verdicts_junit, verdicts_json, verdicts_lava;
