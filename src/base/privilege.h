/* SPDX-License-Identifier: MIT */
/* Capabilities, as masks of CAPABILITY(CAP_...) bits. */
#pragma once

#include <linux/capability.h>

#include "base/private.h"

#define CAPABILITY(number) (UINT64_C(1) << (number))
/* What root needs to go on opening the files that it names, and to hand new ones to sudo's user. */
#define FILE_CAPABILITIES                                                                          \
	(CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH) | CAPABILITY(CAP_FOWNER) | \
	 (known(sudo_uid()) ? CAPABILITY(CAP_CHOWN) : 0))

uint64_t privilege_held(void);

/* Drops every capability but `wanted` for good, in this thread and in those it starts later. */
int privilege_keep(uint64_t wanted);
