// SPDX-License-Identifier: MIT
#include "collect/leaks/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.h"

#define MULTI_AT_RETURN 1
#define PATH_BYTES 32

/* The part of union bpf_attr that older headers lack. */
struct multi_request {
	__u32 program;
	__u32 unused;
	__u32 attach_type;
	__u32 link_flags;
	const char *path;
	const __u64 *offsets;
	const __u64 *counter_offsets;
	const __u64 *cookies;
	__u32 count;
	__u32 flags;
	__s32 pid;
	__u32 pad;
};

static int create_multi_link(struct multi_request request)
{
	int fd;

	request.attach_type = ATTACH_UPROBE_MULTI;
	fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
	return fd < 0 ? -errno : fd;
}

/* The fix for threads also made a negative PID an error that comes before the path's. */
bool uprobes_can_be_multi(void)
{
	static const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual MIT/GPL", nothing,
				    ARRAY_SIZE(nothing), &options);
	struct multi_request request = { (__u32)program, .path = "/", .offsets = &(__u64){ 0 },
					 .count = 1 };
	bool exists = create_multi_link(request) == -EBADF;

	request.pid = -1;
	exists = exists && create_multi_link(request) == -EINVAL;
	if (program >= 0)
		close(program);
	return exists;
}

/* A return costs a trap, and the kernel's work to arrange it at the call. */
static __u64 cookie_for(const struct uprobes *uprobes, enum probe_role role,
			const struct probe_point *point)
{
	const struct trap_costs *costs = &uprobes->costs;
	int64_t trap_ns = role == AT_RETURN    ? costs->emulated_ns * 3 / 2
			  : point->is_emulated ? costs->emulated_ns
					       : costs->stepped_ns;

	return (union probe_cookie){ .call = (__u8)point->call,
				     .link = (__u8)uprobes->count,
				     .is_glibc = point->is_glibc,
				     .trap_ns = (__u32)trap_ns }
		.word;
}

static const struct bpf_program *program_for(const struct uprobes *uprobes,
					     const struct uprobe_link *link)
{
	return link->role == AT_CALL ? uprobes->on_call : uprobes->on_return;
}

/* Without `has_cookies`, its probes do nothing. */
static int attach_multi(const struct uprobes *uprobes, const struct uprobe_link *link,
			bool has_cookies)
{
	__u64 *offsets = xcalloc(2 * link->count, sizeof(*offsets)),
	      *cookies = offsets + link->count;
	const struct bpf_program *program =
		has_cookies ? program_for(uprobes, link) : uprobes->on_call;
	char path[PATH_BYTES];
	int fd;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", link->file);
	for (size_t i = 0; i < link->count; i++) {
		offsets[i] = link->points[i].file_offset;
		cookies[i] = has_cookies ? cookie_for(uprobes, link->role, &link->points[i]) : 0;
	}
	fd = create_multi_link((struct multi_request){
		(__u32)bpf_program__fd(program), .path = path, .offsets = offsets,
		.cookies = cookies, .count = (__u32)link->count,
		.flags = link->role == AT_RETURN ? MULTI_AT_RETURN : 0,
		.pid = (__s32)uprobes->pid });
	free(offsets);
	return fd;
}

static int attach_single(const struct uprobes *uprobes, struct uprobe_link *link)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options,
		    .bpf_cookie = cookie_for(uprobes, link->role, link->points),
		    .retprobe = link->role == AT_RETURN);
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", link->file);
	link->single =
		bpf_program__attach_uprobe_opts(program_for(uprobes, link), (pid_t)uprobes->pid,
						path, link->points->file_offset, &options);
	return link->single ? bpf_link__fd(link->single) : -errno;
}

static int add_link(struct uprobes *uprobes, int file, enum probe_role role,
		    const struct probe_point *points, size_t count)
{
	struct uprobe_link link = { .file = fcntl(file, F_DUPFD_CLOEXEC, 0),
				    .role = role,
				    .points = xcalloc(count, sizeof(*points)),
				    .count = count };

	memcpy(link.points, points, count * sizeof(*points));
	link.fd =
		uprobes->multi ? attach_multi(uprobes, &link, true) : attach_single(uprobes, &link);
	uprobes->links[uprobes->count++] = link;
	return MIN(link.fd, 0);
}

int uprobes_attach(struct uprobes *uprobes, int file, enum probe_role role,
		   const struct probe_point *points, size_t count)
{
	size_t in_link = uprobes->multi ? count : 1;
	int err = 0;

	for (size_t i = 0; !err && i < count; i += in_link)
		err = uprobes->count < MAX_LINKS
			      ? add_link(uprobes, file, role, points + i, in_link)
			      : -E2BIG;
	return err;
}

static void *close_now(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

/* A link's probes go at once, but close() then waits for the kernel, and the next link would too.
 */
static void close_aside(struct closer *closer, int fd)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): a thread's argument is a pointer
	closer->is_running = !thread_start(&closer->thread, close_now, (void *)(intptr_t)fd);
	if (!closer->is_running)
		close(fd);
}

static bool sees_frees(const struct uprobe_link *link)
{
	return link->role == AT_CALL && link->points->call >= CALLS_REALLOC;
}

bool uprobes_detach_some(struct uprobes *uprobes, bool keep_frees)
{
	struct uprobe_link *costliest = NULL;

	for (size_t i = 0; i < uprobes->count; i++)
		if (uprobes->links[i].fd >= 0 && !(keep_frees && sees_frees(&uprobes->links[i])) &&
		    (!costliest ||
		     uprobes->link_ns[i] > uprobes->link_ns[costliest - uprobes->links]))
			costliest = &uprobes->links[i];
	if (!costliest)
		return false;
	if (costliest->single)
		bpf_link__destroy(costliest->single);
	else
		close_aside(&costliest->closer, costliest->fd);
	costliest->fd = -1;
	return true;
}

static void await_closer(const struct closer *closer)
{
	if (closer->is_running)
		pthread_join(closer->thread, NULL);
}

void uprobes_detach_all(struct uprobes *uprobes)
{
	while (uprobes_detach_some(uprobes, false))
		;
	while (uprobes->count) {
		const struct uprobe_link *link = &uprobes->links[--uprobes->count];

		await_closer(&link->closer);
		close(link->file);
		free(link->points);
	}
	while (uprobes->sweeper_count)
		await_closer(&uprobes->sweepers[--uprobes->sweeper_count]);
	free(uprobes->sweepers);
	uprobes->sweepers = NULL;
}

/*
 * A perf event's probe removes itself from a child at its first hit, but a link's stays. When any
 * probe is detached, though, the kernel clears that place in every process that has no use for it.
 */
void uprobes_sweep_children(struct uprobes *uprobes)
{
	for (size_t i = 0; uprobes->multi && i < uprobes->count; i++) {
		const struct uprobe_link *link = &uprobes->links[i];
		int fd = link->fd < 0 || link->role == AT_RETURN
				 ? -1
				 : attach_multi(uprobes, link, false);

		if (fd < 0)
			continue;
		uprobes->sweepers = grow_array(uprobes->sweepers, uprobes->sweeper_count,
					       sizeof(struct closer));
		close_aside(&uprobes->sweepers[uprobes->sweeper_count++], fd);
	}
}
