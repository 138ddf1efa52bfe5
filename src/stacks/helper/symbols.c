// SPDX-License-Identifier: MIT
#include "stacks/helper/symbols.h"

#include <gelf.h>
#include <string.h>

#include "stacks/raw_stack.h"

struct symbol_search {
	Elf *elf;
	const struct symbol_request *request;
	struct symbol_answer *answer;
};

/* NULL unless the name is asked for, and has not been found yet. */
static uint64_t *place_for(const struct symbol_search *search, const char *name)
{
	for (size_t i = 0; name && *name && i < MAX_SYMBOLS; i++)
		if (*name == *search->request->names[i] && !search->answer->file_offsets[i] &&
		    strcmp(name, search->request->names[i]) == 0)
			return &search->answer->file_offsets[i];
	return NULL;
}

static uint64_t offset_of_code(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

static void search_table(const struct symbol_search *search, Elf_Scn *table, size_t names)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		uint64_t *place;

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size)
			continue;
		place = place_for(search, elf_strptr(search->elf, names, symbol.st_name));
		if (place)
			*place = offset_of_code(search->elf, symbol.st_value);
	}
}

static bool is_native(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == (IS_X86 ? EM_X86_64 : EM_AARCH64);
}

void symbols_find(int fd, const struct symbol_request *request, struct symbol_answer *answer)
{
	struct symbol_search search = { .request = request, .answer = answer };
	Elf_Scn *section = NULL;
	size_t section_names = 0;
	GElf_Shdr header;

	*answer = (struct symbol_answer){ 0 };
	elf_version(EV_CURRENT);
	search.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_getshdrstrndx(search.elf, &section_names);
	while (is_native(search.elf) && (section = elf_nextscn(search.elf, section)) &&
	       gelf_getshdr(section, &header)) {
		uint64_t *place =
			place_for(&search, elf_strptr(search.elf, section_names, header.sh_name));

		if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB)
			search_table(&search, section, header.sh_link);
		else if (place && *elf_strptr(search.elf, section_names, header.sh_name) == '.')
			*place = header.sh_offset;
	}
	elf_end(search.elf);
}
