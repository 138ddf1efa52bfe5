// SPDX-License-Identifier: MIT
/* Which lines of last words name the cause. */
#include "capture.h"

#include "model/message.h"

static void assert_message(const char *last_words, const char *expected)
{
	const struct message message = message_of(last_words);
	char *text = message_text(&message);

	assert_string_equal(text ?: "", expected);
	free(text);
}

/* The lines that a recording keeps must give the same message as all of them. */
static void assert_messages(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct buffer kept = { 0 };

		assert_message(cases[i][0], cases[i][1]);
		message_keep_lines(&kept, cases[i][0]);
		assert_message(buffer_string(&kept), cases[i][1]);
		buffer_free(&kept);
	}
}

TEST(a_runtime_s_message_comes_with_the_program_s_own_frame)
{
	const char *const cases[][2] = {
		{ "error: old\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    f()\n"
		  "  File \"/usr/lib/python3.11/socket.py\", line 9\n    raise\ndb.Gone: no server\nbye\n",
		  "db.Gone: no server\nFile \"a.py\", line 1" },
		{ "a.js:2\n\tthrow new Error('x')\n\t^\n\nTypeError [ERR_X]: bad\n"
		  "    at g (node:internal/x:1:2)\n    at f (a.js:2)\n\nNode.js v20.1.0\n",
		  "TypeError [ERR_X]: bad\nat f (a.js:2)" },
		{ "Exception in thread \"main\" a.Wrapped: w\n\tat A.f(A.java:1)\nCaused by: b.Mid\n"
		  "\tat A.g(A.java:2)\nCaused by: c.Root: r\n\tat java.base/B.h(B.java:3)\n"
		  "\tat A.h(A.java:4)\n\t... 2 more\n",
		  "Exception in thread \"main\" a.Wrapped: w\nCaused by: c.Root: r\nat A.h(A.java:4)" },
		{ "\nthread 'main' panicked at a.rs:4:9:\nno port\nnote: run with `RUST_BACKTRACE=1`\n",
		  "thread 'main' panicked at a.rs:4:9: no port" },
		{ "terminate called after throwing an instance of 'E'\n  what():  empty\n",
		  "terminate called after throwing an instance of 'E' what():  empty" },
		{ "==7==ERROR: AddressSanitizer: heap-use-after-free\n    #0 0x1 in f a.c:3\n[...]\n"
		  "Shadow byte legend:\n  Addressable: 00\n==7==ABORTING\n",
		  "==7==ERROR: AddressSanitizer: heap-use-after-free\n#0 0x1 in f a.c:3" },
		{ "panic: nil map\n[signal SIGSEGV]\n\ngoroutine 1 [running]:\npanic({0x1})\n"
		  "\t/usr/lib/go/src/runtime/panic.go:8\nexample.org/errors.Count(...)\n"
		  "\t/srv/main.go:4\nmain.main()\n\t/srv/main.go:8\nexit status 2\n",
		  "panic: nil map\n/srv/main.go:4" },
		{ "a.rb:1:in `f': boom (RuntimeError)\n\tfrom a.rb:2\n",
		  "a.rb:1:in `f': boom (RuntimeError)\nfrom a.rb:2" },
		{ "Fatal Python error: Aborted\n\nCurrent thread 0x1 (most recent call first):\n"
		  "  File \"a.py\", line 2 in f\n  File \"a.py\", line 9 in <module>\n\nExtension modules: x\n",
		  "Fatal Python error: Aborted\nFile \"a.py\", line 2 in f" },
	};

	assert_messages(cases, ARRAY_SIZE(cases));
}

TEST(the_cause_is_shown_and_not_the_closing_remark)
{
	const char *const cases[][2] = {
		{ "[NOTICE] version 2\n[ALERT] cannot bind socket (Address already in use)\n"
		  "[ALERT] Some protocols failed to start their listeners! Exiting.\n",
		  "[ALERT] cannot bind socket (Address already in use)" },
		{ "LOG:  unrecognized configuration parameter \"x\"\nFATAL:  file \"a\" contains errors\n",
		  "LOG:  unrecognized configuration parameter \"x\"" },
		{ "PANIC:  could not write to file: No space left on device\nSTATEMENT:  insert\n",
		  "PANIC:  could not write to file: No space left on device" },
		{ "Can't locate A.pm in @INC at a.pl line 2.\nBEGIN failed--compilation aborted\n",
		  "Can't locate A.pm in @INC at a.pl line 2." },
		{ "1 bind() failed: Address already in use\n2 bind() failed: Address already in use\n"
		  "3 still could not bind()\n",
		  "1 bind() failed: Address already in use\n3 still could not bind()" },
		{ "WARNING: option x is unknown or deprecated\nthe ledger is locked\nExiting\n",
		  "the ledger is locked" },
		{ "Reading the file, at line 2\n>>> 'pasword hunter2'\nBad directive\n",
		  "Bad directive\nReading the file, at line 2" },
		{ "starting\r\n\x1b[31mcannot bind to port 80\x1b[0m\r\nshutting down\r\n",
		  "cannot bind to port 80" },
		{ "error: retrying\na\nb\nc\nd\ne\nout of patience",
		  "error: retrying\nout of patience" },
		{ "missing glyphs: 0\na\nb\nc\nd\ne\nf\nFailed to get info\n",
		  "missing glyphs: 0\nFailed to get info" },
		{ "2 errors found, exiting\n", "2 errors found, exiting" },
		{ "    #0 0x1 in f a.c:1\n    #1 0x2 in main\n", "#0 0x1 in f a.c:1" },
		{ "[INFO] Worker exiting\n", "" },
		{ "\n\n", "" },
	};

	assert_messages(cases, ARRAY_SIZE(cases));
}

TEST(a_long_line_keeps_its_end)
{
	char line[2000];
	struct message message;

	snprintf(line, sizeof(line), "Can't locate A.pm in %1500s at a.pl line 2.", "@INC");
	message = message_of(line);
	assert_holds(message_cause(&message), "Can't locate A.pm in *...* at a.pl line 2.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_runtime_s_message_comes_with_the_program_s_own_frame),
		CASE(the_cause_is_shown_and_not_the_closing_remark),
		CASE(a_long_line_keeps_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
