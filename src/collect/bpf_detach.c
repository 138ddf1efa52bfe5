// SPDX-License-Identifier: MIT
/*
 * Detaching from a kernel function waits for every CPU's workqueue. After an oops in one of those
 * it never returns, and not even SIGKILL helps. It happens in whichever process closes the link
 * last, so that is made to be a child, which the caller need not wait for.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "collect/bpf_load.h"

#define PATIENCE_MS 500

/* It must not keep a pipe open, or the recording locked, while it hangs. */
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

void bpf_unload(struct recorder_bpf *skeleton)
{
	struct bpf_link *link = NULL;
	pid_t child = -1;
	int ends[2];

	if (skeleton)
		link = skeleton->links.on_early_exit_fentry ? skeleton->links.on_early_exit_fentry
							    : skeleton->links.on_early_exit_kprobe;
	if (!link || pipe2(ends, O_CLOEXEC)) {
		recorder_bpf__destroy(skeleton);
		return;
	}
	child = fork();
	if (!child)
		hold_link(bpf_link__fd(link), ends[0]);
	recorder_bpf__destroy(skeleton);
	close(ends[0]);
	close(ends[1]);
	for (int ms = 0; child > 0 && ms < PATIENCE_MS && !waitpid(child, NULL, WNOHANG); ms++)
		usleep(1000);
}
