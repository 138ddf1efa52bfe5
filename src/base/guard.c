// SPDX-License-Identifier: MIT
#include "base/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#define POLL_NS (10 * NS_PER_MS)
#define POLLS_AFTER_FIRST 1 /* stuck processes often come together, from one cause */

/*
 * A worker's `step` is odd during a read. The worker and the watcher race to change an odd step:
 * the worker to the next number, and the watcher to ABANDONED.
 */
#define ABANDONED UINT64_MAX

struct worker {
	pthread_t thread;
	jmp_buf end;
	sem_t start;
	sem_t done;
	int (*work)(void *context);
	void *context;
	int result;
	int stat_fd; /* its own /proc/thread-self/stat */

	_Atomic uint64_t step;
	bool reads_stat;
	int64_t pid; /* the process that is being read */
	int own_fd;  /* opened for this read alone; or -1 */
	_Atomic bool returned;
};

static _Thread_local struct worker *self;

/* The watcher and the worker never run at the same time, so these variables need no lock. */
static struct worker *current;
static struct worker *stuck[MAX_STUCK_READS];
static size_t stuck_count;
static bool warned;
static int64_t patience_polls = 25;
static size_t max_stuck_reads = MAX_STUCK_READS;

void guard_set_limit(size_t stuck_reads)
{
	max_stuck_reads = MIN(stuck_reads, MAX_STUCK_READS);
}

void guard_set_patience(int64_t ns)
{
	patience_polls = ns / POLL_NS;
}

static bool begin_read(int64_t pid, int own_fd)
{
	for (size_t i = 0; i < stuck_count; i++)
		if ((stuck[i]->pid == pid && (stuck[i]->reads_stat || !self->reads_stat)) ||
		    stuck_count == max_stuck_reads)
			return false;
	self->pid = pid;
	self->own_fd = own_fd;
	self->step++;
	return true;
}

/* An abandoned thread must not touch shared state again, so it ends here. */
static ssize_t end_read(ssize_t result, bool result_is_fd)
{
	uint64_t step = self->step;
	int err = errno;

	if (step != ABANDONED && atomic_compare_exchange_strong(&self->step, &step, step + 1))
		return result < 0 ? -err : result;
	if (result_is_fd && result >= 0)
		close((int)result);
	longjmp(self->end, 1);
}

int guard_open(int64_t pid, const char *path)
{
	return begin_read(pid, -1) ? (int)end_read(open(path, O_RDONLY | O_CLOEXEC), true)
				   : -ETIMEDOUT;
}

ssize_t guard_pread(int64_t pid, int fd, void *buffer, size_t bytes, off_t offset)
{
	return begin_read(pid, -1) ? end_read(pread(fd, buffer, bytes, offset), false) : -ETIMEDOUT;
}

ssize_t guard_read_file(int64_t pid, const char *path, void *buffer, size_t bytes)
{
	int fd = guard_open(pid, path);
	ssize_t got;

	if (fd < 0)
		return fd;
	got = begin_read(pid, fd) ? end_read(read(fd, buffer, bytes), false) : -ETIMEDOUT;
	close(fd);
	return got;
}

ssize_t guard_read_text(int64_t pid, const char *path, char *text, size_t size)
{
	ssize_t got = guard_read_file(pid, path, text, size - 1);

	text[MAX(got, 0)] = '\0';
	return got;
}

ssize_t guard_read_stat(int64_t pid, char *text, size_t size)
{
	char path[32];
	ssize_t got;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/stat", pid);
	self->reads_stat = true;
	got = guard_read_text(pid, path, text, size);
	self->reads_stat = false;
	return got;
}

ssize_t guard_read_memory(int64_t pid, pid_t tid, void *buffer, size_t bytes, uintptr_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
	const struct iovec to = { buffer, bytes }, from = { (void *)address, bytes };

	return begin_read(pid, -1) ? end_read(process_vm_readv(tid, &to, 1, &from, 1, 0), false)
				   : -ETIMEDOUT;
}

