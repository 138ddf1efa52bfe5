/* SPDX-License-Identifier: MIT */
/*
 * Where a probe goes. The kernel emulates a few instructions under a probe, and single-steps the
 * others, which can cost ten times as much.
 */
#pragma once

#include "base/base.h"

#define CODE_BYTES 64

struct instruction {
	size_t offset; /* in the code given */
	bool is_emulated;
	bool is_unsafe; /* some kernels take it for another instruction, and emulate that */
};

/* The first instruction of x86-64 code. */
struct instruction instruction_first(const uint8_t code[CODE_BYTES]);

/*
 * At the start of an x86-64 function: the first instruction that is emulated, if only instructions
 * that are known to change no argument and no stack pointer come before it. Otherwise the first.
 * With `only_frees`, no argument matters but the first.
 */
struct instruction instruction_for_entry(const uint8_t code[CODE_BYTES], bool only_frees);
