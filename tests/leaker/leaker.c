// SPDX-License-Identifier: MIT
/*
 * A server that does some things for each request, until it is killed. It prints its PID once its
 * caches are full. A function whose name begins with leak_ is to blame, and no other.
 *
 * Usage: leaker REQUESTS-A-SECOND WORK[/ONE-IN]...    With 0 requests a second, it runs flat out.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"

#define BLOCK_BYTES 1000
#define PAGES_BYTES (64 << 10)
#define CACHE_ENTRIES 500
#define SLOW_CACHE_ENTRIES 200000
#define X86_URETPROBE 335
#define BATCHES_A_SECOND 100
#define WORK(name) __attribute__((noinline)) static void name(void)

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it loses track of what fill() is given
static void *fill(void *memory, size_t bytes)
{
	__asm__ volatile("" : "+r"(memory) : : "memory");
	memset(memory, (int)(random() & 0xff), bytes);
	__asm__ volatile("" : : "r"(memory) : "memory");
	return memory;
}

/* So that blocks of one size, which have one caller, have several stacks. */
__attribute__((noinline)) static void *checked_malloc(size_t bytes)
{
	return fill(malloc(bytes), bytes);
}

static void *map(size_t bytes, int sharing)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
}

WORK(leak_malloc)
{
	fill(malloc(BLOCK_BYTES), BLOCK_BYTES);
}

WORK(leak_wrapped)
{
	fill(checked_malloc(BLOCK_BYTES), 1);
}

WORK(leak_calloc)
{
	fill(calloc(BLOCK_BYTES / 10, 10), BLOCK_BYTES);
}

WORK(leak_realloc)
{
	fill(realloc(fill(malloc(10), 10), BLOCK_BYTES), BLOCK_BYTES);
}

WORK(leak_aligned)
{
	fill(aligned_alloc(8, BLOCK_BYTES), BLOCK_BYTES);
}

WORK(leak_posix)
{
	void *memory;

	if (!posix_memalign(&memory, 64, BLOCK_BYTES))
		fill(memory, BLOCK_BYTES);
}

WORK(leak_large)
{
	fill(malloc(4 * PAGES_BYTES), 4 * PAGES_BYTES);
}

WORK(leak_mmap)
{
	fill(map(PAGES_BYTES, MAP_PRIVATE), PAGES_BYTES);
}

WORK(leak_shared)
{
	fill(map(PAGES_BYTES, MAP_SHARED), PAGES_BYTES);
}

/* As an allocator of the program's own does. */
WORK(leak_arena)
{
	static char *next;

	next = next ?: map(1 << 30, MAP_PRIVATE | MAP_NORESERVE);
	*(volatile char *)(next += BLOCK_BYTES) = 1;
}

/* It reads pages that lie far apart, for each of which the kernel makes a table. */
WORK(leak_page_tables)
{
	for (int i = 0; i < 10; i++)
		(void)*(volatile char *)mmap(NULL, (2 << 20) - PAGES_BYTES, PROT_READ,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *idle(void *nothing)
{
	pause();
	return NULL;
}

/* A thread's stack in the kernel is vmalloc space. */
WORK(leak_thread)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 4 * PAGES_BYTES);
	pthread_create(&thread, &small, idle, NULL);
}

/* As a sandbox does, it is killed for the system call that return probes make on x86-64. */
WORK(use_seccomp)
{
	static struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, X86_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (!prctl(PR_GET_SECCOMP))
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		      &(struct sock_fprog){ ARRAY_SIZE(steps), steps });
}

WORK(use_buffer)
{
	free(checked_malloc(PAGES_BYTES / 2));
}

WORK(use_twin)
{
	free(fill(checked_malloc(BLOCK_BYTES), 1));
}

WORK(use_mapping)
{
	munmap(fill(map(16 * PAGES_BYTES, MAP_PRIVATE), 16 * PAGES_BYTES), 16 * PAGES_BYTES);
}

WORK(use_cache)
{
	static void *entries[CACHE_ENTRIES];

	for (int i = 0; i < 5; i++) {
		void **entry = &entries[random() % CACHE_ENTRIES];

		free(*entry);
		*entry = checked_malloc((size_t)(100 + random() % 2500));
	}
}

/* Its entries outlive any look at it. */
WORK(use_slow_cache)
{
	static void *entries[SLOW_CACHE_ENTRIES];
	static size_t oldest;

	do {
		free(entries[oldest]);
		entries[oldest] = fill(malloc(200), 200);
		oldest = (oldest + 1) % SLOW_CACHE_ENTRIES;
	} while (!entries[oldest]);
}

// NOLINTEND(clang-analyzer-unix.Malloc)

WORK(say_cpu_time)
{
	dprintf(STDOUT_FILENO, "CPU: %f\n", (double)clock() / CLOCKS_PER_SEC);
}

/* At its second turn. */
WORK(finish)
{
	static bool has_begun;

	if (has_begun)
		exit(EXIT_SUCCESS);
	has_begun = true;
}

#define NAMED(function)             \
	{                           \
#function, function \
	}

static const struct work {
	const char *name;
	void (*run)(void);
} works[] = {
	NAMED(leak_malloc),  NAMED(leak_wrapped),   NAMED(leak_calloc),	     NAMED(leak_realloc),
	NAMED(leak_aligned), NAMED(leak_posix),	    NAMED(leak_large),	     NAMED(leak_mmap),
	NAMED(leak_shared),  NAMED(leak_arena),	    NAMED(leak_page_tables), NAMED(leak_thread),
	NAMED(use_seccomp),  NAMED(use_buffer),	    NAMED(use_twin),	     NAMED(use_mapping),
	NAMED(use_cache),    NAMED(use_slow_cache), NAMED(say_cpu_time),     NAMED(finish),
};

struct server {
	long rate;
	size_t count;
	const struct work *work[ARRAY_SIZE(works)];
	long one_in[ARRAY_SIZE(works)];
};

static void *serve(void *argument)
{
	const struct server *server = argument;
	long in_batch = MAX(server->rate / BATCHES_A_SECOND, 1);

	for (long request = 0;; request++) {
		for (size_t i = 0; i < server->count; i++)
			if (request % server->one_in[i] == 0)
				server->work[i]->run();
		if (request == MIN(server->rate, CACHE_ENTRIES))
			dprintf(STDOUT_FILENO, "%d\n", getpid());
		if (server->rate && request % in_batch == 0)
			usleep((useconds_t)(in_batch * US_PER_S / server->rate));
	}
	return NULL;
}

/* The work is done in a second thread, as a server's is. */
int main(int argc, char **argv)
{
	struct server server = { .rate = argc > 1 ? strtol(argv[1], NULL, 10) : 0 };
	pthread_t thread;

	for (int i = 2; i < argc && server.count < ARRAY_SIZE(works); i++) {
		const char *name = strsep(&argv[i], "/");

		for (const struct work *work = works; work < works + ARRAY_SIZE(works); work++)
			if (strcmp(work->name, name) == 0)
				server.work[server.count] = work;
		if (!server.work[server.count])
			return EINVAL;
		server.one_in[server.count++] = argv[i] ? strtol(argv[i], NULL, 10) : 1;
	}
	return pthread_create(&thread, NULL, serve, &server) ?: pthread_join(thread, NULL);
}
