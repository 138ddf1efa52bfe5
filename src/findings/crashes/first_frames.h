/* SPDX-License-Identifier: MIT */
/* The few frames of a stack that say where the program was. */
#pragma once

#include "model/stack.h"

#define FIRST_FRAMES 4
#define CALLED_FRAMES 2 /* more, where Python or Java frames follow */

struct first_frames {
	const struct frame *at[CALLED_FRAMES + FIRST_FRAMES];
	size_t count;
	const struct frame *own;      /* the first that is the program's own native code; or NULL */
	const struct frame *scripted; /* the first that is Python or Java; or NULL */
	bool is_recursion; /* these functions called each other until the stack was full */
	bool cut;	   /* the stack ends after them, and should not */
};

/*
 * The frames begin below abort() and its helpers, such as __assert_fail(), and end at main(). Of
 * the runtime's frames, only the function that the program called is kept. A function that calls
 * itself comes once. After an `overflow` they are the recursion, wherever in it the fault came.
 */
struct first_frames first_frames(const struct stack *stack, bool overflow);

/* libc, an interpreter, a JVM, or the standard library of C++, Rust or Go. */
bool frame_is_in_runtime(const struct frame *frame);
