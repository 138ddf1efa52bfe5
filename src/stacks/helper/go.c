// SPDX-License-Identifier: MIT
#include "stacks/helper/go.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The section .gopclntab begins with this. The last five are offsets in the section. */
struct header {
	uint32_t magic;
	uint8_t pad[2];
	uint8_t instruction_bytes;
	uint8_t pointer_bytes;
	uint64_t function_count;
	uint64_t file_count;
	uint64_t text; /* the address from which functions count; 0 if only the loader knows */
	uint64_t names;
	uint64_t unit_files; /* for each unit's each file, an offset in `files` */
	uint64_t files;
	uint64_t tables;
	uint64_t functions; /* a struct entry for each, by address, and one for the end */
};

struct entry {
	uint32_t address;
	uint32_t function; /* an offset in `functions` */
};

struct function {
	uint32_t address;
	uint32_t name;
	uint32_t unused[3];
	uint32_t file_table; /* both are offsets in `tables` */
	uint32_t line_table;
	uint32_t table_count;
	uint32_t unit; /* an index in `unit_files` */
};

static Elf_Data *find_section(Elf *elf, const char *wanted)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    strcmp(elf_strptr(elf, names, header.sh_name) ?: "", wanted) == 0)
			return elf_getdata(section, NULL);
	return NULL;
}

bool is_go_program(Elf *elf)
{
	return find_section(elf, ".go.buildinfo");
}

static bool read_at(const Elf_Data *section, uint64_t offset, void *to, size_t bytes)
{
	if (!section->d_buf || offset > section->d_size || bytes > section->d_size - offset)
		return false;
	memcpy(to, (const char *)section->d_buf + offset, bytes);
	return true;
}

static const char *text_at(const Elf_Data *section, uint64_t offset)
{
	const char *bytes = section->d_buf;

	return offset < section->d_size && memchr(bytes + offset, '\0', section->d_size - offset)
		       ? bytes + offset
		       : NULL;
}

/* Seven bits in each byte, lowest first. 0 past the section's end. */
static uint32_t read_number(const Elf_Data *section, uint64_t *offset)
{
	uint32_t number = 0;
	uint8_t byte = 0x80;

	for (int shift = 0; shift < 32 && (byte & 0x80) && read_at(section, (*offset)++, &byte, 1);
	     shift += 7)
		number |= (uint32_t)(byte & 0x7f) << shift;
	return number;
}

/* A table has pairs: a change of the value, and for how many instructions it then holds. Or -1. */
static int64_t value_at(const Elf_Data *section, const struct header *header, uint32_t table,
			uint64_t distance)
{
	uint64_t offset = header->tables + table, end = 0;
	int64_t value = -1;

	for (uint32_t change; table && ((change = read_number(section, &offset)) || !end) &&
			      offset < section->d_size;) {
		value += change & 1 ? -(int64_t)(change >> 1) - 1 : change >> 1;
		end += (uint64_t)read_number(section, &offset) * header->instruction_bytes;
		if (end > distance)
			return value;
	}
	return -1;
}

static bool find_function(const Elf_Data *section, const struct header *header, uint64_t address,
			  struct function *function)
{
	struct entry pair[2];

	for (uint64_t low = 0, high = header->function_count; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (!read_at(section, header->functions + middle * sizeof(*pair), pair,
			     sizeof(pair)))
			return false;
		if (address < pair[0].address)
			high = middle;
		else if (address >= pair[1].address)
			low = middle + 1;
		else
			return read_at(section, header->functions + pair->function, function,
				       sizeof(*function));
	}
	return false;
}

void go_name_frame(Elf *elf, struct frame *frame)
{
	const Elf_Data *section = find_section(elf, ".gopclntab");
	struct function function;
	struct header header;
	uint64_t distance;
	int64_t file;
	uint32_t name;

	if (!section || !read_at(section, 0, &header, sizeof(header)) || !header.text ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    !find_function(section, &header, frame->address - header.text, &function))
		return;
	frame->function = text_at(section, header.names + function.name);
	distance = frame->address - header.text - function.address;
	file = value_at(section, &header, function.file_table, distance);
	if (file < 0 ||
	    !read_at(section, header.unit_files + (function.unit + (uint64_t)file) * sizeof(name),
		     &name, sizeof(name)))
		return;
	frame->source = text_at(section, header.files + name);
	frame->line = value_at(section, &header, function.line_table, distance);
}
