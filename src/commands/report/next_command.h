/* SPDX-License-Identifier: MIT */
/* The command that tells more of a finding. */
#pragma once

#include "commands/report/report.h"

/* Quoted for a shell, and for the caller to free; NULL if there is none. */
char *next_command(const struct report *report, const struct finding *finding);
