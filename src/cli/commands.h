/* SPDX-License-Identifier: MIT */
/* Each takes the command line from its own name on, and returns the exit status. */
#pragma once

int record_main(int argc, char **argv);
