/* SPDX-License-Identifier: MIT */
/* Programs that behave as a faulty service would, and are meant to. Only the name tells. */
#pragma once

#include <stdbool.h>

/* Compilers, linkers and build tools: they fail for a configure script, and grow until done. */
bool name_is_build_tool(const char *comm);

/* Commands whose non-zero exit code is an answer, like grep. Includes the build tools. */
bool name_is_query(const char *comm);

/* Shells and launchers, which end as their child did. */
bool name_is_wrapper(const char *comm);
