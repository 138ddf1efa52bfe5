/* SPDX-License-Identifier: MIT */
/* Inflates the next block of a long gzip file on another CPU, while the caller reads this one. */
#pragma once

#include <pthread.h>

#include "input/input.h"

struct inflated_block {
	char *data;
	ssize_t length; /* or a negative errno */
};

/* Initialize with zeroes, and set `input`. */
struct read_ahead {
	struct input *input;
	size_t read_directly;
	struct inflated_block current; /* its first `given` bytes have been read */
	size_t given;

	/* While the thread runs, `input` and `next` are its own. */
	bool is_running;
	pthread_t thread;
	struct inflated_block next;
	struct input_position position; /* when it started */
};

/* As input_read() and input_position(). The other input_ functions are safe at the file's end. */
ssize_t read_ahead_read(struct read_ahead *ahead, char *out, size_t bytes);
struct input_position read_ahead_position(const struct read_ahead *ahead);

/* Drops what has been read ahead. Call it before input_seek() and input_close(). */
void read_ahead_drop(struct read_ahead *ahead);
