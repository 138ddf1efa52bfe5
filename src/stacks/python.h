/* SPDX-License-Identifier: MIT */
/* The Python frames of a stack_record, as text. Every byte of them is the process's to choose. */
#pragma once

#include "stacks/raw_stack.h"

/* A Stack cell of only those frames, which the caller frees; or NULL if there are none. */
char *python_frames(const struct stack_record *stack);

/* The source line of a bytecode offset, by the line table of Python 3.`minor`; or 0. */
int64_t python_line(int minor, const struct python_frame *frame, const unsigned char *table);
