// SPDX-License-Identifier: MIT
#include "collect/bpf_listener.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/listening.h"

struct listener {
	struct bpf_hooks *hooks;
	struct listening listening;
	int timer_fd;
	int link_fd; /* -1 while the hook is not attached */
	int64_t due_ns;
};

/* On the clock of the kernel's records, which a time namespace does not move. */
static int64_t kernel_now_ns(const struct listener *listener)
{
	return boot_ns() - listener->hooks->globals->boottime_offset_ns;
}

struct listener *listener_new(struct bpf_hooks *hooks)
{
	int timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	struct listener *listener;

	if (timer_fd < 0)
		return NULL;
	listener = xcalloc(1, sizeof(*listener));
	listener->hooks = hooks;
	listener->timer_fd = timer_fd;
	listener->link_fd = -1;
	listener->due_ns = INT64_MAX;
	listening_init(&listener->listening, kernel_now_ns(listener));
	return listener;
}

static void detach(struct listener *listener)
{
	if (listener->link_fd >= 0)
		close(listener->link_fd);
	listener->link_fd = -1;
}

void listener_free(struct listener *listener)
{
	if (!listener)
		return;
	detach(listener);
	close(listener->timer_fd);
	free(listener);
}

bool listener_add_exit(struct listener *listener, const char *program,
		       const struct process_record *exit)
{
	listener->due_ns = 0;
	return listening_add_exit(&listener->listening, program,
				  exit->exit_event.exit_status.wait_status,
				  (int64_t)exit->exit_event.time_ns);
}

/* Attaching can take several runs of a fast loop, and those were not heard. */
static void attach(struct listener *listener)
{
	struct recorder_bpf__bss *globals = listener->hooks->globals;

	globals->listening_since_ns = (__u64)kernel_now_ns(listener);
	listener->link_fd = bpf_raw_tracepoint_open(NULL, listener->hooks->on_syscall_exit);
	listener->listening.attached_ns = kernel_now_ns(listener);
	if (listener->link_fd < 0)
		__atomic_add_fetch(&globals->losses.last_words, 1, __ATOMIC_RELAXED);
}

void listener_update(struct listener *listener)
{
	int64_t now_ns = kernel_now_ns(listener);
	bool was_attached = listener->listening.attached_ns;
	struct itimerspec timer = { 0 };

	if (now_ns < listener->due_ns)
		return;
	listener->due_ns = listening_update(&listener->listening, now_ns);
	if (listener->due_ns != INT64_MAX)
		timer.it_value = to_timespec(listener->due_ns - now_ns);
	timerfd_settime(listener->timer_fd, 0, &timer, NULL);
	if (!listener->listening.attached_ns)
		detach(listener);
	else if (!was_attached)
		attach(listener);
}

int listener_timer_fd(const struct listener *listener)
{
	return listener->timer_fd;
}
