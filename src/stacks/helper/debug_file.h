/* SPDX-License-Identifier: MIT */
/* A module's debug information, which may be in another file that the recorder has to open. */
#pragma once

#include "stacks/helper/modules.h"

/* libdw's find_debuginfo callback. Its own would search, and ask debuginfod. */
int debug_file_find(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word crc, char **found);

/* NULL if there is none. */
Dwarf *debug_file_dwarf(struct code_file *file);

/* Before the file's Dwfl is ended. */
void debug_file_close(struct code_file *file);

/* Empty if the ELF has none. */
void write_build_id(char hex[BUILD_ID_HEX_BYTES], Elf *elf);
