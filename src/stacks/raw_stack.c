// SPDX-License-Identifier: MIT
#include "stacks/raw_stack.h"

#include <string.h>

static const char *bytes_of(const struct stack_record *stack)
{
	return (const char *)(stack + 1);
}

size_t raw_stack_bytes(const struct stack_record *stack)
{
	return sizeof(*stack) + stack->stack_bytes + stack->mapping_count * sizeof(struct mapping);
}

const struct mapping *raw_stack_mappings(const struct stack_record *stack)
{
	return (const struct mapping *)(bytes_of(stack) + stack->stack_bytes);
}

const struct mapping *raw_stack_mapping_at(const struct stack_record *stack, uint64_t address)
{
	const struct mapping *mappings = raw_stack_mappings(stack);

	for (size_t i = 0; i < stack->mapping_count; i++)
		if (address >= mappings[i].start && address < mappings[i].end)
			return &mappings[i];
	return NULL;
}

const struct mapping *raw_stack_mapping_with(const struct stack_record *stack, uint32_t flag)
{
	for (size_t i = 0; i < stack->mapping_count; i++)
		if (raw_stack_mappings(stack)[i].flags & flag)
			return &raw_stack_mappings(stack)[i];
	return NULL;
}

uint64_t raw_stack_pc(const struct stack_record *stack)
{
	return stack->registers[IS_X86 ? X86_IP : ARM64_PC];
}

uint64_t raw_stack_sp(const struct stack_record *stack)
{
	return stack->registers[IS_X86 ? X86_SP : ARM64_SP];
}

static uint64_t without_signature(const struct stack_record *stack, uint64_t word)
{
	uint64_t address = IS_X86 ? word : word & ((UINT64_C(1) << USER_ADDRESS_BITS) - 1);

	return address != word && raw_stack_mapping_at(stack, address) ? address : word;
}

uint64_t raw_stack_return_address(const struct stack_record *stack)
{
	uint64_t word = 0;

	if (!IS_X86)
		return without_signature(stack, stack->registers[ARM64_LR]);
	raw_stack_read(stack, raw_stack_sp(stack), &word);
	return word;
}

bool raw_stack_read(const struct stack_record *stack, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - stack->start;

	if (offset >= stack->stack_bytes || stack->stack_bytes - offset < sizeof(*word))
		return false;
	memcpy(word, bytes_of(stack) + offset, sizeof(*word));
	*word = without_signature(stack, *word);
	return true;
}

const char *mapping_name(const struct mapping *mapping)
{
	if (mapping->flags & MAPPING_VDSO)
		return "[vdso]";
	return *mapping->path ? mapping->path : NULL;
}
