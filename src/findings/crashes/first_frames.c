// SPDX-License-Identifier: MIT
#include "findings/crashes/first_frames.h"

#include <string.h>

#include "base/globs.h"

#define SHORT_STACK_FRAMES 16

static bool is_named(const struct frame *frame, const char *globs)
{
	return frame->function && frame->kind == FRAME_NATIVE &&
	       globs_match(globs, frame->function);
}

/* Frames that only show an abort. Matched by function, since a static program has no libc.so. */
static bool is_part_of_abort(const struct frame *frame)
{
	return is_named(
		frame,
		"abort __GI_abort raise __GI_raise gsignal __restore_sigs pthread_kill __pthread_kill* "
		"__assert_fail* __GI___assert_fail __assert_perror_fail __libc_assert_fail "
		"__malloc_assert __libc_message* __libc_fatal malloc_printerr __chk_fail "
		"__GI___chk_fail __fortify_fail __GI___fortify_fail __stack_chk_fail "
		"std::terminate __cxxabiv1::__terminate __gnu_cxx::__verbose_terminate_handler "
		"__cxa_throw __cxa_rethrow __cxa_pure_virtual __clang_call_terminate "
		"std::__throw_* std::__glibcxx_assert_fail "
		"*rust_panic *rust_start_panic *rust_begin_unwind std::*::abort_internal "
		"std::process::abort core::panicking::* std::panicking::begin_panic* "
		"std::panicking::panic_handler* std::panicking::*panic_with_hook "
		"core::*::unwrap_failed core::*::expect_failed core::slice::index::*_fail "
		"__sanitizer::Abort __sanitizer::Die __asan::Report* __asan_report_* "
		"g_assertion_message* ");
}

static bool is_start_up(const struct frame *frame)
{
	return is_named(frame, "_start __libc_start_* start_thread clone clone3 __clone* "
			       "thread_start ");
}

static size_t skip_abort(const struct stack *stack)
{
	size_t at = 0;

	for (size_t i = 0; i + 1 < stack->count; i++)
		if (is_part_of_abort(&stack->frames[i]))
			at = i + 1;
	return at;
}

bool frame_is_in_runtime(const struct frame *frame)
{
	static const char modules[] =
		"python[23]* libpython* node nodejs libnode.so* libuv.so* java libjvm.so libjli.so "
		"libjava.so perl perl5* libperl.so* ruby ruby[23]* libruby* php php[78]* php-fpm* "
		"lib[amt]san.so* libubsan.so* libstd-*.so ";

	if (frame_is_in_libc(frame) || (frame->module && globs_match(modules, frame->module)))
		return true;
	if (frame_is_jitted(frame) || frame->kind != FRAME_NATIVE)
		return frame->kind == FRAME_NATIVE;
	return is_part_of_abort(frame) || is_start_up(frame) ||
	       is_named(frame,
			"std::* core::* alloc::* <std::* <core::* <alloc::* <[A-Z]?as?alloc::* "
			"<[iu][0-9]*?as?alloc::* __rust* __rg_* __rdl_* rust_oom __gnu_cxx::* "
			"runtime.* ");
}

static bool is_same_function(const struct frame *a, const struct frame *b)
{
	/* Every Python file has a <module>. */
	if (a->kind != b->kind ||
	    (a->kind != FRAME_NATIVE && strcmp(a->source ?: "", b->source ?: "") != 0))
		return false;
	if (a->function || b->function)
		return a->function && b->function && strcmp(a->function, b->function) == 0;
	return a->address == b->address;
}

/* Adds the frame, unless its function is there already. */
static void add_frame(struct first_frames *first, const struct frame *frame)
{
	for (size_t i = 0; i < first->count; i++)
		if (is_same_function(first->at[i], frame))
			return;
	if (frame->kind != FRAME_NATIVE)
		first->scripted = first->scripted ?: frame;
	else if (!first->own && !frame_is_in_runtime(frame))
		first->own = frame;
	first->at[first->count++] = frame;
}

