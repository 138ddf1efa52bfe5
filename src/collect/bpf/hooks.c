// SPDX-License-Identifier: MIT
#include "collect/bpf/hooks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/number.h"

#define HASH_ENTRY_OVERHEAD_BYTES 80 /* the element's header, and up to two buckets */
#define DETACH_WAIT_MS 500

/*
 * The child of detach_from_function(). Closes every other descriptor, so that it keeps no pipe open
 * and no recording locked if it hangs, and exits once the parent has closed its copy of the link.
 */
_Noreturn static void hold_link(int link_fd, int parent_fd)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;
	char byte;

	while (descriptors && (entry = readdir(descriptors))) {
		int64_t fd = number_parse(entry->d_name, 0);

		if (known(fd) && fd != link_fd && fd != parent_fd && fd != dirfd(descriptors))
			close((int)fd);
	}
	_exit(chdir("/") || read(parent_fd, &byte, 1) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/*
 * Destroys an fentry or kprobe link, which may be NULL. Detaching from a kernel function waits for
 * every CPU's workqueue, so after an oops in a workqueue it never returns, even on SIGKILL. The
 * process that closes the link last does the waiting, so a child is made to be that process.
 */
static void detach_from_function(struct bpf_link *link)
{
	pid_t child;
	int ends[2];

	if (!link || pipe2(ends, O_CLOEXEC)) {
		bpf_link__destroy(link);
		return;
	}
	child = fork();
	if (!child)
		hold_link(bpf_link__fd(link), ends[0]);
	bpf_link__destroy(link);
	close(ends[0]);
	close(ends[1]);
	for (int ms = 0; child > 0 && ms < DETACH_WAIT_MS && !waitpid(child, NULL, WNOHANG); ms++)
		usleep(1000);
}

static int64_t map_bytes(const struct recorder_bpf *skeleton)
{
	const struct bpf_map *map = NULL;
	int64_t bytes = 0;

	while ((map = bpf_object__next_map(skeleton->obj, map))) {
		int64_t each = bpf_map__key_size(map) + bpf_map__value_size(map);

		if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF)
			each = 1;
		else if (bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY)
			each *= skeleton->rodata->settings.cpus;
		else if (bpf_map__type(map) == BPF_MAP_TYPE_ARRAY)
			each = bpf_map__value_size(map);
		else
			each += HASH_ENTRY_OVERHEAD_BYTES;
		bytes += each * bpf_map__max_entries(map);
	}
	return bytes;
}

static int keep_fd(struct bpf_hooks *hooks, int fd, int *err)
{
	int copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0)
		hooks->kept_fds[hooks->kept_count++] = copy;
	else if (fd >= 0)
		*err = -errno;
	return copy;
}

int bpf_hooks_keep(struct bpf_hooks *hooks, struct recorder_bpf *skeleton)
{
	const struct bpf_map *map = NULL;
	void *globals;
	int err = 0;

	_Static_assert(sizeof(skeleton->maps) / sizeof(void *) + 9 <= MAX_KEPT_FDS, "all fit");
	*hooks = (struct bpf_hooks){ .links = skeleton->links,
				     .settings = skeleton->rodata->settings,
				     .map_bytes = map_bytes(skeleton) };
	memset(&skeleton->links, 0, sizeof(skeleton->links));
	/* All maps, so that bpftool and /proc show whose they are. */
	while ((map = bpf_object__next_map(skeleton->obj, map))) {
		int fd = keep_fd(hooks, bpf_map__fd(map), &err);

		hooks->ring = map == skeleton->maps.ring ? fd : hooks->ring;
		hooks->stack_ring = map == skeleton->maps.stack_ring ? fd : hooks->stack_ring;
	}
#define KEEP(name) (hooks->name = keep_fd(hooks, bpf_program__fd(skeleton->progs.name), &err))
	KEEP(fetch_final_stats);
	KEEP(is_mapped_file);
	KEEP(on_fork);
	KEEP(on_exec);
	KEEP(on_signal);
	KEEP(on_syscall_exit);
	KEEP(on_task_exit);
	KEEP(on_free);
	if (hooks->on_task_exit < 0)
		hooks->on_task_exit =
			keep_fd(hooks, bpf_program__fd(skeleton->progs.on_late_exit), &err);
#undef KEEP
	globals = mmap(NULL, sizeof(*hooks->globals), PROT_READ | PROT_WRITE, MAP_SHARED,
		       bpf_map__fd(skeleton->maps.bss), 0);
	if (globals == MAP_FAILED)
		err = -errno;
	else
		hooks->globals = globals;
	recorder_bpf__destroy(skeleton);
	return err;
}

void bpf_hooks_close(struct bpf_hooks *hooks)
{
	struct bpf_link **links = (struct bpf_link **)&hooks->links;

	for (size_t i = 0; i < sizeof(hooks->links) / sizeof(void *); i++)
		if (&links[i] != &hooks->links.on_early_exit_fentry &&
		    &links[i] != &hooks->links.on_early_exit_spare &&
		    &links[i] != &hooks->links.on_early_exit_kprobe)
			bpf_link__destroy(links[i]);
	detach_from_function(hooks->links.on_early_exit_fentry);
	detach_from_function(hooks->links.on_early_exit_spare);
	detach_from_function(hooks->links.on_early_exit_kprobe);
	while (hooks->kept_count)
		close(hooks->kept_fds[--hooks->kept_count]);
	if (hooks->globals)
		munmap(hooks->globals, sizeof(*hooks->globals));
}

int bpf_call(int program, const __u64 *args, size_t count)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args,
		    .ctx_size_in = (__u32)(count * sizeof(*args)));
	int err = bpf_prog_test_run_opts(program, &run);

	return err ? err : (int)run.retval;
}

int64_t bpf_skipped_runs(int program)
{
	struct bpf_prog_info info = { 0 };
	__u32 bytes = sizeof(info);

	bpf_obj_get_info_by_fd(program, &info, &bytes);
	return (int64_t)info.recursion_misses;
}

int bpf_list(const struct bpf_link *iterator, struct buffer *records)
{
	int fd = bpf_iter_create(bpf_link__fd(iterator));
	int err;

	if (fd < 0)
		return fd;
	err = buffer_read_fd(records, fd);
	close(fd);
	return err;
}
