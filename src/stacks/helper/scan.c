// SPDX-License-Identifier: MIT
#include "stacks/helper/scan.h"

#include <stdlib.h>
#include <string.h>

#include "stacks/helper/go.h"

#define LONGEST_CALL_BYTES 7
#define DIRECT_CALL 0xe8 /* and a 32-bit distance */
#define DIRECT_CALL_BYTES 5
#define INDIRECT 0xff /* the next byte says whether it is a call or a jump, and through what */
#define CALL_THROUGH_GOT 0x15 /* call *DISTANCE(%rip) */
#define JUMP_THROUGH_GOT 0x25
#define PLT_ENTRY_BYTES 8

static bool covers(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	bool found = table && dwarf_cfi_addrframe(table, address, &frame) == 0;

	free(frame);
	return found;
}

bool lacks_unwind_table(const struct module *module, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf_CFI *table;

	if (!module || !module->file || module->bias != module->file->bias ||
	    is_go_program(dwfl_module_getelf(module->file->dwfl, &bias)))
		return false;
	table = dwfl_module_eh_cfi(module->file->dwfl, &bias);
	if (table && covers(table, address - bias))
		return false;
	table = dwfl_module_dwarf_cfi(module->file->dwfl, &bias);
	return !table || !covers(table, address - bias);
}

/* The file's `bytes` at `address`; or NULL. */
static const unsigned char *code_at(const struct module *module, uint64_t address, size_t bytes)
{
	uint64_t offset = address - module->mapping->start + module->mapping->file_offset;
	Dwarf_Addr bias;
	size_t size = 0;
	const char *file = elf_rawfile(dwfl_module_getelf(module->file->dwfl, &bias), &size);

	return file && offset < size && bytes <= size - offset ? (const void *)(file + offset)
							       : NULL;
}

/* An entry may begin with endbr64, and its jump with a prefix. */
static bool is_plt_entry(const struct module *module, uint64_t address)
{
	static const unsigned char endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa }, bnd = 0xf2;
	const unsigned char *code = code_at(module, address, PLT_ENTRY_BYTES);

	if (!code)
		return false;
	code += memcmp(code, endbr64, sizeof(endbr64)) == 0 ? sizeof(endbr64) : 0;
	code += *code == bnd;
	return code[0] == INDIRECT && code[1] == JUMP_THROUGH_GOT;
}

/* `end` is just past the instruction, which is from two to seven bytes long. */
static bool ends_in_indirect_call(const unsigned char *end)
{
	const unsigned char operation_mask = 0x38, call = 0x10;

	for (int bytes = 2; bytes <= LONGEST_CALL_BYTES; bytes++)
		if (end[-bytes] == INDIRECT && (end[1 - bytes] & operation_mask) == call)
			return true;
	return false;
}

enum call call_returning_to(struct modules *modules, uint64_t address)
{
	const struct module *module = IS_X86 ? modules_find(modules, address - 1) : NULL, *callee;
	const unsigned char *end =
		module && module->file
			? code_at(module, address - LONGEST_CALL_BYTES, LONGEST_CALL_BYTES)
			: NULL;
	int32_t distance;

	if (!end)
		return CALL_NONE;
	end += LONGEST_CALL_BYTES;
	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	if (end[-DIRECT_CALL_BYTES - 1] == INDIRECT && end[-DIRECT_CALL_BYTES] == CALL_THROUGH_GOT)
		return lacks_unwind_table(module, address - 1) ? CALL_WITHIN : CALL_OUTWARDS;
	callee = modules_find(modules, address + (uint64_t)distance);
	if (end[-DIRECT_CALL_BYTES] != DIRECT_CALL || !callee || !callee->file)
		return ends_in_indirect_call(end) ? CALL_WITHIN : CALL_NONE;
	if (lacks_unwind_table(module, address - 1))
		return CALL_WITHIN;
	address += (uint64_t)distance;
	return is_plt_entry(callee, address) || lacks_unwind_table(callee, address) ? CALL_OUTWARDS
										    : CALL_WITHIN;
}
