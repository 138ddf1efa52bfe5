/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * CPython's frames. The interpreter keeps its thread state in a register or on the stack, so that
 * is searched for a pointer to something that holds the thread's own ID. No symbol is needed.
 */
#pragma once

#include "stack_buffer.bpf.h"

#define MAX_CANDIDATES 1024
#define PTHREAD_BYTES 4096 /* on arm64, pthread_self() lies up to this far below the register */

/* Offsets that all versions share */
#define OBJECT_TYPE 8
#define OBJECT_LENGTH 16
#define TYPE_NAME 24
#define TYPE_SIZE 32
#define BYTES_DATA 32
#define STR_STATE 32
#define FIRST_THREAD_ID 136 /* every version has its thread_id in the words from here */
#define THREAD_ID_WORDS 6

#define STR_CHAR_BYTES(state) ((state) >> 2 & 7)
#define STR_COMPACT 0x20
#define STR_ASCII 0x40
#define OWNED_BY_C 3 /* from this owner on, a frame only marks a call from C */

/* Offsets in the structs of one version, from its headers. 0 for a member that it lacks. */
struct python_layout {
	__u8 minor;
	struct {
		__u8 thread_id, top_frame;
		__s8 in_cframe; /* `top_frame` leads to a struct that has it here; or -1 */
	} state;
	struct {
		__u8 previous, code, position, owner;
		__u16 size; /* up to 3.10, where a frame is an object */
	} frame;
	struct {
		__u8 file, name, first_line, lines;
		__u8 size; /* since 3.11 also where the bytecode begins */
	} code;
	struct {
		__u8 ascii, other;
	} str;
};

static const struct python_layout python_layouts[] = {
	{ 9, { 176, 24, -1 }, { 24, 32, 104, 0, 368 }, { 104, 112, 40, 120, 176 }, { 48, 72 } },
	{ 10, { 176, 24, -1 }, { 24, 32, 96, 0, 360 }, { 104, 112, 40, 120, 176 }, { 48, 72 } },
	{ 11, { 152, 56, 8 }, { 48, 32, 56, 69, 0 }, { 112, 120, 72, 136, 184 }, { 48, 72 } },
	{ 12, { 136, 56, 0 }, { 8, 0, 56, 70, 0 }, { 112, 120, 68, 136, 192 }, { 40, 56 } },
	{ 13, { 152, 72, -1 }, { 8, 0, 56, 70, 0 }, { 112, 120, 68, 136, 200 }, { 40, 56 } },
	{ 14, { 152, 72, -1 }, { 8, 0, 56, 74, 0 }, { 112, 120, 68, 136, 208 }, { 40, 56 } },
};

#define PYTHON_LAYOUTS (sizeof(python_layouts) / sizeof(*python_layouts))

static __always_inline const struct python_layout *python_layout(__u64 index)
{
	barrier_var(index);
	if (index >= PYTHON_LAYOUTS)
		return NULL;
	barrier_var(index);
	return &python_layouts[index];
}

/* 0 if it cannot be read. */
static __always_inline __u64 word_at(const struct stack_reader *reader, __u64 address)
{
	__u64 word = 0;

	read_user(reader->task, &word, sizeof(word), address);
	return word;
}

static __always_inline bool is_thread_id(__u64 word, __u64 thread_pointer)
{
	return thread_pointer - word <= (is_x86() ? 0 : PTHREAD_BYTES);
}

static __always_inline bool is_c_frame(const struct stack_reader *reader,
				       const struct python_layout *layout, __u64 frame)
{
	return layout->frame.owner &&
	       (__u8)word_at(reader, frame + layout->frame.owner) >= OWNED_BY_C;
}

/* 0 unless the frame leads to a code object of the layout's size. That tells versions apart. */
static __always_inline __u64 code_of(const struct stack_reader *reader,
				     const struct python_layout *layout, __u64 frame)
{
	/* 3.14 keeps a tag in the lowest bit. */
	__u64 code = word_at(reader, frame + layout->frame.code) & ~1ULL;
	__u64 type = word_at(reader, code + OBJECT_TYPE);
	__u64 name = word_at(reader, word_at(reader, type + TYPE_NAME));

	return STARTS_WITH((char *)&name, "code\0") &&
			       word_at(reader, type + TYPE_SIZE) == layout->code.size
		       ? code
		       : 0;
}

/* `position` is the thread state to try. If the layout fits, it becomes the top frame. */
static long try_layout(__u64 index, struct stack_reader *reader)
{
	const struct python_layout *layout = python_layout(index);
	struct stack_buffer *buffer = reader->buffer;
	__u64 frame;

	if (!layout || !is_thread_id(word_at(reader, buffer->position + layout->state.thread_id),
				     thread_pointer(reader->task)))
		return false;
	frame = word_at(reader, buffer->position + layout->state.top_frame);
	if (layout->state.in_cframe >= 0)
		frame = word_at(reader, frame + layout->state.in_cframe);
	if (is_c_frame(reader, layout, frame))
		frame = word_at(reader, frame + layout->frame.previous);
	if (!code_of(reader, layout, frame) ||
	    (layout->frame.size && word_at(reader, word_at(reader, frame + OBJECT_TYPE) +
							   TYPE_SIZE) != layout->frame.size))
		return false;
	buffer->position = frame;
	buffer->python_layout = index;
	buffer->record.python_minor = layout->minor;
	return true;
}

