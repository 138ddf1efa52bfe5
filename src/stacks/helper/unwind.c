// SPDX-License-Identifier: MIT
#include "stacks/helper/unwind.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "stacks/helper/names.h"
#include "stacks/helper/scan.h"

#define ANY_PID 1
#define DWARF_X86_FP 6
#define DWARF_X86_SP 7
#define SCANNED_BYTES 8192
#define CUT_BYTES sizeof(FRAME_SEPARATOR FRAME_CUT)

struct walk {
	struct modules *modules;
	struct answer *answer;
	uint64_t pc; /* where libdw begins */
	uint64_t sp;
	size_t frames;
	bool cut;
	bool without_table; /* the latest frame's code has no unwind table */

	/* For find_caller() */
	uint64_t fp; /* 0 for the thread's own frame pointer */
	size_t checked;
	bool is_stale;
};

/* Returns false if the cell would then leave less than `spare` bytes of its limit. */
static bool append(char *cell, size_t limit, size_t spare, const char *separator, const char *text)
{
	size_t length = strlen(cell);

	snprintf(cell + length, limit - length, "%s%s", length ? separator : "", text);
	if (text_cell_bytes(cell) + spare <= limit)
		return true;
	cell[length] = '\0';
	return false;
}

static void add_build_id(struct answer *answer, const struct module *module)
{
	char pair[MAPPING_PATH_BYTES + sizeof(module->build_id)];

	if (!module || !*module->build_id)
		return;
	snprintf(pair, sizeof(pair), "%s=%s", mapping_name(module->mapping), module->build_id);
	if (!strstr(answer->build_ids, pair))
		append(answer->build_ids, sizeof(answer->build_ids), 0, " ", pair);
}

static void add_frames(struct walk *walk, const struct module *module, uint64_t address)
{
	struct named_address named = names_find(module, address);
	const char *frame = named.frames;

	for (size_t i = 0; i < named.count && !walk->cut; i++, frame += strlen(frame) + 1)
		walk->cut = ++walk->frames == MAX_FRAMES ||
			    !append(walk->answer->text, sizeof(walk->answer->text), CUT_BYTES,
				    FRAME_SEPARATOR, frame);
	if (!named.has_function && !walk->cut)
		add_build_id(walk->answer, module);
	/* A module cannot be unwound without its file. JIT code has frame pointers. */
	walk->cut |= module && !module->file && mapping_name(module->mapping);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	struct walk *walk = context;
	const struct module *module;
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted))
		return DWARF_CB_ABORT;
	/* A return address can be in the next line or function, so step back into the call. */
	pc -= !interrupted;
	module = modules_find(walk->modules, pc);
	if (!module)
		return DWARF_CB_ABORT;
	add_frames(walk, module, pc);
	walk->without_table = lacks_unwind_table(module, pc);
	return walk->cut ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
	bool first = !*thread;

	*thread = context;
	return first ? ANY_PID : 0;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	const struct walk *walk = ((struct modules *)context)->walk;
	struct reads *reads = &walk->answer->reads;

	if (reads->count < MAX_READS)
		reads->offsets[reads->count] = address - raw_stack_sp(walk->modules->stack);
	reads->count++;
	return raw_stack_read(walk->modules->stack, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	/* The index in struct user_regs_struct of each DWARF register. On arm64 they agree. */
	static const size_t x86_indices[] = {
		10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0
	};
	const struct walk *walk = ((struct modules *)context)->walk;
	const struct stack_record *stack = walk->modules->stack;
	unsigned int count = IS_X86 ? ARRAY_SIZE(x86_indices) : ARM64_PC;
	Dwarf_Word words[REGISTER_WORDS];

	for (size_t i = 0; i < count; i++)
		words[i] = stack->registers[IS_X86 ? x86_indices[i] : i];
	words[IS_X86 ? DWARF_X86_SP : ARM64_SP] = walk->sp;
	if (walk->fp)
		words[DWARF_X86_FP] = walk->fp;
	if (IS_X86)
		words[count++] = walk->pc;
	else
		words[ARM64_LR] = raw_stack_return_address(stack);
	dwfl_thread_state_register_pc(thread, walk->pc);
	return dwfl_thread_state_registers(thread, 0, count, words);
}

