// SPDX-License-Identifier: MIT
#include "collect/bpf_detach.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"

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

void bpf_detach_from_function(struct bpf_link *link)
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
	for (int ms = 0; child > 0 && ms < PATIENCE_MS && !waitpid(child, NULL, WNOHANG); ms++)
		usleep(1000);
}
