// SPDX-License-Identifier: MIT
#include "stacks/helper/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/privilege.h"
#include "stacks/protocol.h"
#include "stacks/raw_stack.h"

#define ADDRESS_SPACE_BYTES (UINT64_C(2) << 30)
#define CPU_SECONDS 300 /* in its life; the recorder limits the time for each stack */

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(SECCOMP_RET_ALLOW)

/* Other calls fail rather than kill: libdw tries to open files itself, and copes with failure. */
static int filter_system_calls(void)
{
	struct sock_filter steps[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IS_X86 ? AUDIT_ARCH_X86_64 : AUDIT_ARCH_AARCH64,
			 1, 0),
		RETURN(SECCOMP_RET_KILL_PROCESS),
		LOAD(nr),
		ALLOW(read),
		ALLOW(pread64),
		ALLOW(lseek),
		ALLOW(fstat),
		ALLOW(newfstatat),
		ALLOW(close),
		ALLOW(recvfrom),
		ALLOW(recvmsg),
		ALLOW(sendto),
		ALLOW(ppoll),
		ALLOW(brk),
		ALLOW(mmap),
		ALLOW(mremap),
		ALLOW(munmap),
		ALLOW(futex),
		ALLOW(sysinfo), /* qsort() asks how much memory there is */
		ALLOW(restart_syscall),
		ALLOW(exit_group),
		RETURN(SECCOMP_RET_ERRNO | EPERM),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(steps), steps };

	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) ? -errno : 0;
}

static int lower_limit(__rlimit_resource_t resource, rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return -1;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, wanted);
	return setrlimit(resource, &limit);
}

/* The recorder makes itself the OOM killer's last choice. The helper should be the first. */
static void raise_oom_score(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, "1000");
}

/* These go to the recorder's whole group or unit, but the last sample still needs the helper. */
static void block_termination_signals(void)
{
	static const int signals[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM
	};
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&blocked, signals[i]);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

int confine(void)
{
	block_termination_signals();
	prctl(PR_SET_NAME, HELPER_COMM);
	raise_oom_score();
	/* Also not dumpable, since a core_pattern that is a pipe ignores RLIMIT_CORE. */
	if (syscall(SYS_close_range, HELPER_SOCKET + 1, ~0U, 0) || chdir("/") ||
	    lower_limit(RLIMIT_AS, ADDRESS_SPACE_BYTES) || lower_limit(RLIMIT_CPU, CPU_SECONDS) ||
	    lower_limit(RLIMIT_CORE, 0) || lower_limit(RLIMIT_FSIZE, 0) || privilege_keep(0) ||
	    prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL))
		return -errno;
	return filter_system_calls();
}
