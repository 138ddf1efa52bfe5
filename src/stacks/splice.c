// SPDX-License-Identifier: MIT
#include "stacks/splice.h"

#include <string.h>

#define MAX_CALLED_FRAMES 40 /* leaves room for the runtime's */

static bool runs_frames_of(enum frame_kind kind, const struct frame *frame)
{
	if (kind == FRAME_JAVA)
		return frame_is_jitted(frame);
	return frame->function && strcmp(frame->function, "_PyEval_EvalFrameDefault") == 0;
}

static bool is_in_module_of(const struct frame *frame, const struct frame *other)
{
	return frame->module && other->module && strcmp(frame->module, other->module) == 0;
}

char *stack_splice(const char *native_cell, const char *runtime_cell)
{
	struct frame frames[3 * MAX_FRAMES];
	size_t count = 0, first = 0, last;
	struct stack native, runtime;
	struct buffer cell = { 0 };
	bool has_callers;

	stack_parse(&native, native_cell);
	stack_parse(&runtime, runtime_cell);
	if (!runtime.count)
		return xstrdup(native_cell);
	while (first < native.count && !runs_frames_of(runtime.frames->kind, &native.frames[first]))
		first++;
	last = first;
	for (size_t i = first; i < native.count; i++)
		last = runs_frames_of(runtime.frames->kind, &native.frames[i]) ? i : last;
	has_callers = first < native.count && !runtime.cut && !native.cut;

	for (size_t i = 0; i < MIN(first, MAX_CALLED_FRAMES); i++)
		frames[count++] = native.frames[i];
	for (size_t i = 0; i < runtime.count; i++)
		frames[count++] = runtime.frames[i];
	for (size_t i = last + 1; has_callers && i < native.count; i++)
		if (!is_in_module_of(&native.frames[i], &native.frames[last]))
			frames[count++] = native.frames[i];
	stack_write(&cell, frames, count, runtime.cut);
	return buffer_string(&cell);
}
