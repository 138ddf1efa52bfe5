// SPDX-License-Identifier: MIT
#include "model/source.h"

#include <errno.h>
#include <poll.h>

#include "base/log.h"

int source_wait(const struct source *source)
{
	struct pollfd wait = { .fd = source->ready_fd, .events = POLLIN };

	if (poll(&wait, 1, -1) < 0 && errno != EINTR)
		return log_errno(errno, "cannot wait for the next sample");
	return 0;
}

int64_t source_read_pss(struct source *source, const struct process_key *key)
{
	return source->ops->read_pss ? source->ops->read_pss(source, key) : UNKNOWN;
}

void source_repeat(struct source *source, int64_t pid)
{
	if (source->ops->repeat)
		source->ops->repeat(source, pid);
}

void source_close(struct source *source)
{
	if (!source)
		return;
	wall_clock_free(&source->clock);
	source->ops->close(source);
}
