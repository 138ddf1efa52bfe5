/* SPDX-License-Identifier: MIT */
/* Copies a pipe to a temporary file, so that it can be read more than once. */
#pragma once

/* Copies what `path` gives, if it is a pipe. "-" is standard input. */
int kept_pipe_add(const char *path);

/* A path that opens the copy of `path` until the program exits; NULL if there is no copy. */
const char *kept_pipe_path(const char *path);
