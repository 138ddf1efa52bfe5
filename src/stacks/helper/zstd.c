// SPDX-License-Identifier: MIT
#include "stacks/helper/zstd.h"

#include <stdlib.h>
#include <zstd.h>

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD */

static void *expand_section(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Chdr compression;
	GElf_Shdr header;
	void *bytes;

	if (!data || !gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
	    compression.ch_type != COMPRESSED_WITH_ZSTD || data->d_size < sizeof(compression))
		return NULL;
	bytes = malloc(compression.ch_size);
	if (!bytes ||
	    ZSTD_decompress(bytes, compression.ch_size, (char *)data->d_buf + sizeof(compression),
			    data->d_size - sizeof(compression)) != compression.ch_size) {
		free(bytes);
		return NULL;
	}
	data->d_buf = bytes;
	data->d_size = header.sh_size = compression.ch_size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
	return bytes;
}

bool zstd_expand(struct expanded *expanded, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		void *bytes = expand_section(section);

		if (!bytes)
			continue;
		expanded->sections = grow_array(expanded->sections, expanded->count, sizeof(bytes));
		expanded->sections[expanded->count++] = bytes;
	}
	return expanded->count;
}

void expanded_free(struct expanded *expanded)
{
	while (expanded->count)
		free(expanded->sections[--expanded->count]);
	free(expanded->sections);
}
