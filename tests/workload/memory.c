// SPDX-License-Identifier: MIT
/* Steps that use memory. Sizes are MB. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "workload.h"

#define MB (1L << 20)

static char *volatile latest;
static size_t latest_bytes;

static void allocate(long mb)
{
	latest_bytes = (size_t)(mb * MB);
	latest = malloc(latest_bytes);
	require(latest != NULL, "malloc");
}

/* Writes to every page of the latest allocation. */
static void step_dirty(char **arguments)
{
	for (size_t at = 0; at < latest_bytes; at += 4096)
		latest[at] = 1;
}

static void step_reserve(char **arguments)
{
	allocate(number(arguments[0]));
}

static void step_touch(char **arguments)
{
	step_reserve(arguments);
	step_dirty(NULL);
}

static void step_free(char **arguments)
{
	free(latest);
	latest = NULL;
}

static void map(size_t bytes, int protection, int flags, int fd)
{
	latest_bytes = bytes;
	latest = mmap(NULL, bytes, protection, flags, fd, 0);
	require(latest != MAP_FAILED, "mmap");
}

static void step_shared(char **arguments)
{
	map((size_t)(number(arguments[0]) * MB), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
	    -1);
}

static void step_hugetlb(char **arguments)
{
	map((size_t)(number(arguments[0]) * MB), PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1);
	step_dirty(NULL);
}

static void step_map_file(char **arguments)
{
	int fd = open(arguments[0], O_RDONLY);

	require(fd >= 0, arguments[0]);
	map((size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd);
	close(fd);
}

static void *keep_changing_mapping(void *unused)
{
	for (int extra = PROT_EXEC;; extra ^= PROT_EXEC) {
		sleep_ms(50);
		mprotect(latest, latest_bytes, PROT_READ | PROT_WRITE | extra);
	}
	return NULL;
}

/*
 * stall FILE: on a frozen file system, the write waits while it holds the mapping for reading, and
 * the thread waits to change the mapping. Anyone who reads the address space queues behind that.
 */
static void step_stall(char **arguments)
{
	int fd = open(arguments[0], O_RDWR);

	require(fd >= 0, arguments[0]);
	map((size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd);
	close(fd);
	start_thread(keep_changing_mapping, NULL);
	step_dirty(NULL);
}

/* Leaves too little address space for any program. */
static void step_limit(char **arguments)
{
	require(!setrlimit(RLIMIT_AS, &(struct rlimit){ 64 << 10, 64 << 10 }), "setrlimit");
}

/* mappings COUNT: pages whose permissions alternate, so that they cannot merge. */
static void step_mappings(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i--)
		map((size_t)getpagesize(), PROT_READ | (i % 2 ? PROT_WRITE : 0),
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1);
}

static void step_page_out(char **arguments)
{
	size_t skew = (uintptr_t)latest % (size_t)getpagesize();

	require(!madvise(latest - skew, latest_bytes, MADV_PAGEOUT), "madvise");
}

/* leak COUNT MS: a megabyte every MS. */
static void step_leak(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i--) {
		allocate(1);
		step_dirty(NULL);
		sleep_ms(number(arguments[1]));
	}
}

const struct step memory_steps[] = {
	{ "touch", 1, step_touch },
	{ "reserve", 1, step_reserve },
	{ "shared", 1, step_shared },
	{ "hugetlb", 1, step_hugetlb },
	{ "map-file", 1, step_map_file },
	{ "mappings", 1, step_mappings },
	{ "dirty", 0, step_dirty },
	{ "page-out", 0, step_page_out },
	{ "free", 0, step_free },
	{ "leak", 2, step_leak },
	{ "stall", 1, step_stall },
	{ "limit", 0, step_limit },
	{ 0 },
};
