/* SPDX-License-Identifier: MIT */
/* Accessors for the record in which the BPF programs send a stack. */
#pragma once

#include "base/base.h"
#include "stack_record.h"

/* Otherwise arm64: the BPF programs take no stack on any other architecture. */
#ifdef __x86_64__
#define IS_X86 true
#else
#define IS_X86 false
#endif

/* Without the Python frames, which follow. */
size_t raw_stack_bytes(const struct stack_record *stack);
const struct mapping *raw_stack_mappings(const struct stack_record *stack);

/* The first mapping with that enum mapping_flag; or NULL. */
const struct mapping *raw_stack_mapping_with(const struct stack_record *stack, uint32_t flag);

/* NULL if no code is there. */
const struct mapping *raw_stack_mapping_at(const struct stack_record *stack, uint64_t address);

uint64_t raw_stack_pc(const struct stack_record *stack);
uint64_t raw_stack_sp(const struct stack_record *stack);

/* Where a function that has only just been called would return to. */
uint64_t raw_stack_return_address(const struct stack_record *stack);

/* Returns false outside the copy. A return address comes without arm64's PAC signature. */
bool raw_stack_read(const struct stack_record *stack, uint64_t address, uint64_t *word);

/* The base name of the mapped file; NULL for code in no file, such as a JIT's. */
const char *mapping_name(const struct mapping *mapping);
