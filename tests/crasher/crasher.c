// SPDX-License-Identifier: MIT
/* Dies in the way that its argument names, always below main() and run(), and with -O2. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Each adds 1 to what it calls, so that no call becomes a jump. */
#define WAY static __attribute__((noinline)) int

/* Volatile, so that the compiler cannot see what is coming. */
static char *volatile nowhere;
static volatile int zero;
static int (*volatile no_function)(void);
static void (*volatile release)(void *) = free;
static int (*volatile again)(void);
static sigjmp_buf before_fault;

WAY fault(void)
{
	*nowhere = 1;
	return zero;
}

WAY null_to_libc(void)
{
	return (int)strlen(nowhere) + 1;
}

WAY fail_assertion(void)
{
	assert(zero == 1);
	return 0;
}

WAY free_twice(void)
{
	void *block = malloc(32);

	release(block);
	release(block);
	return zero;
}

WAY divide(void)
{
	return getpid() / zero;
}

WAY call_nothing(void)
{
	return no_function() + 1;
}

static inline __attribute__((always_inline)) void store(char *to)
{
	zero = 0; /* gdb hides an inlined function that is at its very first instruction */
	*(volatile char *)to = 1;
}

WAY inlined(void)
{
	store(nowhere);
	return zero;
}

WAY overflow(void)
{
	again = overflow;
	return again() + 1;
}

WAY large_frame(void)
{
	volatile char unused[100000];

	unused[zero] = 1;
	return fault() + unused[zero];
}

WAY many_mappings(void)
{
	for (int i = 0; i < 2000; i++)
		zero = !mmap(NULL, 1, i % 2, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return fault() + 1;
}

static void *second_thread(void *unused)
{
	zero = fault();
	return NULL;
}

WAY in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, second_thread, NULL);
	return pthread_join(thread, NULL) + 1;
}

static void *idle_thread(void *unused)
{
	pause();
	return NULL;
}

/* Says on standard output when it can be killed. */
WAY hang(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, idle_thread, NULL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	return pause() + 1;
}

WAY in_vdso(void)
{
	return clock_gettime(CLOCK_REALTIME_COARSE, (struct timespec *)(nowhere + 8)) + 1;
}

static void catch_faults(void (*handler)(int), int flags)
{
	static char room[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

static void then_abort(int signal)
{
	abort();
}

static void then_exit(int signal)
{
	_exit(3);
}

static void then_go_on(int signal)
{
	siglongjmp(before_fault, 1);
}

WAY handler_aborts(void)
{
	catch_faults(then_abort, SA_ONSTACK);
	return fault() + 1;
}

WAY handler_exits(void)
{
	catch_faults(then_exit, 0);
	return fault() + 1;
}

WAY thread_handler_exits(void)
{
	catch_faults(then_exit, 0);
	return in_thread() + 1;
}

/* The array covers the old signal frame, and leaves it as it was. */
WAY exit_from_deep(void)
{
	volatile char unused[30000];

	unused[zero] = 5;
	_exit(unused[zero]);
}

WAY recovers(void)
{
	catch_faults(then_go_on, 0);
	if (!sigsetjmp(before_fault, 1))
		zero = fault();
	return exit_from_deep() + 1;
}

WAY run(const char *name)
{
#define NAMED(way)        \
	{                 \
#way, way \
	}
	static const struct {
		const char *name;
		int (*die)(void);
	} ways[] = {
		NAMED(fault),	       NAMED(null_to_libc),
		NAMED(fail_assertion), NAMED(free_twice),
		NAMED(divide),	       NAMED(call_nothing),
		NAMED(inlined),	       NAMED(overflow),
		NAMED(large_frame),    NAMED(many_mappings),
		NAMED(in_thread),      NAMED(hang),
		NAMED(in_vdso),	       NAMED(handler_aborts),
		NAMED(handler_exits),  NAMED(thread_handler_exits),
		NAMED(recovers),
	};

	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (strcmp(ways[i].name, name) == 0)
			return ways[i].die() + 1;
	return 99;
}

int main(int argc, char **argv)
{
	return argc > 1 ? run(argv[1]) + 1 : 99;
}
