// SPDX-License-Identifier: MIT
#include "collect/leaks/safety.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/leaks/allocator.h"
#include "stacks/raw_stack.h"

#define X86_URETPROBE 335
#define ROUNDS 5
#define CALLS 40

/* Functions whose first instruction is emulated, and single-stepped. */
void emulated_function(void);
void stepped_function(void);

__asm__(".pushsection .text\n"
	".balign 4\n"
#ifdef __x86_64__
	"emulated_function: nop; ret\n"
	"stepped_function: test %rdi, %rdi; ret\n"
#else
	"emulated_function: ret\n"
	"stepped_function: mov x9, x9; ret\n"
#endif
	".popsection\n");

static void exit_at_signal(int signal)
{
	_exit(EXIT_SUCCESS);
}

static void make_uretprobe_call(bool filtered)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, X86_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGILL, exit_at_signal);
	if (!filtered || (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
			  !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
				 &(struct sock_fprog){ ARRAY_SIZE(steps), steps })))
		syscall(X86_URETPROBE);
}

/* The kernel answers this system call with SIGILL, unless a probe has made it. */
static bool reaches_uretprobe_call(bool filtered)
{
	int status = EXIT_FAILURE;
	pid_t child = fork();

	if (!child) {
		make_uretprobe_call(filtered);
		_exit(EXIT_FAILURE);
	}
	if (child > 0)
		waitpid(child, &status, 0);
	return !status;
}

/*
 * Since 6.11 a return probe on x86-64 makes a system call in the process's name, which seccomp
 * filters knew nothing of until it was exempted in 6.14. Before 6.11 it upset a shadow stack.
 */
int safety_check_returns(const struct target *target, struct refusal *refusal)
{
	if (!IS_X86)
		return 0;
	if ((target_status_has(target, "Seccomp:", "1") ||
	     target_status_has(target, "Seccomp:", "2")) &&
	    !reaches_uretprobe_call(true) &&
	    (prctl(PR_GET_SECCOMP) > 0 || reaches_uretprobe_call(false)))
		return refuse(refusal, -EPERM,
			      "it has a seccomp filter, and on this kernel a probe could kill it",
			      "that is mended in Linux 6.14 and in later updates of 6.12 and 6.13");
	if (target_status_has(target, "x86_Thread_features:", "shstk") &&
	    !reaches_uretprobe_call(false))
		return refuse(refusal, -EPERM,
			      "it has a shadow stack, and on this kernel a probe would kill it",
			      "that is mended in Linux 6.11");
	return 0;
}

static int64_t time_calls(bool emulated)
{
	int64_t least_ns = INT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		int64_t began_ns = boot_ns();

		for (int i = 0; i < CALLS; i++)
			emulated ? emulated_function() : stepped_function();
		least_ns = MIN(least_ns, (boot_ns() - began_ns) / CALLS);
	}
	return least_ns;
}

static int probe_own_functions(struct uprobes *uprobes, const struct target *self)
{
	struct probe_point points[2];
	int file = allocator_find_return(&points[0], self, (uintptr_t)emulated_function), err;

	if (file < 0)
		return file;
	points[0].call = CALLS_NOTHING;
	points[1] = points[0];
	points[1].file_offset += (uintptr_t)stepped_function - (uintptr_t)emulated_function;
	err = uprobes_attach(uprobes, file, AT_CALL, points, ARRAY_SIZE(points));
	close(file);
	return err;
}

int safety_measure_traps(struct uprobes *uprobes)
{
	int64_t pid = uprobes->pid, began_ns, links;
	struct target self;
	int err = target_open(&self, getpid());

	uprobes->pid = self.pid;
	err = err ?: probe_own_functions(uprobes, &self);
	uprobes->costs = (struct trap_costs){ time_calls(true), .stepped_ns = time_calls(false) };
	links = MAX((int64_t)uprobes->count, 1);
	began_ns = boot_ns();
	uprobes_detach_all(uprobes);
	uprobes->costs.detach_ns = (boot_ns() - began_ns) / links;
	uprobes->pid = pid;
	target_close(&self);
	return err;
}
