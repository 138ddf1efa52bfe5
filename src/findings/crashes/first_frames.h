/* SPDX-License-Identifier: MIT */
/* The few frames of a stack that say where the program was. */
#pragma once

#include "model/stack.h"

#define FIRST_FRAMES 4

struct first_frames {
	const struct frame *at[FIRST_FRAMES];
	size_t count;
};

/*
 * The frames begin below abort() and its helpers, such as __assert_fail(), and end at main(). Of
 * the C library's frames, only the function that the program called is kept.
 */
struct first_frames first_frames(const struct stack *stack);

/* The C++ library, libgcc, the dynamic loader and the vDSO count as libc. */
bool frame_is_in_libc(const struct frame *frame);
