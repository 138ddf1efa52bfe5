/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * Leaves this process its socket, a limited amount of memory, and the descriptors that it is sent.
 * It can then open nothing, write to no file, and reach no other process, whatever its user is.
 */
int confine(void);
