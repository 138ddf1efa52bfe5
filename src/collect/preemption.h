/* SPDX-License-Identifier: MIT */
/* The kernel skips a BPF program only if a task can be preempted inside it. */
#pragma once

#include <stdbool.h>

/* True unless the kernel was built, booted or set not to preempt its own code. */
bool kernel_can_preempt(void);
