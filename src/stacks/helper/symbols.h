/* SPDX-License-Identifier: MIT */
/* Where in a file its functions begin. */
#pragma once

#include "stacks/protocol.h"

/* A program for another architecture, or a 32-bit one, defines nothing. */
void symbols_find(int fd, const struct symbol_request *request, struct symbol_answer *answer);
