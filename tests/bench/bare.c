// SPDX-License-Identifier: MIT
/* The floor: opens, reads and closes every smaps_rollup once a second, and does nothing else. */
#include <fcntl.h>
#include <glob.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	struct timespec slot;
	char text[4096];
	glob_t files;

	if (glob("/proc/[0-9]*/smaps_rollup", GLOB_NOSORT, NULL, &files))
		return 1;
	for (clock_gettime(CLOCK_MONOTONIC, &slot);; slot.tv_sec++) {
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &slot, NULL);
		for (size_t i = 0; i < files.gl_pathc; i++) {
			int fd = open(files.gl_pathv[i], O_RDONLY);

			if (fd >= 0 && (read(fd, text, sizeof(text)) < 0 || close(fd)))
				return 1;
		}
	}
}