/* A read of a device's memory can change the device, and one of a shared file can wait for it. */
__noinline int is_plain_memory(const struct stack_buffer *buffer, __u64 address)
{
	struct vm_area_struct *vma = buffer ? (void *)find_mapping(buffer, address) : NULL;

	return (BPF_CORE_READ(vma, vm_flags) & (VM_WRITE | VM_SHARED | VM_IO | VM_PFNMAP)) ==
	       VM_WRITE;
}

struct id_words {
	__u64 at[THREAD_ID_WORDS];
};

__noinline int holds_thread_id(const struct id_words *words, __u64 thread_pointer)
{
	for (int i = 0; words && i < THREAD_ID_WORDS; i++)
		if (is_thread_id(words->at[i], thread_pointer))
			return true;
	return false;
}

/* The registers come first, and then the words of the stack. */
static long try_word(__u64 index, struct stack_reader *reader)
{
	struct stack_buffer *buffer = reader->buffer;
	__u64 offset = 8 * (index - REGISTER_WORDS), word;
	struct id_words ids = {};

	barrier_var(index);
	barrier_var(offset);
	if (index < REGISTER_WORDS)
		word = buffer->record.registers[index];
	else if (offset < STACK_BYTES && offset < buffer->record.stack_bytes)
		word = *(__u64 *)(buffer->data + offset);
	else
		return true;
	if (word % 8 || !may_be_pointer(buffer, word) || !is_plain_memory(buffer, word))
		return false;
	if (!read_user(reader->task, &ids, sizeof(ids), word + FIRST_THREAD_ID))
		return false;
	buffer->position = word;
	if (holds_thread_id(&ids, thread_pointer(reader->task)))
		bpf_loop(PYTHON_LAYOUTS, try_layout, reader, 0);
	return buffer->record.python_minor || ++buffer->lookups > MAX_CANDIDATES;
}

static __always_inline bool copy_str(const struct stack_reader *reader,
				     const struct python_layout *layout, struct python_text *text,
				     __u64 str, bool keep_end)
{
	__u64 state = word_at(reader, str + STR_STATE);
	__u64 bytes = word_at(reader, str + OBJECT_LENGTH) * STR_CHAR_BYTES(state);
	__u64 from = str + (state & STR_ASCII ? layout->str.ascii : layout->str.other);

	text->char_bytes = STR_CHAR_BYTES(state);
	text->is_cut = bytes > PYTHON_TEXT_BYTES;
	if (bytes > PYTHON_TEXT_BYTES) {
		from += keep_end ? bytes - PYTHON_TEXT_BYTES : 0;
		bytes = PYTHON_TEXT_BYTES;
	}
	text->bytes = bytes;
	return (state & STR_COMPACT) && read_user(reader->task, text->data, bytes, from);
}

static __always_inline __s32 offset_of(const struct stack_reader *reader,
				       const struct python_layout *layout, __u64 frame, __u64 code)
{
	__u64 position = word_at(reader, frame + layout->frame.position);

	if (layout->minor > 10)
		return (__s32)(position - code - layout->code.size);
	return (__s32)(layout->minor == 10 ? 2 * position : position);
}

/* Adds the frame at `position`, and moves on to its caller. */
static long copy_frame(__u64 index, struct stack_reader *reader)
{
	struct stack_buffer *buffer = reader->buffer;
	const struct python_layout *layout = python_layout(buffer->python_layout);
	__u64 frame = buffer->position, used = bytes_in_use(buffer), code, table, table_bytes;
	struct python_frame *copy;

	buffer->record.python_is_whole = !frame;
	barrier_var(used);
	if (!layout || !frame || used > sizeof(buffer->data) - sizeof(*copy) - PYTHON_TABLE_BYTES)
		return true;
	buffer->position = word_at(reader, frame + layout->frame.previous);
	if (is_c_frame(reader, layout, frame))
		return false;
	copy = (void *)(buffer->data + used);
	code = code_of(reader, layout, frame);
	if (!code ||
	    !copy_str(reader, layout, &copy->function, word_at(reader, code + layout->code.name),
		      false) ||
	    !copy_str(reader, layout, &copy->file, word_at(reader, code + layout->code.file), true))
		return true;
	copy->first_line = (__s32)word_at(reader, code + layout->code.first_line);
	copy->offset = offset_of(reader, layout, frame, code);
	table = word_at(reader, code + layout->code.lines);
	table_bytes = word_at(reader, table + OBJECT_LENGTH);
	barrier_var(table_bytes);
	if (table_bytes > PYTHON_TABLE_BYTES)
		table_bytes = PYTHON_TABLE_BYTES;
	if (!read_user(reader->task, copy + 1, table_bytes, table + BYTES_DATA))
		table_bytes = 0;
	copy->table_bytes = table_bytes;
	buffer->record.python_bytes += sizeof(*copy) + ((table_bytes + 7) & ~7);
	return false;
}

/* After the last mapping has been added. */
static __always_inline void add_python_frames(struct stack_reader *reader)
{
	reader->buffer->lookups = 0;
	bpf_loop(REGISTER_WORDS + STACK_BYTES / 8, try_word, reader, 0);
	/* Each call from C adds a frame that is passed over. */
	if (reader->buffer->record.python_minor)
		bpf_loop(2 * MAX_PYTHON_FRAMES, copy_frame, reader, 0);
}
