/* SPDX-License-Identifier: MIT */
/* The page's tables of cgroups, disks, file systems and interfaces. */
#pragma once

#include <stdio.h>

#include "pipeline/resources.h"

void resources_html(const struct resources *resources, FILE *out);
