// SPDX-License-Identifier: MIT
#include "findings/crashes/first_frames.h"

#include "base/globs.h"

static bool is_named(const struct frame *frame, const char *globs)
{
	return frame->function && globs_match(globs, frame->function);
}

bool frame_is_in_libc(const struct frame *frame)
{
	return frame->module && globs_match("libc.so* libc-2.* libpthread* ld-linux* ld-musl-* "
					    "libstdc++.so* libc++*.so* libgcc_s.so* [vdso] ",
					    frame->module);
}

/* Frames that only show an abort. Matched by function, since a static program has no libc.so. */
static bool is_part_of_abort(const struct frame *frame)
{
	return is_named(
		frame,
		"abort __GI_abort raise __GI_raise gsignal pthread_kill __pthread_kill* "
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

struct first_frames first_frames(const struct stack *stack)
{
	struct first_frames first = { .count = 0 };
	size_t end = stack->count, at = skip_abort(stack), own = at;

	while (own < end && frame_is_in_libc(&stack->frames[own]))
		own++;
	while (end > own + 1 &&
	       (is_start_up(&stack->frames[end - 1]) || frame_is_in_libc(&stack->frames[end - 1])))
		end--;
	if (own > at && own < end)
		at = at && !stack->frames[own - 1].function ? own : own - 1;
	for (; at < end && first.count < FIRST_FRAMES; at++) {
		/* A JIT's addresses mean nothing to a reader, and differ from life to life. */
		if (first.count && !stack->frames[at].module && !stack->frames[at].function)
			break;
		first.at[first.count++] = &stack->frames[at];
		if (is_named(&stack->frames[at], "main *::main "))
			break;
	}
	return first;
}
