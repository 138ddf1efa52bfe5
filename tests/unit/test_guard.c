// SPDX-License-Identifier: MIT
/* A FIFO stands in for a stuck process: opening it blocks until there is a writer. */
#include "capture.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/guard.h"

#define FIRST_PID 5000000 /* beyond any real one */

#define LIMIT 16

static char fifo[] = "/tmp/test_guard.XXXXXX";

/* Reads the FIFO for each of `stuck` processes, and then a healthy file. */
struct walk {
	int64_t stuck;
	int64_t next;
	int64_t timed_out;
	ssize_t healthy;
	const char *messages;
};

static int read_all(void *context)
{
	struct walk *walk = context;
	char byte;

	for (; walk->next < walk->stuck; walk->next++)
		if (guard_read_file(FIRST_PID + walk->next, fifo, &byte, 1) == -ETIMEDOUT)
			walk->timed_out++;
	walk->healthy = guard_read_file(getpid(), "/proc/self/stat", &byte, 1);
	return 7;
}

static struct walk walk_past(int64_t stuck)
{
	struct walk walk = { .stuck = stuck };

	capture_messages();
	assert_int_equal(guard_run(read_all, &walk), 7);
	walk.messages = captured_messages();
	return walk;
}

static int count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = 0;

	while (directory && readdir(directory))
		count++;
	if (directory)
		closedir(directory);
	return count;
}

static void free_all(int threads)
{
	close(open(fifo, O_WRONLY | O_NONBLOCK));
	while (count_entries("/proc/self/task") > threads)
		usleep(1000);
}

TEST(a_stuck_read_costs_one_thread_and_only_its_own_process)
{
	struct walk walk = walk_past(0);
	int threads = count_entries("/proc/self/task"), files = count_entries("/proc/self/fd");

	assert_int_equal(walk.healthy, 1);
	for (int round = 0; round < 5; round++) {
		walk = walk_past(3);
		check_glob(walk.messages, "5000000", round == 0, __FILE__, __LINE__);
		check_glob(walk.messages, "5000001", false, __FILE__, __LINE__);
		assert_int_equal(walk.timed_out, 3);
		assert_int_equal(walk.healthy, 1);
		assert_int_equal(count_entries("/proc/self/task"), threads + 3);
		assert_int_equal(count_entries("/proc/self/fd"), files);
	}
	free_all(threads);
	assert_int_equal(count_entries("/proc/self/fd"), files);
}

TEST(threads_stop_piling_up_at_the_limit_and_reading_then_recovers)
{
	struct walk walk = walk_past(0);
	int threads = count_entries("/proc/self/task");

	assert_int_equal(walk.healthy, 1);
	walk = walk_past(LIMIT + 50);
	assert_int_equal(walk.timed_out, LIMIT + 50);
	assert_int_equal(walk.healthy, -ETIMEDOUT);
	assert_holds(walk.messages, "16 processes are stuck");
	assert_int_equal(count_entries("/proc/self/task"), threads + LIMIT);
	free_all(threads);
	assert_int_equal(walk_past(0).healthy, 1);
}

static int make_fifo(void **state)
{
	close(mkstemp(fifo));
	guard_set_patience(0);
	guard_set_limit(LIMIT);
	return unlink(fifo) || mkfifo(fifo, 0600);
}

static int remove_fifo(void **state)
{
	return unlink(fifo);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_stuck_read_costs_one_thread_and_only_its_own_process),
		CASE(threads_stop_piling_up_at_the_limit_and_reading_then_recovers),
	};

	return cmocka_run_group_tests(tests, make_fifo, remove_fifo);
}
