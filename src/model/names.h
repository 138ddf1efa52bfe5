/* SPDX-License-Identifier: MIT */
/* What only a name can tell. Each list is used where no evidence in the rows would do. */
#pragma once

#include <stdbool.h>

/* All take NULL, and a path counts by its last part. */

/* Compilers, build tools and archivers, which grow until their job is done. */
bool name_is_batch_tool(const char *name);

/* Commands whose non-zero exit code is an answer, like grep, or a compiler's to configure. */
bool name_is_query(const char *name);

/* Shells and launchers, which end as their child did. */
bool name_is_wrapper(const char *name);

/* Interpreters, whose scripts may do the same. */
bool name_is_interpreter(const char *name);

/* Runtimes that let their heap fill before they collect garbage. */
bool name_is_slow_to_collect(const char *name);

/* Programs whose children are services, and never tests. */
bool name_is_service_manager(const char *name);

bool name_is_test(const char *name);
bool name_is_timeout(const char *name);
