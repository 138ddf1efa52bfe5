/* SPDX-License-Identifier: MIT */
/* The Java frames in a JVM's hs_err file. The rest of it, with the environment, is never taken. */
#pragma once

#include "base/base.h"

/* A Stack cell, which the caller frees. It is empty unless `report` is of that PID. */
char *java_frames(char *report, int64_t pid);
