// SPDX-License-Identifier: MIT
#include "csv/write/syncer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

#define SYNC_INTERVAL_NS (2 * NS_PER_S)

struct syncer {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int fd;
	char *path;
	bool dirty;
	bool urgent;
	bool stopping;
	int err;
};

/* A new file is found after a power cut only if its directory was synced too. */
static void sync_directory(char *path)
{
	int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

static void *run_syncer(void *argument)
{
	struct syncer *syncer = argument;

	sync_directory(syncer->path);
	pthread_mutex_lock(&syncer->lock);
	while (syncer->dirty || !syncer->stopping) {
		struct timespec next_sync =
			to_timespec(clock_ns(CLOCK_MONOTONIC) + SYNC_INTERVAL_NS);
		int err;

		if (!syncer->dirty) {
			pthread_cond_wait(&syncer->changed, &syncer->lock);
			continue;
		}
		syncer->dirty = syncer->urgent = false;
		pthread_mutex_unlock(&syncer->lock);
		err = fdatasync(syncer->fd) && errno != EINVAL ? -errno : 0;
		pthread_mutex_lock(&syncer->lock);
		if (err)
			syncer->err = err;
		while (!syncer->stopping && !syncer->urgent &&
		       !pthread_cond_clockwait(&syncer->changed, &syncer->lock, CLOCK_MONOTONIC,
					       &next_sync))
			;
	}
	pthread_mutex_unlock(&syncer->lock);
	return NULL;
}

int syncer_start(struct syncer **result, int fd, const char *path)
{
	struct syncer *syncer = xcalloc(1, sizeof(*syncer));
	int err;

	*syncer = (struct syncer){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.fd = fd,
		.path = xstrdup(path),
	};
	err = thread_start(&syncer->thread, run_syncer, syncer);
	if (err) {
		free(syncer->path);
		free(syncer);
		return err;
	}
	*result = syncer;
	return 0;
}

int syncer_request(struct syncer *syncer, bool urgent)
{
	int err;

	pthread_mutex_lock(&syncer->lock);
	if (!syncer->dirty || urgent)
		pthread_cond_signal(&syncer->changed);
	syncer->dirty = true;
	syncer->urgent |= urgent;
	err = syncer->err;
	syncer->err = 0;
	pthread_mutex_unlock(&syncer->lock);
	return err;
}

int syncer_stop(struct syncer *syncer)
{
	int err;

	if (!syncer)
		return 0;
	pthread_mutex_lock(&syncer->lock);
	syncer->stopping = true;
	pthread_cond_signal(&syncer->changed);
	pthread_mutex_unlock(&syncer->lock);
	pthread_join(syncer->thread, NULL);
	err = syncer->err;
	free(syncer->path);
	free(syncer);
	return err;
}
