/* SPDX-License-Identifier: MIT */
/* Who started whom. */
#pragma once

#include "analysis/process_list.h"

/*
 * Puts each process after its parent and sets its depth; siblings keep their order. Frees those
 * that are neither chosen nor an ancestor of one that is. Returns how many are left.
 */
size_t process_tree_arrange(struct listed_process **processes, size_t count);
