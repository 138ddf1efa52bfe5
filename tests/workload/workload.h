/* SPDX-License-Identifier: MIT */
/*
 * A process with known answers. Its command line is a list of steps, taken in order:
 *
 *   workload repeat 200 50 name worker touch 10 segv
 *
 * A step that starts processes or threads hands them the steps after it.
 */
#pragma once

#include <stdint.h>

struct step {
	const char *name;
	int arguments;
	void (*run)(char **arguments);
};

/* Each table ends with { 0 }. */
extern const struct step family_steps[], memory_steps[], death_steps[], signal_steps[],
	activity_steps[], limit_steps[];

/* Takes the steps, then exits with 0. */
_Noreturn void run_steps(char **words);

void start_thread(void *(*run)(void *), void *argument);
long number(const char *word);
void sleep_ms(long ms);
void burn_ms(long ms);
/* Exits with a message unless `ok`. */
void require(int ok, const char *what);
