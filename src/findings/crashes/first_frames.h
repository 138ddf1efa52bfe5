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
 * They begin after abort() and whatever leads up to it, and end at main(). Of the C library's
 * frames, only the function that the program called is among them.
 */
struct first_frames first_frames(const struct stack *stack);

/* Or in the C++ library, or the dynamic loader. */
bool frame_is_in_libc(const struct frame *frame);
