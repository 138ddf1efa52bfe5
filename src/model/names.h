/* SPDX-License-Identifier: MIT */
/* Classifies programs by name, where the rows hold no better evidence. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Each function accepts NULL, and looks only at the last part of a path. */

/* Compilers, build tools and archivers, which grow until their job is done. */
bool name_is_batch_tool(const char *name);

/* Commands whose non-zero exit code is an answer, like grep, or a compiler's to configure. */
bool name_is_query(const char *name);

/* Whether a Program_Folder, which may be NULL, is one in which packages are installed. */
bool folder_is_installed(const char *folder);

/* Shells and launchers, which pass on their child's exit status. */
bool name_is_wrapper(const char *name);

/* Interpreters, whose scripts may pass on a child's exit status. */
bool name_is_interpreter(const char *name);

/* Runtimes that let their heap fill before they collect garbage. */
bool name_is_slow_to_collect(const char *name);

/* Programs whose children are services, and never tests. */
bool name_is_service_manager(const char *name);

bool name_is_test(const char *name);
bool name_is_timeout(const char *name);

/* Appends the folder, which may be NULL, less any name in it that was made up for one run. */
void folder_add_family(struct buffer *out, const char *folder);
