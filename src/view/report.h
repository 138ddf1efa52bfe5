/* SPDX-License-Identifier: MIT */
/* `gossip-bpf report`, in its three forms. `top` limits each list, or is UNKNOWN for the default.
 */
#pragma once

#include <stdio.h>

#include "analysis/digest.h"

void report_text(const struct digest *digest, int64_t top, FILE *out);
void report_json(const struct digest *digest, int64_t top, FILE *out);
void report_html(const struct digest *digest, const char *title, int64_t top, FILE *out);
