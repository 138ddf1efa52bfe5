// SPDX-License-Identifier: MIT
#include "collect/resources/readers.h"

#include <stdlib.h>

extern const struct resource_reader machine_reader, disk_reader, file_system_reader,
	interface_reader;

static const struct resource_reader *const table[] = {
	&machine_reader,
	&disk_reader,
	&file_system_reader,
	&interface_reader,
};

struct resource_readers {
	void *states[ARRAY_SIZE(table)];
};

struct resource_readers *resource_readers_open(void)
{
	struct resource_readers *readers = xcalloc(1, sizeof(*readers));

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		readers->states[i] = table[i]->open();
	return readers;
}

void resource_readers_close(struct resource_readers *readers)
{
	for (size_t i = 0; readers && i < ARRAY_SIZE(table); i++)
		table[i]->close(readers->states[i]);
	free(readers);
}

int resource_readers_read(struct resource_readers *readers, struct resource_sample *sample)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(table); i++) {
		sample->blank.kind = table[i]->kind;
		err = table[i]->read(readers->states[i], sample);
	}
	return err;
}
