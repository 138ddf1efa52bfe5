// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"

int main(int argc, char **argv)
{
	int status = record_main(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		log_errno(errno, "cannot write to standard output");
		return EXIT_FAILURE;
	}
	return status;
}
