// SPDX-License-Identifier: MIT
#include "model/stack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/globs.h"
#include "base/number.h"
#include "base/text.h"
#include "record.h"

#define FUNCTION_BYTES 400
#define FILE_NAME_BYTES 255

const char *const frame_kind_names[FRAME_KINDS] = { "native", "python", "java" };

static const char *const runtime_tags[FRAME_KINDS] = {
	[FRAME_PYTHON] = "(python)", [FRAME_JAVA] = "(java)"
};

/* A function's name may hold brackets, so a file's name must not. */
static void write_name(struct buffer *out, const char *name, size_t limit, bool is_file)
{
	size_t length = text_fitting_bytes(name, limit);

	for (size_t i = 0; i < length; i++) {
		bool after_blank = !i || name[i - 1] == ' ';
		bool misleads = after_blank && (name[i] == '|' || (is_file && name[i] == '('));

		buffer_append(out, misleads ? "?" : &name[i], 1);
	}
	buffer_puts(out, name[length] ? FRAME_CUT : "");
}

static void write_address(struct buffer *out, const struct frame *frame)
{
	buffer_puts(out, "(");
	if (frame->module) {
		write_name(out, frame->module, FILE_NAME_BYTES, true);
		buffer_puts(out, "+");
	}
	buffer_printf(out, "0x%" PRIx64 ")", frame->address);
}

void frame_write(struct buffer *out, const struct frame *frame)
{
	if (frame->function) {
		write_name(out, frame->function, FUNCTION_BYTES, false);
		buffer_puts(out, " ");
	}
	if (frame->kind == FRAME_NATIVE)
		write_address(out, frame);
	else
		buffer_puts(out, runtime_tags[frame->kind]);
	if (frame->source && frame->line > 0) {
		buffer_puts(out, " ");
		write_name(out, frame->source, FILE_NAME_BYTES, true);
		buffer_printf(out, ":%" PRId64, frame->line);
	}
}

void stack_write(struct buffer *out, const struct frame *frames, size_t count, bool cut)
{
	size_t start = out->length, written = 0;

	for (; written < MIN(count, MAX_FRAMES - 1); written++) {
		size_t before = out->length;

		buffer_puts(out, written ? FRAME_SEPARATOR : "");
		frame_write(out, &frames[written]);
		if (text_cell_bytes(buffer_string(out) + start) +
			    sizeof(FRAME_SEPARATOR FRAME_CUT) >
		    STACK_CELL_BYTES) {
			out->length = before;
			break;
		}
	}
	if (cut || written < count)
		buffer_puts(out, written ? FRAME_SEPARATOR FRAME_CUT : FRAME_CUT);
}

/* The "0x" of the first address that is followed by a closing bracket; or NULL. */
static char *find_address(char *from, char **end)
{
	for (char *at = from; (at = strstr(at, "0x")); at++) {
		*end = at + 2 + strspn(at + 2, "0123456789abcdef");
		if ((at[-1] == '+' || at[-1] == '(') && **end == ')' && strchr(" ", (*end)[1]))
			return at;
	}
	return NULL;
}

/* Parses a runtime's tag or an address at `open`. Returns the closing bracket, or NULL. */
static char *parse_brackets(struct frame *frame, char *open)
{
	char *address, *end;

	for (enum frame_kind kind = FRAME_NATIVE + 1; kind < FRAME_KINDS; kind++) {
		size_t length = strlen(runtime_tags[kind]);

		if (strncmp(open, runtime_tags[kind], length) == 0 && strchr(" ", open[length])) {
			frame->kind = kind;
			return open + length - 1;
		}
	}
	address = find_address(open + 1, &end);
	if (!address)
		return NULL;
	frame->address = strtoull(address, NULL, 16);
	frame->module = address[-1] == '+' ? open + 1 : NULL;
	address[-1] = '\0';
	return end;
}

static struct frame parse_frame(char *text)
{
	struct frame frame = { .function = text };
	char *open = *text == '(' ? text : NULL, *end, *colon;

	for (char *at = text; (at = strstr(at, " (")); at++)
		open = at + 1;
	end = open ? parse_brackets(&frame, open) : NULL;
	if (!end)
		return frame;
	if (open == text)
		frame.function = NULL;
	else
		open[-1] = '\0';
	colon = strrchr(end, ':');
	if (colon && number_parse(colon + 1, 0) > 0) {
		*colon = '\0';
		frame.source = end + 2;
		frame.line = number_parse(colon + 1, 0);
	}
	return frame;
}

void stack_parse(struct stack *stack, const char *cell)
{
	char *next = stack->text;

	snprintf(stack->text, sizeof(stack->text), "%s", cell ? cell : "");
	stack->count = 0;
	stack->cut = false;
	while (next && *next && !stack->cut) {
		char *text = next;

		next = strstr(text, FRAME_SEPARATOR);
		if (next) {
			*next = '\0';
			next += strlen(FRAME_SEPARATOR);
		}
		stack->cut = stack->count == MAX_FRAMES || strcmp(text, FRAME_CUT) == 0;
		if (!stack->cut)
			stack->frames[stack->count++] = parse_frame(text);
	}
}

bool row_calls_for_stack(const struct row *row)
{
	return row->cause == CAUSE_FAULT ||
	       (known(row->signal) && signal_has_stack((__u32)row->signal));
}

bool frame_is_in_libc(const struct frame *frame)
{
	return frame->module &&
	       globs_match("libc.so* libc-2.* libpthread* ld-linux* ld-musl-* libc.musl-* "
			   "libstdc++.so* libc++*.so* libgcc_s.so* [vdso] ",
			   frame->module);
}
