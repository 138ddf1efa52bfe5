// SPDX-License-Identifier: MIT
/* --append reads its file while still privileged. */
#include "fuzz.h"

#include "csv/write/resume.h"
#include "model/columns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int gzip = 0; gzip < 2; gzip++) {
		int fd = fuzz_file(data, size);
		struct resume resume = resume_examine(fd, gzip, DEFAULT_COLUMNS);

		assert(lseek(fd, 0, SEEK_END) == (off_t)size && resume.keep <= (off_t)size);
		if (resume.verdict == RESUME_OK && !gzip)
			assert(!resume.keep || data[resume.keep - 1] == '\n');
		buffer_free(&resume.saved);
		close(fd);
	}
	return 0;
}
