/* SPDX-License-Identifier: MIT */
/*
 * Who has been filling a file system. The kernel does not count a process's writes by file system,
 * so a program is credited with what it dirtied in the samples in which the room shrank, up to the
 * amount by which it shrank.
 */
#pragma once

#include "findings/limits/members.h"

#define KEPT_WRITERS 8

/* All zeroes is empty. Amounts are in kB, and fade over some minutes. */
struct writers {
	double shrunk;
	struct writer {
		char program[64];
		double credit;
	} at[KEPT_WRITERS];
};

/* `elapsed_us` is the time since the previous call. */
void writers_add(struct writers *writers, const struct members *members, int64_t shrunk_kb,
		 int64_t elapsed_us);

/* The one program that can account for most of it; or NULL. */
const char *writers_leader(const struct writers *writers);
