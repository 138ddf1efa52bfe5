// SPDX-License-Identifier: MIT
/* The input as an exec's path and arguments, and as a cgroup. */
#include "fuzz.h"

#include "collect/naming/program_name.h"
#include "model/service.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *first = fuzz_text(data, size), service[SERVICE_BYTES], family[SERVICE_BYTES];
	struct program_name program;
	const struct exec_facts exec = {
		first, { (const char *)data, (const char *)data + size }, first, first, "runsv"
	};

	if (program_name_from(&program, &exec))
		assert(*program.name && strchr("/" FOLDER_OF_EXE, *program.folder));
	if (service_of_cgroup(service, first))
		assert(*service && *service_family(family, service));
	free(first);
	return 0;
}
