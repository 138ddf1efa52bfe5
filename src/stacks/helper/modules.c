// SPDX-License-Identifier: MIT
#include "stacks/helper/modules.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "stacks/protocol.h"

static void write_hex(char hex[2 * BUILD_ID_BYTES + 1], const void *bytes, ssize_t count)
{
	*hex = '\0';
	for (ssize_t i = 0; i < count && count <= BUILD_ID_BYTES; i++)
		snprintf(hex + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

/*
 * libdw calls this for a module's debug file, and then once more if that refers to a shared file
 * made by dwz. libdw's own callbacks would search, and ask debuginfod.
 */
static int ask_for_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word crc, char **found)
{
	static struct answer request = { .kind = ANSWER_NEEDS_FILE };
	char hex[2 * BUILD_ID_BYTES + 1];
	const void *id = NULL;
	const char *path = "";
	Dwarf_Addr bias;
	ssize_t bytes;

	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias == (Dwarf_Addr)-1)
		bytes = dwelf_elf_gnu_build_id(dwfl_module_getelf(module, &bias), &id);
	else
		bytes = dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &bias), &path,
						     &id);
	write_hex(hex, id, bytes);
	if (!*hex)
		return -1;
	if (strncmp(path, DEBUG_FOLDER, strlen(DEBUG_FOLDER)) == 0)
		snprintf(request.text, sizeof(request.text), "%s", path + strlen(DEBUG_FOLDER));
	else
		snprintf(request.text, sizeof(request.text), ".build-id/%.2s/%s.debug", hex,
			 hex + 2);
	if (send(HELPER_SOCKET, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -1;
	return protocol_receive_file(HELPER_SOCKET);
}

/* Closes `elf`. Returns false if it has no code where the mapping has. */
static bool read_layout(struct module *module, Elf *elf)
{
	const struct mapping *mapping = module->mapping;
	uint64_t file_end = mapping->file_offset + mapping->end - mapping->start;
	const void *id = NULL;
	ssize_t id_bytes = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	bool found = false;
	GElf_Phdr segment;

	write_hex(module->build_id, id, id_bytes);
	for (int i = 0; !found && gelf_getphdr(elf, i, &segment); i++) {
		found = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
			segment.p_offset < file_end &&
			segment.p_offset + segment.p_filesz > mapping->file_offset;
		if (found)
			module->bias -= segment.p_vaddr - segment.p_offset;
	}
	elf_end(elf);
	return found;
}

static void open_module(struct modules *modules, struct module *module, int fd)
{
	const struct mapping *mapping = module->mapping;
	_Alignas(Elf64_Ehdr) char head[MAPPING_HEAD_BYTES];
	const char *name = mapping_name(mapping);

	module->bias = mapping->start - mapping->file_offset;
	if (fd < 0) {
		read_layout(module,
			    elf_memory(memcpy(head, mapping->head, sizeof(head)), sizeof(head)));
		return;
	}
	if (read_layout(module, elf_begin(fd, ELF_C_READ_MMAP, NULL))) {
		/* mprotect() can split one file's code into several mappings. */
		for (const struct module *other = modules->at; other < module; other++)
			if (other->dwfl && other->bias == module->bias &&
			    other->mapping->file.inode == mapping->file.inode)
				module->dwfl = other->dwfl;
		if (!module->dwfl && (module->dwfl = dwfl_report_elf(modules->dwfl, name, name, fd,
								     module->bias, true)))
			return;
	}
	close(fd);
}

void modules_open(struct modules *modules, const struct stack_record *stack, const int *fds)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = ask_for_debug_file };

	*modules = (struct modules){ .stack = stack, .dwfl = dwfl_begin(&callbacks) };
	if (!modules->dwfl)
		out_of_memory();
	for (size_t i = 0; i < stack->mapping_count; i++) {
		modules->at[i].mapping = &raw_stack_mappings(stack)[i];
		open_module(modules, &modules->at[i], fds[i]);
	}
	dwfl_report_end(modules->dwfl, NULL, NULL);
}

void modules_close(struct modules *modules)
{
	dwfl_end(modules->dwfl);
}

struct module *modules_find(struct modules *modules, uint64_t address)
{
	const struct mapping *mapping = raw_stack_mapping_at(modules->stack, address);

	return mapping ? &modules->at[mapping - raw_stack_mappings(modules->stack)] : NULL;
}
