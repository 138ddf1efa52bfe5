/* SPDX-License-Identifier: MIT */
/* Whether --append can go on with an existing file, however its writer was cut off. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

enum resumption {
	RESUME_OK,

	/* The file is a recording, and can be kept as an older part. */
	RESUME_DAMAGED,
	RESUME_OLDER_HEADER,

	/* It was probably named by mistake. */
	RESUME_OTHER_FORMAT, /* 26 columns where -x is wanted, or the reverse */
	RESUME_NO_HEADER,
	RESUME_NOT_GZIP,
	RESUME_UNREADABLE,
};

struct resume {
	enum resumption verdict;
	off_t keep;	     /* with RESUME_OK: what follows is torn, and must be cut off */
	struct buffer saved; /* whole rows from a torn gzip member, to be written again */
};

/* Only reads the file. The caller frees `saved`. */
struct resume resume_examine(int fd, bool gzip, size_t wanted_columns);
