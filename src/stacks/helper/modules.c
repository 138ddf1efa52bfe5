// SPDX-License-Identifier: MIT
#include "stacks/helper/modules.h"

#include <string.h>
#include <unistd.h>

#include "stacks/helper/debug_file.h"

/* Closes `elf`. Returns false if it has no code where the mapping has. */
static bool read_layout(struct module *module, Elf *elf)
{
	const struct mapping *mapping = module->mapping;
	uint64_t file_end = mapping->file_offset + mapping->end - mapping->start;
	bool found = false;
	GElf_Phdr segment;

	write_build_id(module->build_id, elf);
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

/* mprotect() can split one file's code into several mappings, and earlier stacks had it too. */
static struct code_file *find_file(struct modules *modules, const struct module *module,
				   uint64_t bias)
{
	for (struct code_file *file = modules->files; file < modules->files + modules->file_count;
	     file++)
		if (file->bias == bias && file->id.inode == module->mapping->file.inode)
			return file;
	return NULL;
}

/* Takes over `fd`, unless it returns NULL. */
static struct code_file *add_file(struct modules *modules, const struct module *module,
				  uint64_t bias, int fd)
{
	struct code_file *file = &modules->files[modules->file_count];
	const char *name = mapping_name(module->mapping);
	void **data;

	*file = (struct code_file){ module->mapping->file, bias,
				    .dwfl = dwfl_report_elf(modules->dwfl, name, name, fd, bias,
							    true) };
	if (!file->dwfl)
		return NULL;
	memcpy(file->build_id, module->build_id, sizeof(file->build_id));
	dwfl_module_info(file->dwfl, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = file;
	modules->file_count++;
	return file;
}

static void open_module(struct modules *modules, struct module *module, int fd)
{
	const struct mapping *mapping = module->mapping;
	_Alignas(Elf64_Ehdr) char head[MAPPING_HEAD_BYTES];
	GElf_Ehdr header;
	bool is_fixed;
	Elf *elf;

	module->bias = mapping->start - mapping->file_offset;
	if (fd < 0) {
		read_layout(module,
			    elf_memory(memcpy(head, mapping->head, sizeof(head)), sizeof(head)));
		return;
	}
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* Node maps a part of its own executable again, which libdw knows at one address only. */
	is_fixed = gelf_getehdr(elf, &header) && header.e_type == ET_EXEC;
	if (read_layout(module, elf)) {
		uint64_t bias = is_fixed ? 0 : module->bias;

		module->file = find_file(modules, module, bias);
		if (!module->file && (module->file = add_file(modules, module, bias, fd)))
			return;
	}
	close(fd);
}

/* Not so after an exec or a dlclose(), when other code can lie where an open file's did. */
static bool still_fit(const struct modules *modules, const struct stack_record *stack)
{
	if (memcmp(&modules->process, &stack->request.process, sizeof(modules->process)) != 0 ||
	    modules->file_count + stack->mapping_count > MAX_CODE_FILES)
		return false;
	for (size_t i = 0; i < stack->mapping_count; i++) {
		const struct mapping *mapping = &raw_stack_mappings(stack)[i];

		for (size_t j = 0; j < modules->file_count; j++) {
			Dwarf_Addr start, end;

			dwfl_module_info(modules->files[j].dwfl, NULL, &start, &end, NULL, NULL,
					 NULL, NULL);
			if (start < mapping->end && mapping->start < end &&
			    modules->files[j].id.inode != mapping->file.inode)
				return false;
		}
	}
	return true;
}

void modules_open(struct modules *modules, const struct stack_record *stack, const int *fds)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = debug_file_find };

	if (!still_fit(modules, stack))
		modules_close(modules);
	modules->stack = stack;
	modules->process = stack->request.process;
	modules->dwfl = modules->dwfl ?: dwfl_begin(&callbacks);
	if (!modules->dwfl)
		out_of_memory();
	dwfl_report_begin_add(modules->dwfl);
	for (size_t i = 0; i < stack->mapping_count; i++) {
		struct module *module = &modules->at[i];

		*module = (struct module){ .mapping = &raw_stack_mappings(stack)[i] };
		open_module(modules, module, fds[i]);
		if (module->file)
			module->file->mapping_index = i;
	}
	dwfl_report_end(modules->dwfl, NULL, NULL);
}

void modules_close(struct modules *modules)
{
	while (modules->file_count)
		debug_file_close(&modules->files[--modules->file_count]);
	dwfl_end(modules->dwfl);
	modules->dwfl = NULL;
	modules->is_attached = false;
}

struct module *modules_find(struct modules *modules, uint64_t address)
{
	const struct mapping *mapping = raw_stack_mapping_at(modules->stack, address);

	return mapping ? &modules->at[mapping - raw_stack_mappings(modules->stack)] : NULL;
}
