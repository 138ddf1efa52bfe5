/* SPDX-License-Identifier: MIT */
/* All that a wrapped command has started, whatever is recorded of it, in order to end it. */
#pragma once

#include "model/filter.h"

struct process_tree {
	pid_t own_pid;		   /* all of these as /proc numbers them */
	struct pid_list strangers; /* children that this process had before the command */
};

/* Before the command runs. From here on its orphans come to this process, and not to init. */
int process_tree_init(struct process_tree *tree, pid_t command);

/* Returns how many it has reached, zombies aside. Signal 0 only counts them. */
size_t process_tree_signal(const struct process_tree *tree, int signal);
void process_tree_free(struct process_tree *tree);
