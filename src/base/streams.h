/* SPDX-License-Identifier: MIT */
/* Standard input, output and error, in whatever state the program was given them. */
#pragma once

/*
 * Occupies any of descriptors 0 to 2 that are closed, or the next file to be opened would get the
 * messages. They still fail when used, and a wrapped command finds them closed.
 */
void streams_reserve(void);

/* If standard output is non-blocking, makes stdio wait for room, where it would fail. */
void streams_wait_for_stdout(void);
