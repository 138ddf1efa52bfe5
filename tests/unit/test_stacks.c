// SPDX-License-Identifier: MIT
/* The Stack cell, and the crash sites that a finding shows. */
#include "capture.h"

#include <signal.h>

#include "base/text.h"
#include "fake.h"
#include "model/stack.h"
#include "text/crash_sites.h"

#define LIBC(function) function "(libc.so.6+0x1) | "
#define APP(function) function " (app+0x2) app.c:7 | "
#define START LIBC("") LIBC("__libc_start_main ") "_start (app+0x3)"

TEST(a_frame_comes_back_as_it_was_written)
{
	for (int round = 0; round < 3000; round++) {
		char function[20], module[20], source[20];
		const struct frame frame = { round % 2 ? function : NULL,
					     module,
					     0x11a9,
					     round % 3 ? source : NULL,
					     round % 3 ? 41 : 0,
					     (enum frame_kind)random_below(FRAME_KINDS) };
		struct buffer cell = { 0 }, again = { 0 };
		struct stack stack;

		random_text(function, sizeof(function));
		random_text(module, sizeof(module));
		random_text(source, sizeof(source));
		snprintf(function + random_below(8), 12, "%s",
			 round % 5 ? "f (a | b)" : "(x+0x1) ");
		frame_write(&cell, &frame);
		stack_parse(&stack, buffer_string(&cell));
		assert_int_equal(stack.count, 1);
		assert_int_equal(stack.frames->kind, frame.kind);
		assert_int_equal(stack.frames->address, frame.kind == FRAME_NATIVE ? 0x11a9 : 0);
		assert_int_equal(stack.frames->line, frame.line);
		frame_write(&again, stack.frames);
		assert_string_equal(buffer_string(&again), cell.data);
		buffer_free(&cell);
		buffer_free(&again);
	}
}

TEST(a_cell_s_size_is_known_before_it_is_written)
{
	for (int round = 0; round < 1000; round++) {
		char text[40], escaped[TEXT_ESCAPED_BYTES(sizeof(text))];
		size_t bytes;

		random_text(text, sizeof(text));
		bytes = text_escape(escaped, text, ESCAPE_CELL) + 2;
		for (const char *at = text; *at; at++)
			bytes += *at == '"';
		assert_int_equal(text_cell_bytes(text), bytes);
	}
}

