/* SPDX-License-Identifier: MIT */
/* --redact: takes out of each row what may not go into a public bug report. */
#pragma once

#include "model/source.h"

/*
 * From now on the source's rows have no arguments, last words, folders or host. A folder is given a
 * number instead, so that what was apart stays apart. `host` stands for the host's name; or NULL.
 */
void source_redact(struct source *source, const char *host);