static bool recurs(const struct stack *stack, const struct frame *frame)
{
	size_t times = 0;

	for (size_t i = 0; i < stack->count; i++)
		times += is_same_function(&stack->frames[i], frame);
	return times >= (stack->count < SHORT_STACK_FRAMES ? 2 : 3);
}

/* An order that does not depend on where in a recursion the stack begins. Own functions lead. */
static bool sorts_before(const struct frame *a, const struct frame *b)
{
	int order = descending(frame_is_in_runtime(b), frame_is_in_runtime(a));

	if (!order)
		order = strcmp(a->function ?: "", b->function ?: "");
	return order ? order < 0 : !a->function && a->address < b->address;
}

/* The top frame is passed over: its line is that of the fault, and not of the call. */
static struct first_frames recursion_of(const struct stack *stack)
{
	const struct frame *end = stack->frames + stack->count, *lead = NULL;
	struct first_frames first = { .is_recursion = true };

	for (const struct frame *frame = stack->frames + 1; frame < end; frame++)
		if (recurs(stack, frame) && (!lead || sorts_before(frame, lead)))
			lead = frame;
	for (; lead && lead < end && first.count < FIRST_FRAMES; lead++)
		if (recurs(stack, lead))
			add_frame(&first, lead);
	return first;
}

static size_t skip_frames(const struct stack *stack, size_t at, bool (*test)(const struct frame *))
{
	while (at < stack->count && test(&stack->frames[at]))
		at++;
	return at;
}

static bool is_native(const struct frame *frame)
{
	return frame->kind == FRAME_NATIVE;
}

/* Of the native frames above `scripted`: the function of libc that was called, and an own one. */
static struct first_frames around_script(const struct stack *stack, size_t scripted)
{
	size_t at = MIN(skip_abort(stack), scripted),
	       caller = skip_frames(stack, at, frame_is_in_libc);
	size_t own = skip_frames(stack, at, frame_is_in_runtime);
	struct first_frames first = { 0 };

	if (caller > at && stack->frames[caller - 1].function)
		add_frame(&first, &stack->frames[caller - 1]);
	if (own < scripted)
		add_frame(&first, &stack->frames[own]);
	else if (!first.count && caller < scripted && !frame_is_jitted(&stack->frames[caller]))
		add_frame(&first, &stack->frames[caller]);
	for (size_t limit = first.count + FIRST_FRAMES;
	     scripted < stack->count && !is_native(&stack->frames[scripted]) && first.count < limit;
	     scripted++)
		add_frame(&first, &stack->frames[scripted]);
	return first;
}

struct first_frames first_frames(const struct stack *stack, bool overflow)
{
	struct first_frames first = overflow ? recursion_of(stack) : (struct first_frames){ 0 };
	size_t end = stack->count, at = skip_abort(stack);
	size_t own = skip_frames(stack, at, frame_is_in_runtime);

	if (first.count)
		return first;
	if (skip_frames(stack, 0, is_native) < end)
		return around_script(stack, skip_frames(stack, 0, is_native));
	first.is_recursion = false;
	/* With no frame of the program's own, an interpreter's still say more than libc's. */
	if (own == end)
		own = skip_frames(stack, at, frame_is_in_libc);
	while (end > own + 1 &&
	       (is_start_up(&stack->frames[end - 1]) || frame_is_in_libc(&stack->frames[end - 1])))
		end--;
	if (own > at && own < end)
		at = at && !stack->frames[own - 1].function ? own : own - 1;
	for (; at < end && first.count < FIRST_FRAMES; at++) {
		/* A JIT's addresses mean nothing to a reader. */
		if (first.count && frame_is_jitted(&stack->frames[at]))
			return first;
		add_frame(&first, &stack->frames[at]);
		if (is_named(&stack->frames[at], "main *::main main.main "))
			return first;
	}
	first.cut = stack->cut && first.count && first.count < FIRST_FRAMES;
	return first;
}
