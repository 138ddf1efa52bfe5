/* SPDX-License-Identifier: MIT */
/*
 * What the kernel tells anyone of its own errors, without its log. Each is UNKNOWN if it does not.
 */
#pragma once

#include "procfs/kmsg.h"

int64_t kernel_taint(void);

/* Since boot */
int64_t kernel_count(enum report_count count);
int64_t kernel_oom_kills(void);