ssize_t guard_readlink(int64_t pid, const char *path, char *buffer, size_t bytes)
{
	return begin_read(pid, -1) ? end_read(readlink(path, buffer, bytes), false) : -ETIMEDOUT;
}

int guard_statvfs(int64_t key, const char *path, struct statvfs *status)
{
	return begin_read(key, -1) ? (int)end_read(statvfs(path, status), false) : -ETIMEDOUT;
}

static void *run_worker(void *argument)
{
	self = argument;
	self->stat_fd = open("/proc/thread-self/stat", O_RDONLY | O_CLOEXEC);
	if (setjmp(self->end)) {
		self->returned = true;
		return NULL;
	}
	for (;;) {
		while (sem_wait(&self->start))
			;
		self->result = self->work(self->context);
		sem_post(&self->done);
	}
}

static int start_work(int (*work)(void *context), void *context)
{
	if (!current) {
		struct worker *worker = xcalloc(1, sizeof(*worker));
		int err;

		sem_init(&worker->start, false, 0);
		sem_init(&worker->done, false, 0);
		err = thread_start(&worker->thread, run_worker, worker);
		if (err) {
			free(worker);
			return err;
		}
		current = worker;
	}
	current->work = work;
	current->context = context;
	sem_post(&current->start);
	return 0;
}

/* Tells a blocked read from one that is slow because the process is huge or the CPUs are busy. */
static bool is_asleep(const struct worker *worker)
{
	char stat[64] = "";
	const char *name_end;

	if (pread(worker->stat_fd, stat, sizeof(stat) - 1, 0) < 0)
		return true;
	name_end = strrchr(stat, ')');
	return name_end && (name_end[2] == 'D' || name_end[2] == 'S');
}

/* Returns true if the work finished, and false if the worker was abandoned. */
static bool watch(struct worker *worker, int64_t polls)
{
	uint64_t seen = 0;

	for (int64_t asleep = 0;;) {
		struct timespec next = to_timespec(clock_ns(CLOCK_MONOTONIC) + POLL_NS);
		uint64_t step;

		if (!sem_clockwait(&worker->done, CLOCK_MONOTONIC, &next))
			return true;
		step = worker->step;
		asleep = step % 2 && step == seen && is_asleep(worker) ? asleep + 1 : 0;
		seen = step;
		if (asleep >= MAX(polls - 1, 1) &&
		    atomic_compare_exchange_strong(&worker->step, &step, ABANDONED))
			return false;
	}
}

/* The lock's holder may be on a frozen file system, or only be forking, or waiting for a CPU. */
static void warn_once(int64_t pid)
{
	struct buffer comm = { 0 };

	if (warned || pid < 0)
		return;
	warned = true;
	buffer_read_file(&comm, "/proc/%" PRId64 "/comm", pid);
	log_warning(
		"reading %.*s (%" PRId64
		") has to wait for a lock of that process; until it is free, its memory is estimated, as is that of any other such process",
		(int)strcspn(buffer_string(&comm), "\n"), buffer_string(&comm), pid);
	buffer_free(&comm);
}

/* A blocked system call has its own reference to the file, so the descriptors can go. */
static void abandon(struct worker *worker)
{
	if (worker->own_fd >= 0)
		close(worker->own_fd);
	close(worker->stat_fd);
	stuck[stuck_count++] = worker;
	warn_once(worker->pid);
	if (stuck_count == max_stuck_reads)
		log_warning(
			"%zu processes are stuck; no process is read until one of those reads returns",
			max_stuck_reads);
}

static void join_returned_workers(void)
{
	for (size_t i = stuck_count; i--;) {
		if (!stuck[i]->returned)
			continue;
		pthread_join(stuck[i]->thread, NULL);
		free(stuck[i]);
		stuck[i] = stuck[--stuck_count];
	}
}

int guard_run(int (*work)(void *context), void *context)
{
	join_returned_workers();
	for (int64_t polls = patience_polls;; polls = POLLS_AFTER_FIRST) {
		int err = start_work(work, context);

		if (err)
			return err;
		if (watch(current, polls))
			return current->result;
		abandon(current);
		current = NULL;
	}
}
