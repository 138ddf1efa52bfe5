// SPDX-License-Identifier: MIT
/* Last words without --stderr: when they are heard, which lines are kept, and what is masked. */
#include "unit.h"

#include <signal.h>
#include <sys/wait.h>

#include "collect/bpf/last_words.h"
#include "collect/bpf/listener.h"
#include "collect/bpf/secrets.h"
#include "model/message.h"

#define START_NS (1000 * NS_PER_S)
#define FAILED W_EXITCODE(1, 0)

static void assert_masked(const char *text, const char *expected)
{
	struct buffer out = { 0 };

	mask_secrets(&out, text);
	assert_string_equal(buffer_string(&out), expected ?: text);
	buffer_free(&out);
}

TEST(secrets_are_masked_however_they_are_written)
{
	static const char *const cases[][2] = {
		{ "postgres://app:s3cr3t@db/x", "postgres://app:***@db/x" },
		{ "redis://:p@ss/w@cache:6379 refused", "redis://:***@cache:6379 refused" },
		{ "password=a,b c", "password=*** c" },
		{ "PGPASSWORD=x DB_PASS=y", "PGPASSWORD=*** DB_PASS=***" },
		{ "AWS_SECRET_ACCESS_KEY: x", "AWS_SECRET_ACCESS_KEY: ***" },
		{ "{\"apiKey\": \"a \\\" b\", \"n\": 1}", "{\"apiKey\": \"***\", \"n\": 1}" },
		{ "{\\\"token\\\":\\\"x\\\"}", "{\\\"token\\\":\\\"***\\\"}" },
		{ "{'secret' => 'a b'}", "{'secret' => '***'}" },
		{ "connect(password=b'a b')", "connect(password=b'***')" },
		{ "GET https://h/p?access_token=x", "GET https://h/p?access_token=***" },
		{ "run --password x --user u", "run --password *** --user u" },
		{ "['--token', 'x']", "['--token', '***']" },
		{ "Authorization: Basic eDp5\nnext", "Authorization: ***\nnext" },
		{ "bad token 'x'", "bad token '***'" },
		{ "my key is abc123", "my key is ***" },
		{ "db.password = x", "db.password = ***" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_masked(cases[i][0], cases[i][1]);
}

TEST(prose_that_only_speaks_of_secrets_is_left_alone)
{
	static const char *const cases[] = {
		"KeyError: 'DATABASE_URL'",
		"password authentication failed for user \"app\"",
		"token is expired",
		"/etc/ssl/tls.key: No such file or directory",
		"monkey=banana keyboard: none",
		"http://db:5432/x refused",
		"panicked in token::parse",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_masked(cases[i], NULL);
}

/* As the kernel would have kept it. Write N came N seconds after time 0. */
static struct long_stderr_record *record_of(const char *const *writes, size_t count)
{
	static struct long_stderr_record whole;
	struct stderr_record *record = &whole.record;

	*record = (struct stderr_record){ 0 };
	for (size_t i = 0; i < count; i++) {
		record->burst_start = record->total;
		record->marks[record->mark_count++] =
			(struct write_mark){ (uint32_t)i * 1000, (uint32_t)record->total };
		memcpy(record->head, writes[i], strnlen(writes[i], BURST_HEAD_BYTES));
		for (const char *at = writes[i]; *at; at++, record->total++)
			record->tail[record->total % STDERR_BYTES] =
				whole.ring[record->total % LONG_BURST_BYTES] = *at;
	}
	return &whole;
}

static void assert_cell(struct words_cell *words, const char *expected)
{
	assert_string_equal(words->text ?: "", expected);
	free(words->text);
}

static void assert_kept(struct words_cell words, const char *const *writes, size_t count,
			const char *expected)
{
	last_words_add(&words, &record_of(writes, count)->record,
		       sizeof(struct long_stderr_record));
	assert_cell(&words, expected);
}

static void assert_digest(const char *text, const char *expected)
{
	assert_kept((struct words_cell){ 0 }, &text, 1, expected);
}

TEST(only_the_lines_that_say_most_are_kept)
{
	assert_digest("user=ann logged in\nTraceback (most recent call last):\n"
		      "  File \"a.py\", line 9, in <module>\n    main()\n"
		      "  File \"a.py\", line 3, in main\n    raise Oops('x')\nOops: x\n",
		      "  File \"a.py\", line 3, in main\nOops: x\n");
	assert_digest(
		"started\nException in thread \"main\" java.io.IOException: full\n"
		"\tat A.save(A.java:4)\n\tat A.main(A.java:9)\n",
		"Exception in thread \"main\" java.io.IOException: full\n\tat A.save(A.java:4)\n");
	assert_digest("hello\ncannot bind port 80\nreading\nstartup failed\n",
		      "cannot bind port 80\nstartup failed\n");
	assert_digest("error: \x1b[1mtoken\x1b[0m=x\n", "error: token=***\n");
}

TEST(old_words_count_only_if_they_complain_and_it_did_not_crash)
{
	const char *const writes[] = { "Booting\n", "database not found\n", "waiting\n" };

	for (int whole = false; whole <= true; whole++) {
		assert_kept((struct words_cell){ .time_ms = 5000, .whole = whole }, writes, 3,
			    "database not found\n");
		assert_kept((struct words_cell){ .time_ms = 5000, .crashed = true, .whole = whole },
			    writes, 3, "");
		assert_kept((struct words_cell){ .time_ms = 20000, .whole = whole }, writes, 3, "");
	}
}

TEST(a_cause_is_kept_wherever_in_a_long_burst_it_stands)
{
	for (int place = 0; place < 2000; place += 111) {
		struct words_cell words = { .whole = place % 2 };
		struct buffer text = { 0 };

		for (int line = 0; line < 2000; line++)
			buffer_printf(&text,
				      line == place ? "disk %d: no space left\n"
						    : "loaded module %d\n",
				      line);
		last_words_add(&words,
			       &record_of(&(const char *){ buffer_string(&text) }, 1)->record,
			       sizeof(struct long_stderr_record));
		assert_non_null(strstr(message_of(words.text).lines[0], "no space left"));
		assert_in_range(strlen(words.text), 1, STDERR_BYTES);
		free(words.text);
		buffer_free(&text);
	}
}

static void add_other(struct words_cell *words, const char *text, uint32_t victim_pid)
{
	struct stderr_record *record = &record_of(&text, 1)->record;

	record->stream = STREAM_ELSEWHERE;
	record->victim_pid = victim_pid;
	last_words_add(words, record, sizeof(*record));
}

TEST(of_standard_output_and_of_a_parent_only_complaints_are_taken)
{
	struct words_cell words = { 0 };

	add_other(&words, "ann,4000\n", 0);
	assert_null(words.text);
	add_other(&words, "12:31:00 worker 7 timed out\n12:00:31 worker 31 timed out\n", 31);
	add_other(&words, "error: later\n", 0);
	assert_cell(&words, "12:00:31 worker 31 timed out\n");
}

TEST(what_could_not_be_read_is_marked)
{
	const struct stderr_record record = { .total = 14,
					      .mark_count = 1,
					      .tail = "a\0b\0\0\0\0\0\0\0\0\0\0c" };
	struct words_cell words = { .whole = true };

	last_words_add(&words, &record, sizeof(record));
	assert_cell(&words, "a?b[...]c");
}

TEST(no_cut_leaves_a_secret_without_what_marks_it)
{
	for (int before = 200; before < 3200; before++) {
		struct words_cell words = { 0 };
		struct stderr_record *record;
		struct buffer text = { 0 };

		buffer_printf(&text, "x%*s error at db://u:QQQQQQ@h password=QQQQQQ error%*s\n",
			      before, "x", 3200 - before, "x");
		record = &record_of(&(const char *){ buffer_string(&text) }, 1)->record;
		record->burst_start = before % 2 ? 0 : text.length - 1;
		last_words_add(&words, record,
			       before % 3 ? sizeof(*record) : sizeof(struct long_stderr_record));
		assert_null(words.text ? strchr(words.text, 'Q') : NULL);
		free(words.text);
		buffer_free(&text);
	}
}

struct machine {
	struct listening listening;
	int64_t now_ns;
	int64_t due_ns;
	int64_t late_attached_ns; /* after the first minute */
};

static void switch_on(struct machine *machine)
{
	*machine = (struct machine){ .now_ns = START_NS, .due_ns = INT64_MAX };
	listening_init(&machine->listening, START_NS);
}

/* Calls listening_update() only when it has asked for that. */
static void pass_time(struct machine *machine, int64_t ns)
{
	for (int64_t end_ns = machine->now_ns + ns; machine->now_ns < end_ns;) {
		int64_t next_ns = MIN(end_ns, machine->due_ns);

		if (machine->listening.attached_ns)
			machine->late_attached_ns +=
				MAX(next_ns - MAX(machine->now_ns, START_NS + 60 * NS_PER_S), 0);
		machine->now_ns = next_ns;
		if (next_ns == machine->due_ns)
			machine->due_ns = listening_update(&machine->listening, next_ns);
		assert_true(machine->due_ns > next_ns);
	}
}

static bool dies_aged(struct machine *machine, const char *program, int status, int64_t after_ns,
		      int64_t age_ns)
{
	bool heard;

	pass_time(machine, after_ns);
	heard = listening_add_exit(&machine->listening,
				   &(struct death){ program, NULL, status, machine->now_ns - age_ns,
						    .time_ns = machine->now_ns });
	machine->due_ns = listening_update(&machine->listening, machine->now_ns);
	return heard;
}

static bool dies(struct machine *machine, const char *program, int status, int64_t after_ns)
{
	return dies_aged(machine, program, status, after_ns, MIN(after_ns / 2, NS_PER_S));
}

TEST(what_follows_the_first_failure_of_a_settled_service_is_heard)
{
	struct machine machine;

	switch_on(&machine);
	assert_false(dies_aged(&machine, "db", SIGABRT, NS_PER_S, 100 * NS_PER_S));
	assert_false(dies(&machine, "client", FAILED, NS_PER_MS));
	assert_true(dies(&machine, "db", FAILED, NS_PER_MS));
	pass_time(&machine, 4 * NS_PER_S);
	assert_false(machine.listening.attached_ns);
}

TEST(the_three_runs_after_the_second_failure_are_heard)
{
	struct machine machine;

	switch_on(&machine);
	for (int run = 1; run <= 20; run++) {
		assert_int_equal(dies(&machine, "app", FAILED, NS_PER_S), run >= 3 && run <= 5);
		assert_int_equal(machine.listening.attached_ns != 0, run >= 2 && run <= 4);
	}
}

TEST(answers_and_requests_to_stop_bring_no_hook)
{
	struct machine machine;

	switch_on(&machine);
	for (int run = 0; run < 5; run++) {
		dies(&machine, "grep", FAILED, NS_PER_MS);
		dies(&machine, "app", SIGTERM, NS_PER_MS);
		dies(&machine, "yes", SIGPIPE, NS_PER_MS);
		assert_false(machine.listening.attached_ns);
	}
}

TEST(a_loop_that_begins_late_is_heard_at_any_pace)
{
	static const int64_t periods_ms[] = { 3, 200, 1000, 10000, 60000, 300000 };

	for (size_t i = 0; i < ARRAY_SIZE(periods_ms); i++) {
		int64_t period_ns = periods_ms[i] * NS_PER_MS;
		struct machine machine;
		int heard = 0;

		switch_on(&machine);
		pass_time(&machine, 65 * NS_PER_S);
		for (int run = 0; run < 5; run++)
			heard += dies(&machine, "app", FAILED,
				      period_ns + (int64_t)random_below((size_t)period_ns / 100));
		assert_in_range(heard, 2, LIVES_TO_HEAR);
	}
}

TEST(after_a_minute_the_hook_is_attached_for_under_a_tenth_of_the_time)
{
	for (size_t gap_ms = 10; gap_ms <= 10000; gap_ms *= 10) {
		struct machine machine;

		switch_on(&machine);
		while (machine.now_ns < START_NS + 400 * NS_PER_S) {
			dies(&machine, "app", W_EXITCODE(1 + (int)random_below(200), 0),
			     (int64_t)(1 + random_below(gap_ms)) * NS_PER_MS);
			assert_true(machine.late_attached_ns <=
				    MAX(machine.now_ns - START_NS - 60 * NS_PER_S, 0) / 10);
		}
		assert_true(machine.late_attached_ns > 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(secrets_are_masked_however_they_are_written),
		CASE(prose_that_only_speaks_of_secrets_is_left_alone),
		CASE(only_the_lines_that_say_most_are_kept),
		CASE(old_words_count_only_if_they_complain_and_it_did_not_crash),
		CASE(a_cause_is_kept_wherever_in_a_long_burst_it_stands),
		CASE(of_standard_output_and_of_a_parent_only_complaints_are_taken),
		CASE(what_could_not_be_read_is_marked),
		CASE(what_follows_the_first_failure_of_a_settled_service_is_heard),
		CASE(no_cut_leaves_a_secret_without_what_marks_it),
		CASE(the_three_runs_after_the_second_failure_are_heard),
		CASE(answers_and_requests_to_stop_bring_no_hook),
		CASE(a_loop_that_begins_late_is_heard_at_any_pace),
		CASE(after_a_minute_the_hook_is_attached_for_under_a_tenth_of_the_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