static bool has_read_past_copy(const struct stack_record *stack, const struct reads *reads)
{
	uint64_t last = reads->count ? reads->offsets[MIN(reads->count, MAX_READS) - 1] : 0;

	return stack->stack_bytes == STACK_BYTES &&
	       raw_stack_sp(stack) + last >= stack->start + STACK_BYTES;
}

/*
 * The stack also holds return addresses of calls that are long over. Unwinding from one of those
 * leads to a word that is no return address, or to the true way out of the program's code.
 */
static int check_frame(Dwfl_Frame *frame, void *context)
{
	struct walk *walk = context;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	if (!walk->checked++)
		return DWARF_CB_OK;
	walk->is_stale = call_returning_to(walk->modules, pc) != CALL_WITHIN;
	return walk->is_stale || walk->checked == MAX_FRAMES ||
			       lacks_unwind_table(modules_find(walk->modules, pc - 1), pc - 1)
		       ? DWARF_CB_ABORT
		       : DWARF_CB_OK;
}

/* Moves *at up to the next word on the stack that a call of `least` or a later kind would return
 * to. */
static bool find_call(const struct walk *walk, uint64_t *at, enum call least, uint64_t *word)
{
	const struct stack_record *stack = walk->modules->stack;

	for (; *at - raw_stack_sp(stack) < SCANNED_BYTES && raw_stack_read(stack, *at, word);
	     *at += sizeof(*word))
		if (call_returning_to(walk->modules, *word) >= least)
			return true;
	return false;
}

static bool unwinds_well(struct walk *walk)
{
	walk->checked = 0;
	walk->is_stale = true;
	dwfl_getthread_frames(walk->modules->dwfl, ANY_PID, check_frame, walk);
	return !walk->is_stale;
}

/*
 * Sets `pc`, `sp` and `fp` to those of the function that called into the code without unwind
 * tables. That code may have changed the frame pointer, which points just below a return address.
 */
static bool find_caller(struct walk *walk)
{
	uint64_t word, above;

	for (uint64_t at = walk->sp; find_call(walk, &at, CALL_OUTWARDS, &word);) {
		walk->pc = word - 1;
		walk->sp = above = at += sizeof(word);
		walk->fp = find_call(walk, &above, CALL_WITHIN, &word) ? above - sizeof(word) : 0;
		if (unwinds_well(walk))
			return true;
	}
	return false;
}

/* libdw would take any value of the frame pointer on trust, so the stack is searched first. */
static void walk_frames(struct walk *walk)
{
	const struct module *module = modules_find(walk->modules, walk->pc);
	const struct walk top = *walk;

	if (IS_X86 && lacks_unwind_table(module, top.pc)) {
		if (find_caller(walk))
			add_frames(walk, module, top.pc);
		else
			*walk = top;
		/* The answer now rests on more words than the cache could compare. */
		walk->answer->reads.count += MAX_READS + 1;
	}
	dwfl_getthread_frames(walk->modules->dwfl, ANY_PID, take_frame, walk);
}

void unwind(struct modules *modules, struct answer *answer)
{
	static const Dwfl_Thread_Callbacks callbacks = { .next_thread = next_thread,
							 .memory_read = read_word,
							 .set_initial_registers = set_registers };
	const struct stack_record *stack = modules->stack;
	struct walk walk = { modules, answer, raw_stack_pc(stack), .sp = raw_stack_sp(stack) };
	const struct module *module;

	*answer = (struct answer){ .kind = ANSWER_FRAMES };
	/* A call through a bad pointer: start from the return address that the call has left. */
	if (!modules_find(modules, walk.pc)) {
		add_frames(&walk, NULL, walk.pc);
		walk.pc = raw_stack_return_address(stack) - 1;
		walk.sp += IS_X86 ? sizeof(walk.pc) : 0;
	}
	modules->walk = &walk;
	if (!modules->is_attached)
		modules->is_attached =
			dwfl_attach_state(modules->dwfl, NULL, ANY_PID, &callbacks, modules);
	if (modules->is_attached)
		walk_frames(&walk);
	else if ((module = modules_find(modules, walk.pc)))
		add_frames(&walk, module, walk.pc);
	modules->walk = NULL;
	if (walk.cut || walk.without_table || has_read_past_copy(stack, &answer->reads))
		append(answer->text, sizeof(answer->text), 0, FRAME_SEPARATOR, FRAME_CUT);
}
