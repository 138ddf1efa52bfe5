/* SPDX-License-Identifier: MIT */
/*
 * Past code without unwind tables, such as musl's. The way back into the program is found by
 * searching the stack, so each word that is taken for a return address is checked against the code.
 */
#pragma once

#include "stacks/helper/modules.h"

/* Whether the address is in a file whose unwind tables do not cover it. Go, and the part of Node
 * that it maps again, have frame pointers instead. */
bool lacks_unwind_table(const struct module *module, uint64_t address);

enum call {
	CALL_NONE,     /* the word is no return address */
	CALL_WITHIN,   /* of a call that unwind tables lead back from, or of an indirect one */
	CALL_OUTWARDS, /* of a call from code with unwind tables into a library, or into code
			  without */
};

/* Which call would return to `address`. Only on x86-64; elsewhere always CALL_NONE. */
enum call call_returning_to(struct modules *modules, uint64_t address);
