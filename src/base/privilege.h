/* SPDX-License-Identifier: MIT */
/* Capabilities, as masks of CAPABILITY(CAP_...) bits. */
#pragma once

#include <linux/capability.h>

#include "base/base.h"

#define CAPABILITY(number) (UINT64_C(1) << (number))
/* What root needs to go on opening the files that it names. */
#define FILE_CAPABILITIES \
	(CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH) | CAPABILITY(CAP_FOWNER))

uint64_t privilege_held(void);

/* Gives up all others for good, in this thread and in those that it starts later. */
int privilege_keep(uint64_t wanted);
