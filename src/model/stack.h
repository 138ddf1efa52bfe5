/* SPDX-License-Identifier: MIT */
/* The Stack cell: frames such as `parse_header (thumbd+0x11a9) header.c:41`, innermost first. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"

#define MAX_FRAMES 64
#define FRAME_SEPARATOR " | "
#define FRAME_CUT "..." /* ends a name or a stack that was cut */

/* Limits on the cells as written, so that no row exceeds the reader's MAX_LINE_BYTES. */
#define STACK_CELL_BYTES 8192
#define BUILD_IDS_CELL_BYTES 4096

/* A runtime's frame has no address, and is written as `load (python) billing.py:12`. */
enum frame_kind {
	FRAME_NATIVE,
	FRAME_PYTHON,
	FRAME_JAVA,
	FRAME_KINDS,
};

extern const char *const frame_kind_names[FRAME_KINDS];

/* A field that is not known is NULL or 0. */
struct frame {
	const char *function;
	const char *module; /* without one, the address is the process's own */
	uint64_t address;
	const char *source;
	int64_t line;
	enum frame_kind kind;
};

/* Code in no file is a JIT's, and its addresses differ from life to life. */
static inline bool frame_is_jitted(const struct frame *frame)
{
	return !frame->module && !frame->function;
}

/* The C++ library, libgcc, the dynamic loader and the vDSO count as libc. */
bool frame_is_in_libc(const struct frame *frame);

struct stack {
	struct frame frames[MAX_FRAMES];
	size_t count;
	bool cut;
	char text[STACK_CELL_BYTES + 1]; /* which the frames point into */
};

/* Long names are cut, and what could be taken for a separator is changed. */
void frame_write(struct buffer *out, const struct frame *frame);

/* Appends a Stack cell. It ends in FRAME_CUT if `cut` is set, or if not all frames fit. */
void stack_write(struct buffer *out, const struct frame *frames, size_t count, bool cut);

/* `cell` may be any text, or NULL. What is not a frame is taken for a function's name. */
void stack_parse(struct stack *stack, const char *cell);

/* Whether the recorder tries to take a stack for this kind of exit. */
bool row_calls_for_stack(const struct row *row);
