/* SPDX-License-Identifier: MIT */
/* A pipe can be read only once. Where that is not enough, a temporary file stands in for it. */
#pragma once

/* Copies what `path` gives, if it is a pipe. "-" is standard input. */
int kept_pipe_add(const char *path);

/* A path that opens the copy, until the program exits; NULL if there is none. */
const char *kept_pipe_path(const char *path);
