/* SPDX-License-Identifier: MIT */
/* Programs that run what their arguments name: interpreters, shells and launchers. */
#pragma once

#include "base/base.h"

/* NUL-terminated words, one after another. The last may have been cut. */
struct arg_list {
	const char *at;
	const char *end;
};

/* NULL at the end, and for a word that was cut. */
const char *arg_list_next(struct arg_list *args);

/*
 * If `name` is an interpreter's and `args` are as it was given them, returns the word that names
 * its script, module, jar or main class, and leaves `args` at that word. Otherwise NULL.
 *
 * Any other argument may be a secret, so this never guesses. It gives NULL after an option that it
 * does not know, and those that bring code of their own (-c, -e, -s) are unknown on purpose.
 */
const char *interpreter_script(const char *name, struct arg_list *args);

/* Whether that word is a program of its own, which may be an interpreter in turn. */
bool interpreter_is_launcher(const char *name);
