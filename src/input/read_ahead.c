// SPDX-License-Identifier: MIT
#include "input/read_ahead.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"

#define BLOCK_BYTES (512 << 10)
#define LONG_BYTES (4 << 20) /* a reader that seeks takes less than this at each place */

static void *read_next(void *context)
{
	struct read_ahead *ahead = context;

	ahead->next.length = input_read(ahead->input, ahead->next.data, BLOCK_BYTES);
	return NULL;
}

/*
 * Not in a pipe, where the thread could block for good; and not in one large member, whose damage
 * is an error that the caller may never get to.
 */
static int start_if_worthwhile(struct read_ahead *ahead)
{
	int err;

	ahead->position = input_position(ahead->input);
	if (ahead->read_directly < LONG_BYTES || !ahead->position.gzip || !ahead->position.can_seek)
		return 0;
	ahead->next.data = ahead->next.data ?: xcalloc(1, BLOCK_BYTES);
	err = thread_start(&ahead->thread, read_next, ahead);
	ahead->is_running = !err;
	return err;
}

static int take_next_block(struct read_ahead *ahead)
{
	const struct inflated_block used = ahead->current;

	pthread_join(ahead->thread, NULL);
	ahead->is_running = false;
	if (ahead->next.length < 0)
		return (int)ahead->next.length;
	ahead->current = ahead->next;
	ahead->next = used;
	ahead->given = 0;
	return ahead->current.length == BLOCK_BYTES ? start_if_worthwhile(ahead) : 0;
}

static ssize_t read_directly(struct read_ahead *ahead, char *out, size_t bytes)
{
	ssize_t got = input_read(ahead->input, out, bytes);

	if (got < (ssize_t)bytes)
		return got;
	ahead->read_directly += bytes;
	return start_if_worthwhile(ahead) ?: got;
}

ssize_t read_ahead_read(struct read_ahead *ahead, char *out, size_t bytes)
{
	for (size_t done = 0;;) {
		size_t taken = MIN((size_t)ahead->current.length - ahead->given, bytes - done);
		ssize_t more;

		if (taken)
			memcpy(out + done, ahead->current.data + ahead->given, taken);
		ahead->given += taken;
		done += taken;
		if (done == bytes)
			return (ssize_t)done;
		if (!ahead->is_running) {
			more = read_directly(ahead, out + done, bytes - done);
			return more < 0 ? more : (ssize_t)done + more;
		}
		more = take_next_block(ahead);
		if (more)
			return more;
	}
}

struct input_position read_ahead_position(const struct read_ahead *ahead)
{
	return ahead->is_running ? ahead->position : input_position(ahead->input);
}

void read_ahead_drop(struct read_ahead *ahead)
{
	if (ahead->is_running)
		pthread_join(ahead->thread, NULL);
	free(ahead->current.data);
	free(ahead->next.data);
	*ahead = (struct read_ahead){ .input = ahead->input };
}
