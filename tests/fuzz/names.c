// SPDX-License-Identifier: MIT
/* The input as an exec's path and arguments, and as a cgroup. */
#include "fuzz.h"

#include "collect/naming/program_name.h"
#include "model/service.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *first = fuzz_text(data, size), program[PROGRAM_BYTES], service[SERVICE_BYTES];
	const struct exec_facts exec = {
		first, { (const char *)data, (const char *)data + size }, first, first, "runsv"
	};

	if (program_name_from(program, &exec))
		assert(*program);
	if (service_of_cgroup(service, first))
		assert(*service && !strchr(service, '/'));
	free(first);
	return 0;
}
