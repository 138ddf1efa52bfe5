/* SPDX-License-Identifier: MIT */
/* Putting a runtime's own frames in the place of the native frames that ran them. */
#pragma once

#include "model/stack.h"

/*
 * Both are Stack cells, and so is the result, which the caller frees. It has the native frames that
 * the runtime's code had called, then the runtime's, and then the native ones that started it.
 * Native frames between two of the runtime's are left out.
 */
char *stack_splice(const char *native, const char *runtime);
