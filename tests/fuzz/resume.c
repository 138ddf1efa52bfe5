// SPDX-License-Identifier: MIT
/* --append reads its file while still privileged. */
#include "fuzz.h"

#include "csv/resume.h"
#include "model/columns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int gzip = 0; gzip < 2; gzip++) {
		size_t count = DEFAULT_COLUMNS;
		int fd = fuzz_file(data, size);
		struct buffer saved = { 0 };
		int err = resume_file(fd, "input", gzip, &count, &saved);
		off_t left = lseek(fd, 0, SEEK_END);

		if (err)
			assert(left == (off_t)size);
		else if (!gzip)
			assert(!left || data[left - 1] == '\n');
		buffer_free(&saved);
		close(fd);
	}
	return 0;
}
