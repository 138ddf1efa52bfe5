/* SPDX-License-Identifier: MIT */
/* Each takes the command line from its own name on, and returns the exit status. */
#pragma once

int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int ps_main(int argc, char **argv);
int top_main(int argc, char **argv);
int check_main(int argc, char **argv);
int export_main(int argc, char **argv);
int mem_main(int argc, char **argv);
int maps_main(int argc, char **argv);

#define STATUS_CANNOT_JUDGE 2
