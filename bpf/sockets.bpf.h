/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Whether a process serves clients. That tells a child that was forked for one request from a
 * worker, and a worker that was killed at its work from an idle one.
 */
#pragma once

#include "namespace.bpf.h"

#define FIRST_FREE_FD 3
#define RECENT_FDS 6   /* sshd opens four more between accept() and fork() */
#define SCANNED_FDS 64 /* no table is smaller */

/* NULL if the descriptor is not open. */
static __always_inline struct file *file_at(struct task_struct *task, __u32 fd)
{
	struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

/* An accepted socket inherits the listener's backlog or, if it is a Unix socket, its address. */
static __always_inline bool was_accepted(struct sock *sock, __u8 state)
{
	if (BPF_CORE_READ(sock, __sk_common.skc_family) != AF_UNIX)
		return state != TCP_CLOSE && BPF_CORE_READ(sock, sk_max_ack_backlog);
	return state == TCP_ESTABLISHED && bpf_core_field_exists(struct unix_sock, addr) &&
	       BPF_CORE_READ((struct unix_sock *)sock, addr);
}

/* Returns an enum socket_use, for a descriptor of the current task. */
__noinline int use_of_descriptor(__u32 fd)
{
	struct file *file = file_at(bpf_get_current_task_btf(), fd);
	struct socket *socket;
	struct sock *sock;
	__u8 state;

	if (!file || (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK ||
	    !bpf_core_field_exists(struct socket, sk))
		return SOCKET_NONE;
	socket = BPF_CORE_READ(file, private_data);
	sock = BPF_CORE_READ(socket, sk);
	state = BPF_CORE_READ(sock, __sk_common.skc_state);
	if (state == TCP_LISTEN)
		return SOCKET_LISTENING;
	return was_accepted(sock, state) ? SOCKET_SERVING : SOCKET_NONE;
}

/* `task` is the current one. The descriptors that it opened last lie just below next_fd. */
static __always_inline bool has_just_accepted(struct task_struct *task)
{
	__u32 next = task->files->next_fd;

	for (__u32 back = 1; back <= RECENT_FDS && next >= FIRST_FREE_FD + back; back++)
		if (use_of_descriptor(next - back) == SOCKET_SERVING)
			return true;
	return false;
}

/* Returns an enum socket_use, for the current task's lowest descriptors. */
__noinline int use_of_sockets(void)
{
	__u64 found = 0;

	/* With no branch in the loop, the verifier has one path to follow. */
	for (__u32 fd = 0; fd < SCANNED_FDS; fd++)
		found |= use_of_descriptor(fd);
	return found & SOCKET_SERVING ? SOCKET_SERVING : (int)(found & SOCKET_LISTENING);
}
