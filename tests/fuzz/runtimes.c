// SPDX-License-Identifier: MIT
/* The input as a Python frame with its line table, as a JVM's report, and as samples' stacks. */
#include "fuzz.h"

#include "model/stack.h"
#include "stacks/helper/java.h"
#include "stacks/profile.h"
#include "stacks/python.h"
#include "stacks/splice.h"

/* The BPF program sets the table's length and the version. The process chooses the rest. */
static char *frames_of_python(const uint8_t *data, size_t size)
{
	size_t bytes = roundup(MAX(size, sizeof(struct python_frame)), sizeof(__u64));
	struct stack_record *stack = xcalloc(1, sizeof(*stack) + bytes);
	struct python_frame *frame = memcpy(stack + 1, data, size);
	char *frames;

	frame->table_bytes = bytes - sizeof(*frame);
	stack->python_bytes = (__u32)bytes;
	stack->python_minor = (__u16)(9 + size % 3);
	frames = python_frames(stack);
	free(stack);
	return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *python = frames_of_python(data, size);
	char *cells[] = { stack_splice(text, python), python, NULL };

	cells[2] = java_frames(text, 1);
	assert(strlen(cells[0]) <= STACK_CELL_BYTES || !*python);
	free(profile_shared_stack(cells, ARRAY_SIZE(cells)).stack);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		free(cells[i]);
	free(text);
	return 0;
}