TEST(the_first_frames_leave_out_abort_and_the_start)
{
	const char *const cases[][2] = {
		{ LIBC("") APP("parse") APP("main") START,
		  "libc.so.6+0x1 < parse (app.c:7) < main (app.c:7)" },
		{ LIBC("") LIBC("") LIBC("printf ") APP("main") START, "printf < main (app.c:7)" },
		{ LIBC("") LIBC("raise ") LIBC("abort ") LIBC("") APP("check") START,
		  "check (app.c:7)" },
		{ LIBC("raise ") APP("on_abort") LIBC("") LIBC("abort ") LIBC("free ") APP("drop")
			  START,
		  "free < drop (app.c:7)" },
		{ "std::sys::unix::abort_internal (a+0x1) | core::panicking::panic_fmt (a+0x2) | "
		  "core::option::expect_failed (a+0x3) | router::main (a+0x4) | "
		  "std::panicking::catch_unwind<core::panic::X> (a+0x5) | main (a+0x6)",
		  "router::main" },
		{ "a (x+0x1) | b (x+0x1) | c (x+0x1) | d (x+0x1) | e (x+0x1) | ...",
		  "a < b < c < d" },
		{ "(0x0) | call (x+0x1) | (0x7f00) | (0x7f10)", "0x0 < call" },
		{ LIBC("") "...", "libc.so.6+0x1 < ..." },
		{ "std::process::abort (a+0x1) | std::alloc::rust_oom (a+0x1) | __rg_oom (a+0x1) | "
		  "alloc::alloc::handle_alloc_error (a+0x2) | alloc::vec::from_elem (a+0x3) | "
		  "app::load (a+0x3) | app::main (a+0x4) | std::rt::lang_start (a+0x5)",
		  "alloc::vec::from_elem < app::load < app::main" },
		{ "edited by someone", "edited by someone" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(fmt_stack(cases[i][0], false).text, cases[i][1]);
}

TEST(a_recursion_is_folded)
{
	const char *const cycle[] = { APP("list"), APP("item"), APP("value") };

	assert_string_equal(
		fmt_stack(APP("leaf") APP("walk") APP("walk") APP("walk") APP("main") START, false)
			.text,
		"leaf (app.c:7) < walk (app.c:7) < main (app.c:7)");
	for (size_t top = 0; top < 6; top++) {
		struct buffer cell = { 0 };

		buffer_puts(&cell, top < 3 ? "" : LIBC("printf ") APP("trace"));
		for (size_t i = 0; i < 60; i++)
			buffer_puts(&cell, cycle[(top + i) % 3]);
		buffer_puts(&cell, "...");
		assert_string_equal(
			fmt_stack(buffer_string(&cell), true).text,
			"item (app.c:7) < value (app.c:7) < list (app.c:7), over and over");
		buffer_free(&cell);
	}
}

/* The lines below the first finding's headline. Frees the fake. */
static const char *sites_of(struct fake *fake, size_t findings)
{
	struct report *report = fake_report(fake, NULL);
	FILE *out = capture_begin();
	struct site_lines lines;

	assert_int_equal(report->findings.count, findings);
	fmt_sites(&lines, report_coverage(report), report->findings.at, true);
	for (size_t i = 0; i < lines.count; i++)
		fprintf(out, "%s\n", lines.at[i].text);
	report_free(report);
	fake_free(fake);
	return capture_end();
}

TEST(lives_without_a_stack_are_counted_in_no_site)
{
	struct fake *fake = fake_new(FAKE_MEASURED | HAS_STACKS);

	for (int64_t pid = 100; pid < 110; pid++, fake_next_sample(fake))
		fake_exit(fake, pid, "app", 0, 1, KILLED_BY(SIGABRT))->stack =
			pid < 107 ? APP("check") START : NULL;
	assert_string_equal(sites_of(fake, 3), "in check (app.c:7) (7 runs)\n");
}

TEST(messages_that_differ_only_in_numbers_are_one_site)
{
	struct fake *fake = fake_new(FAKE_MEASURED);

	for (int64_t pid = 100; pid < 107; pid++, fake_next_sample(fake))
		fake_exit(fake, pid, "app", 0, 1, 1)->last_words =
			pid % 3 ? fake_text(fake, "[%d] no disk", (int)pid) : "no network";
	assert_string_equal(
		sites_of(fake, 1),
		"last words: [106] no disk (5 runs)\nlast words: no network (2 runs)\n");
}

TEST(words_tell_apart_the_aborts_of_a_runtime)
{
	const char *const words[] = { NULL, "FATAL ERROR: heap limit", "Assertion failed: x",
				      NULL };
	struct fake *fake = fake_new(FAKE_MEASURED);

	for (int64_t pid = 100; pid < 108; pid++, fake_next_sample(fake)) {
		struct row *row = fake_exit(fake, pid, "app", 0, 1, KILLED_BY(SIGABRT));

		row->stack = LIBC("abort ") "node::Abort (libnode.so.108+0x1)";
		row->last_words = words[pid % 4];
	}
	assert_string_equal(sites_of(fake, 3),
			    "in node::Abort (6 runs)\nlast words: FATAL ERROR: heap limit\n"
			    "in node::Abort (2 runs)\nlast words: Assertion failed: x\n");
}

TEST(sites_are_limited_but_no_crash_is_lost)
{
	struct fake *fake = fake_new(FAKE_MEASURED);

	for (int64_t pid = 100; pid < 150; pid++, fake_next_sample(fake))
		fake_exit(fake, pid, "app", 0, 1, KILLED_BY(SIGSEGV))->stack =
			fake_text(fake, "f%d (app+0x1)", (int)pid);
	assert_holds(sites_of(fake, 1 + MAX_SITES + 1), "(1 run)\nand elsewhere (47 runs)\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_frame_comes_back_as_it_was_written),
		CASE(a_cell_s_size_is_known_before_it_is_written),
		CASE(the_first_frames_leave_out_abort_and_the_start),
		CASE(a_recursion_is_folded),
		CASE(lives_without_a_stack_are_counted_in_no_site),
		CASE(messages_that_differ_only_in_numbers_are_one_site),
		CASE(words_tell_apart_the_aborts_of_a_runtime),
		CASE(sites_are_limited_but_no_crash_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
