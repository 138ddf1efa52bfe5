/* SPDX-License-Identifier: MIT */
/* A stripped Go program still has its runtime's table of functions and lines, and frame pointers.
 */
#pragma once

#include <gelf.h>

#include "model/stack.h"

bool is_go_program(Elf *elf);

/* Fills in the function, source and line at the frame's address, as far as the table has them. */
void go_name_frame(Elf *elf, struct frame *frame);
